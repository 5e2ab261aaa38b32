"""The consumers and the notices as roles. Each has a `run` that connects, and loops until stopped."""

from importlib import import_module

from ...runtime.heartbeat import Heartbeat
from ...runtime.settings import Settings


def run_role(name: str, settings: Settings, heartbeat: Heartbeat) -> None:
    """Imports only that role, so that a process does not load the libraries of the others."""
    import_module(f".{name}", __name__).run(settings, heartbeat)
