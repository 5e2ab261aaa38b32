"""What `rejects` shows."""

import json
import sys
from collections.abc import Iterable

from msgspec import structs

from ...core.events import Reject
from ...core.fields import to_datetime
from ...runtime.terminal import printable


def print_rejects(rejects: Iterable[Reject], *, as_json: bool) -> None:
    if as_json:
        for reject in rejects:
            readable = {
                "at": to_datetime(reject.at).isoformat(),
                "raw": reject.raw.decode(errors="backslashreplace"),
            }
            print(json.dumps(structs.asdict(reject) | readable))
        return
    places = sorted((each.origin, each.line, each.reason) for each in rejects)
    for origin, line, reason in places:
        print(printable(f"{origin}:{line}: {reason}"))
    if not places:
        print("No rejects.")


def print_records(rejects: Iterable[Reject]) -> None:
    """Prints each record as it was read. Only a terminal gets it without control characters."""
    for reject in rejects:
        record = reject.raw.rstrip(b"\r\n")
        if sys.stdout.isatty():
            record = printable(record.decode(errors="replace")).encode()
        sys.stdout.buffer.write(record + b"\n")
