"""Turns the items that a source read into encoded events, and counts them for the ledger.

Packing needs no bus, so reader processes can do it.
"""

from collections.abc import Sequence
from zlib import crc32

from ..core import events
from ..core.fields import DAY, now
from ..core.items import Damaged, Item, KeyedEvent, Notice, PackedItems, ParsedPost
from ..core.message import BadMessage, encode_event
from ..core.post import Post
from ..core.routing import Selection, sightings
from ..core.topics import Matcher, Topic

_COUNTED_AS_NOTICES = (events.Deletion, Notice, events.AccountRemoval)
_MAX_WITHHELD = 10**8


class Packer:
    def __init__(self, topics: Sequence[Topic], selection: Selection) -> None:
        self._topics, self._selection = topics, selection
        self._match = Matcher(topics)

    def __reduce__(self) -> tuple[type["Packer"], tuple[Sequence[Topic], Selection]]:
        return Packer, (self._topics, self._selection)  # a matcher cannot be pickled

    def pack(self, item: Item, packed: PackedItems) -> bool:
        """Adds the item's events and counts to `packed`. Returns True for a post that is on a topic.

        Raises BadMessage for an unusable item, and leaves `packed` unchanged.
        """
        if type(item) is ParsedPost:
            return self._pack_post(item, packed)
        match item:
            case events.Deletion():
                packed.events.append(keyed(_key_of_deletion(item), item))
            case Notice():
                packed.counts.withheld += min(max(item.withheld, 0), _MAX_WITHHELD)
            case events.AccountRemoval() | events.ProfileSeen():
                packed.events.append(keyed(item.account_id, item))
            case events.RetweetCount():
                packed.events.append(keyed(item.author_id, item))
            case events.Gap():
                packed.events.append(keyed(item.id, item))
            case Damaged():
                raise BadMessage(item.reason)
            case PackedItems():
                packed.add(item)
        if isinstance(item, _COUNTED_AS_NOTICES):
            packed.counts.read += 1
            packed.counts.notices += 1
        return False

    def _pack_post(self, parsed: ParsedPost, packed: PackedItems) -> bool:
        post, counts = parsed.post, packed.counts
        found = []
        if self._selection.admits(post):
            found = sightings(parsed, self._match, self._selection.since)
        if found and post.created_at > now() + DAY:
            # The author's profile would have the latest date, and so win over every true profile.
            raise BadMessage("the post is dated in the future")
        packed.events += [keyed(_key_of_post(each.post), each) for each in found]
        packed.missing_fields.count(post)
        counts.read += 1
        if found and found[-1].top_level:
            counts.published += 1
            return bool(found[-1].topics)
        counts.off_topic += 1
        return False


def keyed(key: str | None, event: events.Event) -> KeyedEvent:
    """Events with the same key go to the same partition. An event without a key goes to all partitions."""
    encoded = encode_event(event)
    return None if key is None else crc32(key.encode()), encoded


def _key_of_post(post: Post) -> str:
    """The id of the account that the post credits.

    A Bluesky repost is kept only if its original is stored, so it must follow the original's partition.
    """
    if post.retweet_of and post.mentions and post.is_repost:
        return post.mentions[0].account_id or post.author_id
    return post.author_id


def _key_of_deletion(deletion: events.Deletion) -> str | None:
    """A deletion that leaves no tombstone must arrive after its post. Without an author, it goes to all."""
    leaves_tombstone = not (deletion.only_if_stored or deletion.may_return)
    return deletion.author_id or (deletion.post_id if leaves_tombstone else None)
