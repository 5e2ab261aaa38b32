"""k-anonymity for pseudonymous posts: what a text determines must not single out its author.

Anyone can compute a known text's scores, language and topics, and look for the row that has them.
Rounding alone does not stop that, since some combinations are rare however coarse their parts are.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any

from ...core.scores import POST_COLUMNS

MIN_AUTHORS = 5

_WITHHELD = {"topics": (), "lang": None} | dict.fromkeys(POST_COLUMNS)
_of_text = attrgetter(*_WITHHELD)
# Whoever knows a text may know these too, so a post can hide only among others that have the same.
_circumstances = attrgetter("created_at", "is_retweet", "retweet_count")

Values = tuple[Any, ...]
Authors = dict[Values, set[str]]
"""Up to MIN_AUTHORS of the accounts that have each combination of values."""


class Suppression:
    """Reads every row in `count`, and then blanks the rare combinations in `apply`."""

    def __init__(self) -> None:
        self._authors: dict[Values, Authors] = defaultdict(lambda: defaultdict(set))

    def count(self, batches: Iterable[list[Any]]) -> Iterator[list[Any]]:
        for batch in batches:
            for row in batch:
                if row.retweet_of:
                    continue
                authors = self._authors[_circumstances(row)][_of_text(row)]
                if len(authors) < MIN_AUTHORS:
                    authors.add(row.account_id)
            yield batch

    def apply(self, batches: Iterable[list[Any]]) -> Iterator[list[Any]]:
        """`batches` must yield nothing until `count` has finished."""
        common: dict[Values, set[Values]] = {}
        for batch in batches:
            for row in batch:
                circumstances = _circumstances(row)
                if circumstances not in common:
                    common[circumstances] = _common(self._authors[circumstances])
                # A retweet's values are its original's, and would lead to the author of that.
                if row.retweet_of or _of_text(row) not in common[circumstances]:
                    for name, blank in _WITHHELD.items():
                        setattr(row, name, blank)
            yield batch


def _common(authors: Authors) -> set[Values]:
    """The combinations that may be shown."""
    common = []
    blanked: set[str] = set()
    for values, accounts in authors.items():
        if len(accounts) >= MIN_AUTHORS:
            common.append(values)
        else:
            blanked |= accounts
    # Being blank would single out a few accounts just as well, so another combination joins them.
    if common and 0 < len(blanked) < MIN_AUTHORS:
        common.pop()
    return set(common)
