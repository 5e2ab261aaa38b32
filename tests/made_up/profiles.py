"""Made-up accounts for the authenticity model, and their scores."""

from msgspec import structs

from credstream.core.fields import DAY
from credstream.core.post import Content, Profile
from credstream.core.records import Account, StoredPost, Totals
from credstream.core.scores import AccountView
from tests.support.models import score_rows

TODAY = 18_000 * DAY
PERSON = Profile(
    TODAY, followers=300, friends=280, statuses=4000, favourites=2500, listed=2, created_at=TODAY - 1500 * DAY
)


def view(posts=(), stored=None, key="1", **changes):
    profile = structs.replace(PERSON, **changes)
    return AccountView(Account(key, profile=profile, totals=Totals(stored or len(posts))), posts)


def score(model, posts=(), **changes):
    return score_rows(model, [view(posts, **changes)])[0][0]


def chat(count=8, **fields):
    words = "rain", "tea", "trains", "gardens", "music", "football", "bread", "moths"
    return [
        StoredPost(str(n), "1", TODAY + 3_017_000 * n * n, Content(f"{words[n]} again"), **fields)
        for n in range(count)
    ]
