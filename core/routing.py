"""From a delivered post to the sightings that go on the bus."""

from msgspec import structs

from .events import Sighting
from .items import Delivery
from .topics import Matcher


def sightings(delivery: Delivery, match: Matcher) -> list[Sighting]:
    """One for each post of the delivery that is on a topic. The top-level post's, if any, comes last."""
    post, tags = delivery.post, delivery.topics
    found = []
    topics = None
    for embedded in delivery.embedded:
        on = match(embedded.text)
        if embedded.id == post.retweet_of:
            topics = on = _union(on, tags)
            post = structs.replace(post, text="", hashtags=())
        if on:
            found.append(Sighting(embedded, on))
    if topics is None:
        topics = _union(match(post.text), tags)
    if topics:
        found.append(Sighting(post, topics, top_level=True))
    return found


def _union(matched: tuple[str, ...], tags: tuple[str, ...]) -> tuple[str, ...]:
    return tuple({*matched, *tags}) if tags else matched
