"""The programs that check the files in deploy/. None needs a Docker engine or a cluster."""

import shutil
from pathlib import Path

from .install import conda_prefix, debian_files


def promtool() -> Path:
    if found := shutil.which("promtool"):
        return Path(found)
    # conda-forge's Prometheus lacks promtool. Before Debian 13 it was in the package `prometheus`.
    return debian_files("promtool", "prometheus") / "usr" / "bin" / "promtool"


def docker_compose() -> Path:
    return conda_prefix("docker-compose", "docker-compose ==5.5.1") / "bin" / "docker-compose"


def kustomize() -> Path:
    return conda_prefix("kustomize", "kustomize ==5.8.1") / "bin" / "kustomize"


VALIDATORS = (promtool, docker_compose, kustomize)
