"""The page's files, for the server to serve and for a report to run."""

import json
from pathlib import Path

from ..core.annotations import MAX_LENGTHS
from ..core.coordination.records import SHORTENERS
from ..core.labels import MAX_NOTE_LENGTH, VERDICTS
from ..queries.score_meanings import (
    CLASS_NAMES,
    FEW_RETWEETERS,
    LOW_AUTHENTICITY,
    LOW_TRUST,
    UNCLEAR_AUTHENTICITY,
)

MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_STATIC = Path(__file__).with_name("static")
_CONSTANTS = {
    "CLASS_NAMES": CLASS_NAMES,
    "FEW_RETWEETERS": FEW_RETWEETERS,
    "LOW_AUTHENTICITY": LOW_AUTHENTICITY,
    "LOW_TRUST": LOW_TRUST,
    "MAX_LENGTHS": MAX_LENGTHS,
    "MAX_NOTE_LENGTH": MAX_NOTE_LENGTH,
    "SHORTENERS": SHORTENERS,
    "UNCLEAR_AUTHENTICITY": UNCLEAR_AUTHENTICITY,
    "VERDICTS": VERDICTS,
}
"""The page imports these from server-constants.js, so that they are written only once."""


def page_files() -> dict[str, str]:
    """The text of each file, by its path under /static/."""
    files = {}
    for path in _STATIC.rglob("*"):
        if path.suffix in MEDIA_TYPES:
            files[path.relative_to(_STATIC).as_posix()] = path.read_text("utf-8")
    constants = (f"export const {name} = {json.dumps(value)};\n" for name, value in _CONSTANTS.items())
    return files | {"server-constants.js": "".join(constants)}
