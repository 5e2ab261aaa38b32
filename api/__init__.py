"""What is spreading on a topic, who drives it, and how far to trust them.

import credstream

with credstream.replay("archive.jsonl.gz", topics={"climate": ["cop26", "#climate"]}) as scores:
    accounts = scores.accounts().to_pandas()
"""

TYPE_CHECKING = False  # Importing `typing` would delay the moment from which a command handles Ctrl-C.
if TYPE_CHECKING:
    from .core.errors import CredstreamError
    from .replaying import replay
    from .scores import Scores, read
    from .scoring import score_profiles, score_texts

    __version__: str

__all__ = ["CredstreamError", "Scores", "read", "replay", "score_profiles", "score_texts"]
_MODULES = {
    "CredstreamError": "core.errors",
    "Scores": "scores",
    "read": "scores",
    "replay": "replaying",
    "score_profiles": "scoring",
    "score_texts": "scoring",
}


def __getattr__(name: str) -> object:
    # Every command imports this package, so it loads nothing until it is used.
    if name == "__version__":
        from importlib.metadata import version

        return version(__name__)
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
