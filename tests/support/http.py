"""Clients for the product's web server on loopback."""

import json
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection
from typing import NamedTuple

from prometheus_client.parser import text_string_to_metric_families

from deploy.services.validators import promtool
from tests.support.commands import check


def get(address, path):
    """Returns the status and text of the answer."""
    with closing(HTTPConnection(address, timeout=20)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


class Scrape:
    """One reading of `/metrics`."""

    def __init__(self, address):
        status, self.text = get(address, "/metrics")
        assert status == 200
        self.families = list(text_string_to_metric_families(self.text))

    def values(self, name, /, **labels):
        """The values of the samples that have this name and at least these labels."""
        samples = (sample for family in self.families for sample in family.samples)
        return [s.value for s in samples if s.name == name and labels.items() <= s.labels.items()]

    def lint(self):
        """Checks the metrics against Prometheus's conventions."""
        check(promtool(), "check", "metrics", input=self.text)


class Site(NamedTuple):
    """A running web server, as the `serve` fixture returns it."""

    port: int
    stop: Callable[[], None]

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def request(self, path, method="GET", body=None, **headers):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=30)
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def get(self, path, status=200, **headers):
        """Checks the answer's status, and returns its JSON."""
        response = self.request(path, **headers)
        assert response.status == status, response.body
        return json.loads(response.body)
