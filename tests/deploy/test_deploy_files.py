import json
import os
import re
import shutil
import subprocess

import click
import kubernetes_validate
import pytest
import yaml
from pymongo import MongoClient

from credstream.daemon.cli import main
from deploy.services import MongoDB
from deploy.services.validators import docker_compose, kustomize, promtool
from tests import ROOT
from tests.deploy.compose import DEPLOY, compose_services
from tests.made_up.archives import small_archive
from tests.support.commands import check, replay

pytestmark = pytest.mark.slow

RULES = DEPLOY / "prometheus" / "credstream.rules.yml"
RULE_TESTS = RULES.with_suffix(".test.yml")


@pytest.fixture(scope="module")
def manifests():
    return list(yaml.safe_load_all(check(kustomize(), "build", DEPLOY / "kubernetes")))


def parse(arguments, variables, monkeypatch):
    """Raises unless the command line accepts this, and returns the variables that it knows."""
    with monkeypatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        root = click.Context(main)
        command = main.get_command(root, arguments[0])
        command.make_context(arguments[0], arguments[1:], root)
    return {parameter.envvar for parameter in command.params}


@pytest.mark.parametrize("folder", ["prometheus", "services"])
def test_promtool_accepts_the_configuration_and_its_rules(folder):
    assert "1 rule files found" in check(promtool(), "check", "config", DEPLOY / folder / "prometheus.yml")


def test_the_rules_pass_their_unit_tests():
    assert "SUCCESS" in check(promtool(), "test", "rules", RULE_TESTS)


def test_every_alert_has_a_unit_test_and_a_runbook_entry():
    runbook = (ROOT / "docs" / "monitoring.md").read_text()
    groups = yaml.safe_load(RULES.read_text())["groups"]
    alerts = {rule["alert"]: rule for group in groups for rule in group["rules"] if "alert" in rule}
    assert alerts.keys() == set(re.findall(r"alertname: (\w+)", RULE_TESTS.read_text()))
    assert alerts.keys() == set(re.findall(r"^### (Credstream\w+)$", runbook, re.MULTILINE))
    for name, rule in alerts.items():
        assert rule["annotations"]["runbook"] == f"docs/monitoring.md#{name.lower()}"


def test_compose_gives_each_role_options_that_it_takes(monkeypatch):
    roles = {name: each for name, each in compose_services().items() if "build" in each}
    assert roles.keys() == {"stream", "ingest", "score", "analyse", "serve"}
    for role in roles.values():
        given = {name for name, value in role["environment"].items() if value}
        assert given <= parse(role["command"], role["environment"], monkeypatch)


def test_every_setting_in_composes_env_file_applies_and_each_secret_reaches_one_service(tmp_path):
    shutil.copy(DEPLOY / "compose.yaml", tmp_path)
    settings = {
        "CREDSTREAM_X_DAILY_BUDGET": "200",
        "CREDSTREAM_RETENTION_DAYS": "30",
        "CREDSTREAM_STORE": "mongodb://made-up/posts",
        "CREDSTREAM_KAFKA": "made-up:9092",
    }
    owners = {
        "CREDSTREAM_X_BEARER_TOKEN": "stream",
        "CREDSTREAM_API_TOKEN": "serve",
        "CREDSTREAM_NOTIFY": "analyse",
        "GRAFANA_PASSWORD": "grafana",
    }
    added = (
        settings
        | {name: f"secret-of-{owner}" for name, owner in owners.items()}
        | {"CREDSTREAM_PORT": "8400"}
    )
    lines = [f"{name}={value}\n" for name, value in added.items()]
    (tmp_path / ".env").write_text((DEPLOY / ".env.example").read_text() + "".join(lines))
    env = {name: value for name, value in os.environ.items() if not name.startswith("CREDSTREAM_")}
    output = check(docker_compose(), "config", "--format", "json", cwd=tmp_path, env=env)
    services = json.loads(output)["services"]
    for name in "stream", "ingest", "score", "analyse", "serve":
        variables = services[name]["environment"]
        assert settings.items() <= variables.items()
        assert variables["CREDSTREAM_TOPIC"] == "climate=climate,#climate,global warming"
        assert variables["CREDSTREAM_PORT"] == "8300"
    for owner in owners.values():
        assert [name for name, each in services.items() if f"secret-of-{owner}" in str(each)] == [owner]
    assert [(port["published"], port["target"]) for port in services["serve"]["ports"]] == [("8400", 8300)]


