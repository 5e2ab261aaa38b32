"""Logs go to stderr, as text for people or as JSON lines for collectors."""

import json
import logging
import sys
from datetime import UTC, datetime

from .terminal import printable


class _Handler(logging.Handler):
    def __init__(self, role: str, as_json: bool) -> None:
        super().__init__()
        self._role = role
        self._as_json = as_json

    def emit(self, record: logging.LogRecord) -> None:
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        role = self._role if record.threadName == "MainThread" else record.threadName
        level, message = record.levelname.lower(), self.format(record)
        if self._as_json:
            line = json.dumps({"time": moment, "level": level, "role": role, "message": message})
        else:
            line = f"{moment[:19]}Z {level:7} {role}: {printable(message, keep_newlines=True)}"
        # sys.stderr is looked up each time, since a progress bar replaces it.
        print(line, file=sys.stderr, flush=True)


def configure_logs(role: str, level: str, form: str) -> None:
    logging.basicConfig(
        level=logging.WARNING, handlers=[_Handler(role, form == "json")], format="%(message)s", force=True
    )
    logging.getLogger("credstream").setLevel(level.upper())
    # kafka-python logs every failed attempt of an outage, which we report once. Below WARNING it would also
    # log its settings.
    logging.getLogger("kafka").setLevel(logging.WARNING if level == "debug" else logging.CRITICAL)
