"""The published fact checks that stories resemble."""

from collections.abc import Collection

from msgspec import Struct, structs

from ...store.base import Store
from ...store.factchecks import read_matches


class FactCheckMatch(Struct):
    """For a person to confirm. The story may repeat the claim, deny it, or only be near it."""

    claim: str
    """What was checked. The verdict is on this, not on the story."""
    title: str | None
    verdict: str | None
    """In the publisher's own words."""
    url: str | None
    """Always http or https."""
    publisher: str | None
    similarity: float
    """To the story's first post, up to 1. It is no probability."""


def factcheck_matches(store: Store, story_ids: Collection[str]) -> dict[str, FactCheckMatch]:
    """By story id, for those that have one."""
    return {
        match.id: FactCheckMatch(**structs.asdict(match.check), similarity=match.similarity)
        for match in read_matches(store, story_ids)
        if match.check
    }
