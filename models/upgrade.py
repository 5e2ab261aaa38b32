"""Converts the parts of earlier releases' bundles as they are opened, so that the models know one format.

What the user trained keeps giving the same scores. A mere copy of what a release shipped gives way to today's
shipped part, if that has replaced it.
"""

import msgspec

from .part import SHIPPED, Part, pack

# The checksums of shipped files, which `train` copied into users' bundles.
_SHIPPED_ACCOUNT_NETWORKS = {
    "6117a77a98dd2220bb2ea3c5458d7e3d7243dd641eea98e2a1f0e5cf9c879aa2",  # 0.1.0
    "4c4917edf812d58780016596d05fd3a46adecf6e3332dbd045f1c65d49f25551",  # 0.2.0
}
_SHIPPED_TRUST_WEIGHTS = "fc697e1655a80950adc5c0856cb89748ef639c7bcf6b0f577092f6b5992b22b5"  # 0.1.0


def upgraded(name: str, part: Part) -> Part:
    """Returns the part in today's format. One that has it already is unchanged."""
    if name == "account" and part.checksums().get("network.onnx") in _SHIPPED_ACCOUNT_NETWORKS:
        return Part.read(SHIPPED / "account")
    if name == "trust" and "wording.msgpack.gz" not in part.files:
        return _trust_of_first_release(part)
    if name == "authenticity" and "behaviour.json" not in part.files:
        return _authenticity_of_first_release(part)
    return part


def _trust_of_first_release(part: Part) -> Part:
    """It had `text_trust` alone. The shipped one measured what is now called `unconfirmed`."""
    shipped = Part.read(SHIPPED / "trust")
    if part.checksums().get("weights.json.gz") == _SHIPPED_TRUST_WEIGHTS:
        return shipped
    return Part(part.card, {**shipped.files, **part.files})


def _authenticity_of_first_release(part: Part) -> Part:
    """It read no posts, needed all three counts, and knew fakes but not feeds."""
    try:
        old_models = part.data("weights.json", list[dict[str, object]])
    except (KeyError, msgspec.DecodeError):
        return part  # Loading it names the damage.
    models = []
    for model in old_models:
        models.append(model | {"kind": "fake"})
        models.append(model | {"kind": "feed", "weights": {}, "intercept": 1e9})  # certainly not a feed
    settings = {"min_counts": 3, "reads_posts": False, "reason": "follower, friend or post count unknown"}
    files = {"weights.json": pack(models), "behaviour.json": pack([]), "settings.json": pack(settings)}
    return Part(part.card, {**part.files, **files})
