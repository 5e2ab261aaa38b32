"""Turns what a source read into encoded events, and counts it. It needs no bus, so any process can do it."""

from collections.abc import Sequence
from zlib import crc32

from ..core import events
from ..core.fields import DAY, is_topic_name, now
from ..core.items import Damaged, Delivery, Item, Notice, Parcel
from ..core.message import BadMessage, encode_event
from ..core.post import Post
from ..core.routing import Selection, sightings
from ..core.topics import Matcher, Topic


class Packer:
    def __init__(self, topics: Sequence[Topic], selection: Selection) -> None:
        self._topics, self._selection = topics, selection
        self._match = Matcher(topics)

    def __reduce__(self) -> tuple[type["Packer"], tuple[Sequence[Topic], Selection]]:
        return Packer, (self._topics, self._selection)  # a matcher cannot be pickled

    def pack(self, item: Item, parcel: Parcel) -> bool:
        """True for a post that is on a topic. Raises BadMessage, and then has added nothing."""
        if type(item) is Delivery:
            return self._deliver(item, parcel)
        match item:
            case events.Deletion():
                parcel.events.append(addressed(_key_of_deletion(item), item))
            case Notice():
                parcel.counts.withheld += min(max(item.withheld, 0), 10**8)
            case events.AccountRemoval() | events.ProfileSeen():
                parcel.events.append(addressed(item.account_id, item))
            case events.RetweetCount():
                parcel.events.append(addressed(item.author_id, item))
            case events.Gap():
                parcel.events.append(addressed(item.id, item))
            case Damaged():
                raise BadMessage(item.reason)
            case Parcel():
                parcel.add(item)
        if isinstance(item, _NOTICES):
            parcel.counts.read += 1
            parcel.counts.notices += 1
        return False

    def _deliver(self, delivery: Delivery, parcel: Parcel) -> bool:
        post, counts = delivery.post, parcel.counts
        found = self._sightings(delivery) if self._selection.admits(post) else []
        parcel.events += [addressed(_key_of_post(each.post), each) for each in found]
        parcel.thinning.count(post)
        counts.read += 1
        if found and found[-1].top_level:
            counts.published += 1
            return bool(found[-1].topics)
        counts.off_topic += 1
        return False

    def _sightings(self, delivery: Delivery) -> list[events.Sighting]:
        if delivery.topics and not all(map(is_topic_name, delivery.topics)):
            raise BadMessage("an empty name, a / or a control character cannot name a topic")
        found = sightings(delivery, self._match, self._selection.since)
        if found and delivery.post.created_at > now() + DAY:
            # Its profile would win over every true one.
            raise BadMessage("the post is dated in the future")
        return found


_NOTICES = (events.Deletion, Notice, events.AccountRemoval)


def addressed(key: str | None, event: events.Event) -> tuple[int | None, bytes]:
    """Events with one key share a partition. One without a key goes to all."""
    encoded = encode_event(event)
    return None if key is None else crc32(key.encode()), encoded


def _key_of_post(post: Post) -> str:
    """The account that is credited. A repost goes after its original, which decides whether it is kept."""
    return (post.mentions and post.is_repost and post.mentions[0].account_id) or post.author_id


def _key_of_deletion(deletion: events.Deletion) -> str | None:
    """One that leaves no tombstone must follow the post, whichever partition that took."""
    leaves_tombstone = not (deletion.only_if_stored or deletion.may_return)
    return deletion.author_id or (deletion.post_id if leaves_tombstone else None)
