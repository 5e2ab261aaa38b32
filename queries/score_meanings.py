"""What each score says and does not say. The terminal, the API and the page all use these words."""

from msgspec import Struct

from ..core.scores import ACCOUNT_COLUMNS, POST_COLUMNS

LOW_TRUST = 0.4
LOW_AUTHENTICITY = 0.5
UNCLEAR_AUTHENTICITY = (0.25, 0.75)
"""Between these, no sentence takes a side."""
FEW_RETWEETERS = 10
"""No share of fewer retweeters than this is shown."""

CLASS_NAMES = ("blends in", "stands out a little", "stands out", "stands out far", "stands out most")
"""Credibility classes 1 to 5 in words. The words pass no judgement, as the score measures only reach."""


class Meaning(Struct, frozen=True):
    score: str
    says: str
    does_not_say: str


MEANINGS = (
    Meaning(
        "credibility",
        "How far the account stands out from the others on this topic, in audience and retweets.",
        "It does not check what the account posts, and unusually low counts can raise it too.",
    ),
    Meaning(
        "retweets_received",
        "The retweets of its posts on the topic: for each the reported count, or the stored ones if more.",
        "A count is as old as its last sighting. A window counts the stored retweets that were made in it.",
    ),
    Meaning(
        "inauthentic_retweeters",
        f"The share of its stored retweeters whose authenticity is under {LOW_AUTHENTICITY}.",
        "It does not show that the account asked for those retweets, and says little if they are few.",
    ),
    Meaning(
        "link_rating",
        "Your imported rating of the sites linked to: a post's lowest, and an account's mean of those.",
        "It rates the site and not the page, and a post may link to what it disputes.",
    ),
    *(Meaning(name, each.says, each.does_not_say) for name, each in (ACCOUNT_COLUMNS | POST_COLUMNS).items()),
)
