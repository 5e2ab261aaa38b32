"""The scores that the models give to posts and accounts. `model_inputs.py` has what the models read.

A field that is annotated with a `Meaning` is a score. Exports, filters, rankings and the list of meanings
find the scores by that annotation. A field that ends in `_reason` says why a score is None.
"""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, get_type_hints

from .records import Account, StoredPost
from .values import Value

Stance = Literal["support", "deny", "query", "comment"]


class Meaning(NamedTuple):
    """What a score tells a user, and what it must not be taken for."""

    says: str
    does_not_say: str
    of_text: bool = False
    """Whether the score depends on the content alone. If so, a retweet shows its original's score."""


class PostScores(Value, kw_only=True):
    next_mention_verified: Annotated[
        float | None,
        Meaning(
            "The probability that the author's next mention goes to a verified account.",
            "It describes whom the author talks to, and does not judge the post.",
        ),
    ] = None
    text_trust: Annotated[
        float | None,
        Meaning(
            "The probability, from its wording, that a post is not misinformation.",
            "It checks no fact: a calm lie can score high, and an alarmed eyewitness low.",
            of_text=True,
        ),
    ] = None
    text_trust_reason: str | None = None
    unconfirmed: Annotated[
        float | None,
        Meaning(
            "The probability that a post is worded like a report that is not yet confirmed.",
            "Breaking news is worded so too, and most of it is confirmed later.",
            of_text=True,
        ),
    ] = None
    checkworthy: Annotated[
        float | None,
        Meaning(
            "The probability that a post makes a claim which a fact checker would want to check.",
            "It does not say whether the claim holds.",
            of_text=True,
        ),
    ] = None
    stance: Annotated[
        Stance | None,
        Meaning(
            "Whether a reply or quote supports, denies, queries or only comments on what it answers.",
            "Sound reports are denied too, so a count of denials is no verdict.",
        ),
    ] = None
    wording_reason: str | None = None
    """Why `unconfirmed`, `checkworthy` and `stance` are None. Only a reply or a quote has a stance."""
    model: str | None = None


class AccountScores(Value, kw_only=True):
    predicted_class: Annotated[
        int | None,
        Meaning(
            "The credibility class that a model expects on this topic, from the account's text and counts.",
            "It imitates the formula, so it is not a second opinion.",
        ),
    ] = None
    authenticity: Annotated[
        float | None,
        Meaning(
            "The probability, from its profile and newest posts, that it is not automated or bought.",
            "It proves nothing: openly automated feeds and new accounts can score low.",
        ),
    ] = None
    authenticity_reason: str | None = None
    openly_automated: Annotated[
        bool | None,
        Meaning(
            "Whether an account of low authenticity shows that it is a feed, by its profile or its tools.",
            "A feed poses as nobody. An account that hides its automation may be a fake person, or harmless.",
        ),
    ] = None
    model: str | None = None


class StoredAccountScores(AccountScores, kw_only=True):
    """Adds what gives `predicted_class` on each topic (see `predicted_class.py`). No export has these.

    The stored `predicted_class` is the model's answer without a topic. A model of an earlier release gives
    only that.
    """

    standing: float | None = None
    standing_by_balance: float | None = None
    standing_by_retweet_rate: float | None = None


def _columns(scores: type) -> dict[str, Meaning]:
    hints = get_type_hints(scores, include_extras=True)
    return {name: hint.__metadata__[0] for name, hint in hints.items() if hasattr(hint, "__metadata__")}


POST_COLUMNS, ACCOUNT_COLUMNS = _columns(PostScores), _columns(AccountScores)


class Timeline(Value):
    """Consecutive live posts of one account, oldest first. Retweets lack their originals' content."""

    posts: Sequence[StoredPost]
    wanted: Sequence[int]
    """The indexes of the posts to score."""


class AccountView(Value):
    account: Account
    recent: Sequence[StoredPost]
    """Its newest posts, oldest first, with retweets' content joined."""
