"""Reads deploy/compose.yaml with the real Docker Compose."""

import json
import os

from deploy.services.validators import docker_compose
from tests import ROOT
from tests.support.commands import check

DEPLOY = ROOT / "deploy"
TOKEN = "made-up-token-0123456789abcdef"


def compose_services(**variables):
    """compose.yaml as Compose itself reads it."""
    secrets = {"CREDSTREAM_API_TOKEN": TOKEN, "GRAFANA_PASSWORD": "made-up"}
    command = [docker_compose(), "--env-file", ".env.example", "config", "--format", "json"]
    return json.loads(check(*command, cwd=DEPLOY, env=os.environ | secrets | variables))["services"]
