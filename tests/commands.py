"""Running the real command line."""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

CREDSTREAM = str(Path(sys.executable).with_name("credstream"))


def run(*arguments, status=0, **options):
    done = subprocess.run([CREDSTREAM, *map(str, arguments)], capture_output=True, timeout=300, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def start(*arguments, **options):
    return subprocess.Popen([CREDSTREAM, *map(str, arguments)], **options)


def replay(*arguments, **options):
    return json.loads(run("replay", *arguments, "--json", **options).stdout)


def export(what, store):
    return [json.loads(line) for line in run("export", what, "--store", store).stdout.split("\n") if line]


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True
