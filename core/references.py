"""The accounts that a post refers to, and how the references to a purged account are taken out.

The post's text and links stay as they are, because those are its author's own words.
"""

from collections.abc import Callable

from msgspec import structs

from .fields import FOREVER, Network
from .merging import as_retweet
from .post import UNKNOWN_POST, Content, Mention, handle_id
from .records import Account, StoredPost


def referred_accounts(content: Content, retweet_of: str | None, network: Network) -> list[str]:
    """The ids of the accounts that `without_purged` looks at."""
    ids = [content.reply_to, *map(_author_in, (retweet_of, content.reply_to_post, content.quote_of))]
    for mention in content.mentions:
        ids += mention.account_id, mention.handle and handle_id(network, mention.handle)
    return [each for each in ids if each]


def without_purged(post: StoredPost, account_of: Callable[[str], Account]) -> StoredPost:
    """The post without its references to purged accounts. A retweet of one also loses its content."""
    content, network = post.content, post.network or "x"

    def is_purged(account_id: str | None) -> bool:
        return bool(account_id and account_of(account_id).removed_until == FOREVER)

    def names_purged(mention: Mention) -> bool:
        if is_purged(mention.account_id):
            return True
        if not mention.handle:
            return False
        by_handle = account_of(handle_id(network, mention.handle))
        # A handle can pass to somebody else, which only the id shows.
        is_another = mention.account_id and by_handle.same_as not in (None, mention.account_id)
        return is_purged(by_handle.id) and not is_another

    if not any(map(is_purged, referred_accounts(content, post.retweet_of, network))):
        return post
    dropped = [mention for mention in content.mentions if names_purged(mention)]
    if post.retweet_of and is_purged(_author_in(post.retweet_of)):
        return as_retweet(structs.replace(post, content=Content(), erased=True, retweet_of=UNKNOWN_POST))
    if post.retweet_of and dropped and dropped[0] is content.mentions[0]:
        return as_retweet(structs.replace(post, content=Content(), erased=True))
    kept = structs.replace(content, mentions=tuple(each for each in content.mentions if each not in dropped))
    if is_purged(content.reply_to) or any(each.account_id == content.reply_to for each in dropped):
        kept.reply_to = None
    if is_purged(_author_in(content.reply_to_post)):
        kept.reply_to_post = None
    if is_purged(_author_in(content.quote_of)):
        kept.quote_of = None
    return structs.replace(post, content=kept)


def _author_in(post_id: str | None) -> str | None:
    """The id of a Bluesky post holds its author's."""
    return post_id.split("/")[2] if post_id and post_id.startswith("at://") else None
