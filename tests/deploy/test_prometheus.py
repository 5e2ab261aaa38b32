"""Compose's five roles as processes, on real Kafka and MongoDB, scraped by a real Prometheus."""

import json
import math
import re
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from string import Template
from urllib.parse import urlencode

import pytest
import yaml

from deploy.services import Prometheus
from tests import ROOT
from tests.deploy.compose import DEPLOY, TOKEN, compose_services
from tests.made_up.streams import x_lines
from tests.support.commands import CREDSTREAM, running
from tests.support.fake_servers import CLOSE, FakeX
from tests.support.fake_servers import TOKEN as X_TOKEN
from tests.support.http import Scrape, get
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

DASHBOARD = json.loads((DEPLOY / "grafana" / "dashboards" / "credstream.json").read_text())
RULES = DEPLOY / "prometheus" / "credstream.rules.yml"
CHOSEN = {"job": "credstream", "network": "x", "topic": "tea", "__rate_interval": "5m"}
POSTS, BUDGET = 95, 300  # a post with its author costs 3


@dataclass
class Stack:
    prometheus: Prometheus
    addresses: dict

    def ask(self, path, **parameters):
        status, body = get(self.prometheus.address, f"/api/v1/{path}?{urlencode(parameters)}")
        assert status == 200, body
        return json.loads(body)["data"]

    def values(self, query):
        values = (float(each["value"][1]) for each in self.ask("query", query=query)["result"])
        return [value for value in values if math.isfinite(value)]

    def scrapes(self):
        return [Scrape(address) for address in self.addresses.values()]


def prometheus_config(folder, addresses):
    """The shipped one, but quicker, and with addresses in place of Compose's DNS."""
    config = yaml.safe_load((DEPLOY / "prometheus" / "prometheus.yml").read_text())
    [job] = config["scrape_configs"]
    job["static_configs"] = [{"targets": [addresses[name] for name in job.pop("dns_sd_configs")[0]["names"]]}]
    config |= {"global": {"scrape_interval": "2s", "evaluation_interval": "1s"}, "rule_files": [str(RULES)]}
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    return folder / "prometheus.yml"


@pytest.fixture(scope="module")
def stack(kafka, mongodb, tmp_path_factory):
    folder, scraped_once = tmp_path_factory.mktemp("stack"), threading.Event()
    services = compose_services(
        CREDSTREAM_SOURCE="x", CREDSTREAM_TOPIC="tea=tea", CREDSTREAM_X_BEARER_TOKEN=X_TOKEN
    )
    with ExitStack() as exits:
        x = exits.enter_context(FakeX())
        x.scripts += [[*x_lines(range(40)), CLOSE], [scraped_once, *x_lines(range(40, POSTS))]]
        loopback = {
            "CREDSTREAM_STORE": mongodb.url("scraped"),
            "CREDSTREAM_KAFKA": kafka.address,
            "CREDSTREAM_X_API_URL": x.url,
            "CREDSTREAM_X_SPOOL_DIR": str(folder / "spool"),
            "CREDSTREAM_X_DAILY_BUDGET": str(BUDGET),
        }
        roles = {
            name: exits.enter_context(
                running(CREDSTREAM, *role["command"], variables=role["environment"] | loopback, cwd=folder)
            )
            for name, role in services.items()
            if "build" in role
        }
        addresses = {name: role.address for name, role in roles.items()}
        prometheus = Prometheus(folder / "prometheus", config=prometheus_config(folder, addresses))
        stack = Stack(exits.enter_context(prometheus), addresses)
        # A rate needs a sample before the rise, as well as one after it.
        eventually(lambda: len(stack.values("credstream_latency_seconds_count")) == 2)
        scraped_once.set()
        eventually(lambda: stack.values("credstream_topic_posts") == [POSTS])
        yield stack


def test_separate_processes_add_up_to_one_pipeline(stack):
    eventually(lambda: stack.values("up") == [1] * 5)
    eventually(lambda: stack.values('credstream_ledger_items_total{outcome="stored"}') == [POSTS])
    eventually(lambda: stack.values('credstream_scored_total{kind="post"}') == [POSTS])
    eventually(lambda: stack.values("credstream_lag") == [0, 0, 0])
    assert stack.values("credstream_source_reconnects_total") == [1]
    assert [get(address, "/readyz")[0] for address in stack.addresses.values()] == [200] * 5


def test_every_dashboard_query_returns_data(stack):
    queries = [target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", [])]
    assert len(queries) > 30
    for query in queries:
        print("Asking:", query)
        eventually(partial(stack.values, Template(query).substitute(CHOSEN)))


def test_every_dashboard_variable_has_a_choice(stack):
    for variable in DASHBOARD["templating"]["list"][1:]:
        selector, label = re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]).groups()
        choices = stack.ask(f"label/{label}/values", **{"match[]": Template(selector).substitute(CHOSEN)})
        assert choices == [CHOSEN[variable["name"]]]


def test_the_rules_run_and_only_the_budget_alert_fires(stack):
    def firing():
        return [
            each["labels"]["alertname"] for each in stack.ask("alerts")["alerts"] if each["state"] == "firing"
        ]

    assert eventually(firing) == ["CredstreamBudgetLow"]
    assert {rule["health"] for group in stack.ask("rules")["groups"] for rule in group["rules"]} == {"ok"}


def test_the_dashboard_rules_and_reference_name_the_metrics_that_exist(stack):
    declared = {
        name for scrape in stack.scrapes() for name in re.findall(r"# TYPE credstream_(\w+)", scrape.text)
    }
    used = re.findall(r"\bcredstream_(\w+?)(?:_bucket)?\b", json.dumps(DASHBOARD) + RULES.read_text())
    assert set(used) <= declared
    reference = (ROOT / "docs" / "monitoring.md").read_text().partition("## Metrics")[2]
    names = " ".join(re.findall(r"^\| (`[^|]+)\|", reference, re.MULTILINE))
    assert set(re.findall(r"`(\w+)`", names)) == declared


def test_metrics_follow_the_conventions_and_name_no_account_post_or_secret(stack):
    for scrape in stack.scrapes():
        scrape.lint()
        assert not [secret for secret in ("heron", "at noon", TOKEN, X_TOKEN) if secret in scrape.text]
