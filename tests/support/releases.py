"""Runs the releases that wrote older store formats, unpacked from the project's git history."""

import io
import json
import os
import subprocess
import sys
import tarfile

from tests import ROOT

COMMITS = {1: "6dcc98c", 2: "912a26e"}
"""By the store format that each wrote."""
_PACKAGES = {
    1: "core backends models consumers daemon",
    2: "bus consumers core daemon models queries runtime sources store web",
}


class Release:
    """An earlier release's command line, installed into `folder`. Code that it runs can import its tests."""

    def __init__(self, folder, store_format=1):
        command = ["git", "archive", COMMITS[store_format]]
        archive = subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        self.package = (folder / "api").rename(folder / "credstream")
        for name in _PACKAGES[store_format].split():
            (folder / name).rename(self.package / name)
        self._variables = os.environ | {"PYTHONPATH": str(folder)}

    def start(self, *arguments, code="from credstream.daemon.cli import main; main()", **options):
        command = [sys.executable, "-P", "-c", code, *map(str, arguments)]
        return subprocess.Popen(command, env=self._variables, **options)

    def run(self, *arguments, status=0, **options):
        """Returns the command's stdout, or its stderr if `status` says that it should fail."""
        process = self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        output, errors = process.communicate()
        assert process.returncode == status, errors.decode()
        return (errors if status else output).decode()

    def export(self, what, store):
        return list(map(json.loads, self.run("export", what, "--store", store).split("\n")[:-1]))
