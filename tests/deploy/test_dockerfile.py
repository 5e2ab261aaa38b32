"""Carries out the Dockerfile without Docker, with a folder in place of the image's root."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

import pytest

from tests import ROOT
from tests.made_up.archives import small_archive
from tests.support.commands import check, running
from tests.support.http import get

pytestmark = pytest.mark.slow


@dataclass
class Image:
    root: Path
    variables: dict
    workdir: Path | None = None
    settings: dict = field(default_factory=dict)

    def moved(self, text):
        return re.sub(r"(?<![\w/])/(src|opt|data)\b", rf"{self.root}/\1", text)

    def carry_out(self, instruction, argument):
        if instruction == "WORKDIR":
            self.workdir = Path(self.moved(argument))
            self.workdir.mkdir(parents=True, exist_ok=True)
        elif (instruction, argument) == ("COPY", ". ."):
            copy_context(self.workdir)
        elif instruction == "COPY":
            # Both stages share the root, which holds only while nothing is copied to a new place.
            assert argument.startswith("--from=build")
            *_, source, target = self.moved(argument).split()
            assert source == target and Path(source).exists()
        elif instruction == "RUN":
            script = self.moved(re.sub(r"^--mount=\S+", "", argument))
            # Compiling every module of every library would take most of the time.
            check("sh", "-ec", script, cwd=self.workdir, env=self.variables | {"PIP_COMPILE": "false"})
        elif instruction == "ENV":
            pairs = shlex.split(Template(self.moved(argument)).substitute(self.variables))
            self.variables |= dict(pair.split("=", 1) for pair in pairs)
        else:
            self.settings[instruction] = argument


def copy_context(target):
    patterns = (ROOT / ".dockerignore").read_text().splitlines()
    assert "*" in patterns
    for name in (pattern[1:] for pattern in patterns if pattern.startswith("!")):
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, target / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, target)


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    root = tmp_path_factory.mktemp("image")
    image = Image(root, os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"})
    for line in (ROOT / "Dockerfile").read_text().replace("\\\n", " ").splitlines():
        if line and not line.startswith("#"):
            image.carry_out(*line.split(maxsplit=1))
    shutil.rmtree(root / "src")  # the last stage does not have it
    yield image
    shutil.rmtree(root)


def test_the_image_is_not_root_and_has_no_tensorflow(image):
    assert int(image.settings["USER"].split(":")[0]) > 0
    listing = "import importlib.metadata as m; print(*(d.name.lower() for d in m.distributions()))"
    installed = check("python", "-c", listing, env=image.variables, cwd=image.workdir).split()
    assert {"credstream", "onnxruntime"} <= set(installed)
    assert not [name for name in installed if name.startswith(("tensorflow", "keras", "pip", "pytest"))]


def test_the_image_scores_with_every_model_and_serves_the_result(image, tmp_path):
    entrypoint, arguments = (json.loads(image.settings[each]) for each in ("ENTRYPOINT", "CMD"))
    assert shutil.which(entrypoint[0], path=image.variables["PATH"]).startswith(str(image.root))
    inside = {"variables": image.variables, "cwd": image.workdir}
    with running(*entrypoint, "replay", small_archive(tmp_path), **inside) as replay:
        assert replay.process.wait(120) == 0
    models = {
        "accounts": ("predicted_class", "authenticity"),
        "posts": ("next_mention_verified", "text_trust"),
    }
    for kind, scores in models.items():
        exported = check(*entrypoint, "export", kind, env=image.variables, cwd=image.workdir)
        rows = [json.loads(line) for line in exported.splitlines()]
        assert [name for name in scores if all(row[name] is None for row in rows)] == []

    def health(address):
        script = image.settings["HEALTHCHECK"].partition("CMD ")[2]
        env = image.variables | {"CREDSTREAM_PORT": address.rpartition(":")[2]}
        return subprocess.run(["sh", "-c", script], env=env, capture_output=True, timeout=60).returncode

    with running(*entrypoint, *arguments, **inside) as serve:
        address = serve.address
        assert health(address) == 0
        assert [get(address, path)[0] for path in ("/", "/readyz", "/api/topics")] == [200] * 3
        assert all(json.loads(line)["level"] == "info" for line in serve.log.read_text().splitlines())
    assert health(address) == 1
