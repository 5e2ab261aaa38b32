"""What the user has said about a story or a group, or has changed in it.

Stories and groups are worked out again whenever posts change, and their ids can move. So an annotation names
some of the posts or accounts, and holds for whichever story or group has most of those now.
"""

from typing import Literal

from .labels import MAX_NOTE_LENGTH
from .values import Value
from .workspace import PostRef

Action = Literal["title", "verdict", "note", "hide", "join", "take out"]

MAX_LENGTHS: dict[Action, int] = {"title": 200, "verdict": 40, "note": MAX_NOTE_LENGTH}
"""The actions that have a text."""


class Anchor(Value):
    post: PostRef
    original: PostRef | None = None
    """Set if the post is a retweet. The original's id or author is empty if unknown."""


class Annotation(Value):
    """It never changes, except that it loses what is purged. Once it is undone, only its id is left."""

    id: str
    action: Action | None = None
    made_at: int = 0
    text: str | None = None
    posts: tuple[Anchor, ...] = ()
    """The main posts of a story, or the one that is taken out."""
    joined: tuple[Anchor, ...] = ()
    """The main posts of the story that joins it."""
    accounts: tuple[str, ...] = ()
    """The main members of a group."""


Said = dict[Action, Annotation]
"""The newest annotation of each kind on one story or group."""


def user_fields(said: Said, *names: Action) -> dict[str, str | bool | None]:
    """These texts as the fields of a row, and whether it is hidden."""
    texts = {f"user_{name}": said[name].text if name in said else None for name in names}
    return {**texts, "is_hidden": "hide" in said}
