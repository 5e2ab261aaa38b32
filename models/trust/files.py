"""The files of the trust part."""

from ..part import SHIPPED, Part

WORDING_FILE = "wording.msgpack.gz"
"""The weights of the four shipped scores."""
VECTORS_FILE = "vectors.msgpack.gz"
WEIGHTS_FILE = "weights.json.gz"
"""The weights of a `text_trust` model that the user trained."""

_FIRST_SHIPPED_WEIGHTS = "fc697e1655a80950adc5c0856cb89748ef639c7bcf6b0f577092f6b5992b22b5"


def with_shipped_scores(part: Part) -> Part:
    """Adds the shipped files to a part that holds only the user's own `text_trust` model."""
    if WORDING_FILE in part.files:
        return part
    shipped = Part.read(SHIPPED / "trust")
    # Release 0.1.0 copied its own part into users' bundles. Its `text_trust` measured `unconfirmed`.
    if part.checksums().get(WEIGHTS_FILE) == _FIRST_SHIPPED_WEIGHTS:
        return shipped
    return Part(part.card, {**shipped.files, **part.files})