class MongoDBOfCompose(MongoDB):
    version = "8.0.23"


def test_mongodb_starts_and_stores_with_the_environment_that_compose_gives_it(tmp_path, monkeypatch):
    service = compose_services()["mongodb"]
    assert f"mongo:{MongoDBOfCompose.version}".startswith(service["image"])
    of_the_image = {"GLIBC_TUNABLES": "glibc.pthread.rseq=0"}
    for name, value in (of_the_image | service.get("environment", {})).items():
        monkeypatch.setenv(name, value)
    with MongoDBOfCompose(tmp_path / "mongodb") as server, MongoClient(server.address) as client:
        allocator = client.admin.command("serverStatus", tcmalloc=1).get("tcmalloc", {})
        assert not allocator.get("usingPerCPUCaches")
        assert replay(small_archive(tmp_path), "--store", server.url("credstream"))["stored"] == 12


def test_compose_opens_ports_on_loopback_only():
    ports = [port for service in compose_services().values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}


def test_compose_has_no_default_secrets():
    command = [docker_compose(), "--env-file", ".env.example", "config"]
    for given, missing in [("CREDSTREAM_API_TOKEN", "GRAFANA_PASSWORD"), ("GRAFANA_PASSWORD", "API_TOKEN")]:
        env = os.environ | {given: "made-up"}
        result = subprocess.run(command, cwd=DEPLOY, env=env, capture_output=True, text=True, timeout=60)
        assert result.returncode and missing in result.stderr


def test_grafana_is_given_the_dashboard_and_prometheus():
    services = compose_services()
    mounts = {volume["target"]: volume["source"] for volume in services["grafana"]["volumes"]}
    provisioning = DEPLOY / mounts["/etc/grafana/provisioning"]
    [provider] = yaml.safe_load((provisioning / "dashboards" / "credstream.yml").read_text())["providers"]
    [source] = yaml.safe_load((provisioning / "datasources" / "prometheus.yml").read_text())["datasources"]
    assert source["url"] == f"http://prometheus:{services['prometheus']['ports'][0]['target']}"
    dashboard = json.loads((DEPLOY / mounts[provider["options"]["path"]] / "credstream.json").read_text())
    cells = [
        (box["x"] + across, box["y"] + down)
        for box in (panel["gridPos"] for panel in dashboard["panels"])
        for across in range(box["w"])
        for down in range(box["h"])
    ]
    assert len(cells) == len(set(cells)), "panels overlap"


def test_the_manifests_match_the_kubernetes_schemas(manifests):
    assert len(manifests) == 10
    for manifest in manifests:
        kubernetes_validate.validate(manifest, "1.34", strict=True)


def test_each_pod_has_probes_and_options_that_it_takes(manifests, monkeypatch):
    [variables] = [each["data"] for each in manifests if each["kind"] == "ConfigMap"]
    known = set()
    for pod in (each["spec"]["template"]["spec"] for each in manifests if each["kind"] == "Deployment"):
        [container] = pod["containers"]
        assert container["livenessProbe"]["httpGet"]["path"] == "/healthz"
        assert container["readinessProbe"]["httpGet"]["path"] == "/readyz"
        assert pod["enableServiceLinks"] is False
        known |= parse(container["args"], variables, monkeypatch)
    assert variables.keys() <= known
