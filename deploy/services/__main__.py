"""Install, start or stop Kafka, MongoDB and Prometheus on their usual ports."""

import argparse
import sys
from pathlib import Path

from . import Kafka, MongoDB, Prometheus, ServiceError
from .validators import VALIDATORS

HERE = Path(__file__).resolve().parent
DATA = HERE.parents[1] / ".services"

KAFKA = Kafka(DATA / "kafka", 9092)
MONGODB = MongoDB(DATA / "mongodb", 27017)
PROMETHEUS = Prometheus(DATA / "prometheus", 9090, config=HERE / "prometheus.yml")
SERVICES = (KAFKA, MONGODB, PROMETHEUS)


def install() -> None:
    for service in SERVICES:
        print(f"{service.name:<15} {service.install()}")
    for validator in VALIDATORS:
        print(f"{validator.__name__:<15} {validator()}")


def start() -> None:
    for service in SERVICES:
        service.start(detached=True)
        print(f"{service.name:<11} {service.address}")
    print(f"\nData and logs are in {DATA}. Try:")
    print(f"  credstream replay FILE --kafka {KAFKA.address} --store {MONGODB.url('credstream')}")


def stop() -> None:
    for service in SERVICES:
        outcome = "stopped" if service.running else "was not running"
        service.stop()
        print(f"{service.name:<11} {outcome}")


def main() -> None:
    actions = {"install": install, "start": start, "stop": stop}
    parser = argparse.ArgumentParser(prog="python -m deploy.services", description=__doc__)
    parser.add_argument("action", choices=actions)
    try:
        actions[parser.parse_args().action]()
    except ServiceError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
