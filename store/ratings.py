"""The user's ratings of sites, from 0 to 1. Rows look them up when read, so a new list shows at once."""

from collections.abc import Iterable, Mapping

from ..core.errors import CredstreamError
from ..core.links import canonical
from ..core.values import Value
from .base import Store
from .schema import Table

MAX_RATINGS = 200_000
"""All ratings are one record, and a MongoDB document holds 16 MB."""
_ID = "domains"


class _RatingList(Value):
    id: str
    ratings: list[tuple[str, float]]


RATINGS = Table("ratings", _RatingList)
"""Created by the first import."""


class Ratings(dict[str, float]):
    def of_site(self, site: str) -> float | None:
        """The site's own rating, or else that of its nearest parent domain."""
        while site and site not in self:
            site = site.partition(".")[2]
        return self.get(site)

    def of_links(self, links: Iterable[str]) -> float | None:
        """The lowest rating among the links' sites."""
        rated = (self.of_site(site_of(canonical(link))) for link in links)
        return min((each for each in rated if each is not None), default=None)


def site_of(canonical_link: str) -> str:
    """The link's host. Empty if the link is not a web address."""
    if not canonical_link.startswith("https://"):
        return ""
    return (
        canonical_link.split("/", 3)[2]
        .partition("?")[0]
        .partition("#")[0]
        .rpartition("@")[2]
        .partition(":")[0]
    )


def read_ratings(store: Store) -> Ratings:
    found = store.one(RATINGS, _ID) if store.has_table(RATINGS) else None
    return Ratings(found.ratings if found else ())


def add_ratings(
    store: Store, new: Mapping[str, float], *, overrule: bool = True, replace: bool = False
) -> None:
    """Stores ratings. Without `overrule`, a rated site keeps its rating. `replace` drops all old ratings."""

    def work() -> None:
        found = None if replace else store.one(RATINGS, _ID)
        old = dict(found.ratings if found else ())
        ratings = {**old, **new} if overrule else {**new, **old}
        if len(ratings) > MAX_RATINGS:
            raise CredstreamError(f"A store holds up to {MAX_RATINGS:,} ratings, not {len(ratings):,}.")
        store.put(RATINGS, [_RatingList(_ID, sorted(ratings.items()))])

    if new:
        store.retry_on_conflict(lambda: store.create_tables([RATINGS]))
        store.atomically(work)
