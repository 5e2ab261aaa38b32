"""Download programs from conda-forge, Maven Central and Debian into the user's cache, once."""

import asyncio
import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

import rattler

from .service import ServiceError

OLDEST_JAVA = 17
COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


def conda_prefix(name: str, *specs: str) -> Path:
    """The folder of a conda-forge environment with the packages `specs`, or by default the package `name`."""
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
        _run(name, maven, *options, "-f", pom, COPY_DEPENDENCIES, JAVA_HOME=str(java_home()))

    return _install_once(name, pom.read_text(encoding="utf-8"), copy)


def debian_files(name: str, former_package: str) -> Path:
    """Downloads and unpacks a Debian package, without root or installing it, and returns the folder.

    `former_package` is taken on a release that has no package `name`.
    """

    def unpack(folder: Path) -> None:
        if not shutil.which("apt-get"):
            raise ServiceError(f"Put {name} on PATH. Only where there is apt can it be downloaded for you.")
        with tempfile.TemporaryDirectory() as scratch:
            # Package lists of our own, since the system's may be missing or stale.
            private = [f"-oDir::State::Lists={scratch}", f"-oDir::Cache={scratch}"]
            _run(name, "apt-get", *private, "update")
            known = _run(name, "apt-cache", *private, "pkgnames", name).split()
            package = name if name in known else former_package
            _run(name, "apt-get", *private, "download", package, cwd=scratch)
            _run(name, "dpkg-deb", "--extract", next(Path(scratch).glob("*.deb")), folder)

    return _install_once(name, former_package, unpack)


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


def _run(name: str, *command: str | Path, cwd: str | None = None, **variables: str) -> str:
    env = os.environ | variables
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    if result.returncode:
        raise ServiceError(f"{command[0]} could not download {name}:\n{result.stdout}{result.stderr}")
    return result.stdout


def _install_once(name: str, recipe: str, install: Callable[[Path], None]) -> Path:
    """Returns the folder that `install` has filled, calling it only the first time.

    Each `recipe` has its own folder, so a new version never replaces a program that is running.
    """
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


def large_english_model() -> Path:
    """spaCy's en_core_web_lg, which is not on PyPI."""
    prefix = conda_prefix("spacy-model", "spacy-model-en_core_web_lg ==3.8.0")
    return next(prefix.glob("lib/python*/site-packages/en_core_web_lg/*/config.cfg")).parent
