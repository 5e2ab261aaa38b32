"""Tells whether a text names an account, a post, a story or a group, and explains that subject."""

from contextlib import suppress
from typing import Literal

from msgspec import Struct

from ..core.stories.ids import parse_story_id
from .accounts.explanation import Explanation, explain_account
from .database import Database
from .filters import Filter
from .groups.explanation import GroupDetail, explain_group
from .groups.members import is_group_id
from .posts.explanation import PostExplanation, explain_post, require_post
from .resolving import NotFound, is_link_to_post, require_account
from .stories.explanation import Story, explain_story

Subject = Explanation | PostExplanation | Story | GroupDetail


class Named(Struct):
    """The kind and the id of what a text names."""

    kind: Literal["account", "post", "story", "group"]
    id: str


def identify(db: Database, typed: str, wanted: Filter) -> Named:
    """An id that belongs to both an account and a post means the account. A link can name the post."""
    if parse_story_id(typed) is not None:
        return Named("story", typed.strip())
    if is_group_id(typed):
        return Named("group", typed.strip())
    if is_link_to_post(typed):
        return Named("post", require_post(db, typed, wanted)["id"])
    try:
        return Named("account", require_account(db.store, typed, public=wanted.public).id)
    except NotFound as no_account:
        with suppress(NotFound):
            return Named("post", require_post(db, typed, wanted)["id"])
        raise NotFound(f"{no_account} Nor is that the id of a stored post.") from None


def explain_subject(db: Database, typed: str, wanted: Filter, recent: int = 5) -> Subject:
    match identify(db, typed, wanted).kind:
        case "story":
            return explain_story(db, typed, wanted, recent)
        case "group":
            return explain_group(db, typed, wanted, limit=recent)
        case "post":
            return explain_post(db, typed, wanted, recent)
        case "account":
            return explain_account(db, typed, wanted, recent)
