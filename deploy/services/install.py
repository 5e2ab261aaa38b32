"""Download programs from conda-forge and Maven Central into the user's cache, once."""

import asyncio
import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

import rattler

from .service import ServiceError

OLDEST_JAVA = 17
COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


def conda_prefix(name: str, *specs: str) -> Path:
    """The folder of a conda-forge environment that holds `specs`, or else the package `name`."""
    wanted = specs or (name,)

    async def create(prefix: Path) -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], wanted, virtual_packages=machine)
        await rattler.install(records, prefix, show_progress=False)

    return _install_once(name, "\n".join(wanted), lambda prefix: asyncio.run(create(prefix)))


def maven_jars(name: str, pom: Path) -> Path:
    """The folder of the jars that `pom` depends on."""

    def copy(folder: Path) -> None:
        maven = shutil.which("mvn") or conda_prefix("maven", "maven ==3.9.16") / "bin" / "mvn"
        options = ["-B", "-q", "-DincludeScope=runtime", f"-DoutputDirectory={folder}"]
        result = subprocess.run(
            [maven, *options, "-f", pom, COPY_DEPENDENCIES],
            env=os.environ | {"JAVA_HOME": str(java_home())},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        if result.returncode:
            raise ServiceError(f"Maven could not download {name}:\n{result.stdout}")

    return _install_once(name, pom.read_text(encoding="utf-8"), copy)


@cache
def java_home() -> Path:
    """The home of the Java on PATH if it is recent enough, or else of conda-forge's."""
    if java := shutil.which("java"):
        command = [java, "-XshowSettings:properties", "-version"]
        settings = subprocess.run(command, capture_output=True, text=True, check=False).stderr
        version = re.search(r"java\.specification\.version = (\d+)", settings)
        home = re.search(r"java\.home = (.+)", settings)
        if version and home and int(version[1]) >= OLDEST_JAVA:
            return Path(home[1])
    return conda_prefix("openjdk", "openjdk ==21.0.10") / "lib" / "jvm"


def _install_once(name: str, recipe: str, install: Callable[[Path], None]) -> Path:
    """Each recipe has its own folder, so a new version never replaces a program that is running."""
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "credstream"
    root.mkdir(parents=True, exist_ok=True)
    folder = root / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"
    # A conda environment cannot be moved into place, so a marker tells a whole one from an interrupted one.
    complete = folder / ".complete"
    with (root / f"{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            print(f"Installing {name} in {folder}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            complete.touch()
    return folder
