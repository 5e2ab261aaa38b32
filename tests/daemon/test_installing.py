"""The package as users get it, outside the checkout."""

import ast
import os
import re
import shutil
import sys
import tomllib
import zipfile
from functools import partial
from importlib.metadata import packages_distributions

import pytest

from tests import ROOT
from tests.made_up.tweets import stream, write
from tests.support.commands import check

pytestmark = pytest.mark.slow

FOLDERS = "core runtime bus store models sources consumers queries training web daemon"
PACKAGED = {"api": ""} | {name: f"{name}/" for name in FOLDERS.split()}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the work tree as it stands, committed or not."""
    folder = tmp_path_factory.mktemp("source")
    for name in check("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in ["init"], ["add", "."], [*identity, "commit", "-m", "test"]:
        check("git", *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    check(sys.executable, "-m", "build", "--outdir", folder, source)
    return next(folder.glob("*.whl"))


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (each.name.partition(".")[0] for each in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_every_library_that_is_imported_is_declared():
    def plain(requirement):
        return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    owners = packages_distributions()
    for folder in PACKAGED:
        extra = project["optional-dependencies"]["train"] if folder == "training" else []
        declared = set(map(plain, project["dependencies"] + extra))
        modules = {name for path in (ROOT / folder).rglob("*.py") for name in imported_by(path)}
        for module in modules - sys.stdlib_module_names:
            assert declared & set(map(plain, owners.get(module, ()))), f"{folder}/ imports {module}"


def test_the_wheel_holds_every_file_under_one_name(source, wheel):
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == {
        f"credstream/{prefix}{path.relative_to(source / folder)}"
        for folder, prefix in PACKAGED.items()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_installed_package_runs(source, wheel, tmp_path, origin):
    """It borrows the libraries from here. The Dockerfile's test installs those afresh too."""
    site, requirement = tmp_path / "site", wheel if origin == "wheel" else f"git+file://{source}"
    check(sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--target", site, requirement)
    there = partial(check, env=os.environ | {"PYTHONPATH": str(site)})
    assert there(sys.executable, "-c", "from credstream import core; print(core.__file__)").startswith(
        str(site)
    )
    if origin == "wheel":
        assert "credibility" in there(site / "bin" / "credstream", "demo").lower()
    else:
        assert " stored" in there(
            site / "bin" / "credstream", "replay", write(tmp_path / "a.jsonl", stream(1))
        )
