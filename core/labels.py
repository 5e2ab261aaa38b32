"""The user's own verdicts on posts and accounts."""

import re
from typing import Literal

from .errors import CredstreamError
from .values import Value
from .workspace import PostRef

Kind = Literal["post", "account"]
Verdict = Literal["trusted", "untrusted", "genuine", "bot"]

KINDS: tuple[Kind, ...] = ("account", "post")
MAX_NOTE_LENGTH = 2000
MIN_LABELS_TO_ADAPT = 10
"""How many labels of each verdict a model needs to learn from. With fewer, a gain is mostly chance."""
IN_FAVOUR: tuple[Verdict, ...] = ("trusted", "genuine")
"""The verdicts that ask for a high score."""

_SPELLINGS: dict[Kind, dict[Verdict, tuple[str, ...]]] = {
    "post": {"trusted": ("true", "real"), "untrusted": ("false", "fake", "misinformation")},
    "account": {"genuine": ("human", "real"), "bot": ("automated", "fake")},
}
_DATA_SET_SPELLINGS: dict[Verdict, tuple[str, ...]] = {
    "trusted": ("trustworthy", "nonrumour", "nonrumor", "yes", "1"),
    "untrusted": ("untrustworthy", "rumour", "rumor", "no", "0"),
    "genuine": (),
    "bot": ("bought",),
}
"""Only a file to train on may use these too, as published data sets do."""
VERDICTS = {kind: tuple(spellings) for kind, spellings in _SPELLINGS.items()}


class Label(Value):
    id: str
    """Of the post or the account."""
    verdict: Verdict
    labelled_at: int
    note: str | None = None
    post: PostRef | None = None
    """Set when its post leaves the store, so that a later purge by author or by date finds the label."""

    def __post_init__(self) -> None:
        if len(self.note or "") > MAX_NOTE_LENGTH:
            raise CredstreamError(f"A note can have up to {MAX_NOTE_LENGTH:,} characters.")

    def says_the_same_as(self, other: "Label | None") -> bool:
        return other is not None and (self.verdict, self.note) == (other.verdict, other.note)


def meanings_of(word: str) -> dict[Kind, Verdict]:
    """What the word says of a post, of an account, or like `fake`, of either."""
    plain = word.strip().lower()
    found: dict[Kind, Verdict] = {}
    for kind, spellings in _SPELLINGS.items():
        for verdict, others in spellings.items():
            if plain == verdict or plain in others:
                found[kind] = verdict
    if not found:
        raise CredstreamError(
            f"{word[:40]!r} is not a label. A post is trusted or untrusted, and an account genuine or bot."
        )
    return found


def is_favourable(word: str, kind: Kind) -> bool:
    """Whether a label in a file to train on means trusted or genuine. An unknown word is a ValueError."""
    plain = re.sub(r"(?<=[a-z])[-_ ]|[.,]0+$", "", word.strip().lower())  # as in "Non-Rumour" and "1.0"
    for verdict, spellings in _SPELLINGS[kind].items():
        if plain in (verdict, *spellings, *_DATA_SET_SPELLINGS[verdict]):
            return verdict in IN_FAVOUR
    raise ValueError(word)
