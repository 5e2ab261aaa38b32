"""The files of the trust part."""

from ..part import SHIPPED, Part

WORDING_FILE = "wording.msgpack.gz"
"""The four shipped scores."""
VECTORS_FILE = "vectors.msgpack.gz"
WEIGHTS_FILE = "weights.json.gz"
"""A `text_trust` that the user trained."""

_FIRST_SHIPPED_WEIGHTS = "fc697e1655a80950adc5c0856cb89748ef639c7bcf6b0f577092f6b5992b22b5"


def completed(part: Part) -> Part:
    """A part that holds only the user's own `text_trust` takes the other scores from the shipped one."""
    if WORDING_FILE in part.files:
        return part
    shipped = Part.read(SHIPPED / "trust")
    # Release 0.1.0 copied its own part into users' bundles. That one measured `unconfirmed`.
    if part.checksums().get(WEIGHTS_FILE) == _FIRST_SHIPPED_WEIGHTS:
        return shipped
    return Part(part.card, {**shipped.files, **part.files})
