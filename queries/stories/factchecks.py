"""The published fact checks that stories resemble."""

from collections.abc import Collection

from msgspec import Struct, structs

from ...store.analyses.factchecks import read_matches
from ...store.base import Store


class FactCheckMatch(Struct):
    """A fact check for a person to confirm. The story may repeat its claim, deny it, or only be near it."""

    claim: str
    """The claim that was checked. The verdict is on this claim, not on the story."""
    title: str | None
    verdict: str | None
    """In the publisher's own words."""
    url: str | None
    """Always http or https."""
    publisher: str | None
    similarity: float
    """The claim's similarity to the story's first post, up to 1. It is not a probability."""


def factcheck_matches(store: Store, story_ids: Collection[str]) -> dict[str, FactCheckMatch]:
    """The match by story id, for the stories that have a match."""
    return {
        match.id: FactCheckMatch(**structs.asdict(match.check), similarity=match.similarity)
        for match in read_matches(store, story_ids)
        if match.check
    }
