"""Runs the release that wrote store format 1, unpacked from the project's git history."""

import io
import json
import os
import subprocess
import sys
import tarfile

from tests import ROOT

COMMIT = "6dcc98c"


class Release:
    """The first release's command line, installed into `folder`."""

    def __init__(self, folder):
        archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, capture_output=True, check=True).stdout
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder / "source", filter="data")
        self.package = (folder / "source" / "api").rename(folder / "credstream")
        for name in "core", "backends", "models", "consumers", "daemon":
            (folder / "source" / name).rename(self.package / name)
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
