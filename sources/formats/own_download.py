"""X's download of one's own account. Other files hold the author of its posts, and the long texts."""

from collections.abc import Iterable

import msgspec
from msgspec import UNSET, field

from ...core.items import Item
from . import v1
from .posts import Page
from .times import read_time, time_if_readable
from .values import PARSE_ERRORS, Wire, damaged, first_known, is_default_image, unescape

_COMPARED_CHARACTERS = 30


class Account(Wire, rename="camel"):
    """The owner of the download. The email address in the same record is never read."""

    account_id: str
    username: str | None = None
    account_display_name: str | None = None
    created_at: str | None = None


class Description(Wire):
    bio: str | None = None
    website: str | None = None
    location: str | None = None


class Profile(Wire, rename="camel"):
    description: Description = field(default_factory=Description)
    avatar_media_url: str | None = None


class NoteEntity(Wire, rename="camel"):
    expanded_url: str | None = None
    screen_name: str | None = None


class NoteCore(Wire):
    text: str = ""
    urls: tuple[NoteEntity, ...] = ()
    mentions: tuple[NoteEntity, ...] = ()


class Note(Wire, rename="camel"):
    created_at: str | None = None
    core: NoteCore = field(default_factory=NoteCore)


class Element(Wire, rename="camel"):
    """One element of the array in `account.js`, `profile.js` or `note-tweet.js`."""

    account: Account | None = None
    profile: Profile | None = None
    note_tweet: Note | None = None


class Edits(Wire, rename="camel"):
    edit_tweet_ids: tuple[str, ...] = ()
    edit_control_initial: "Edits | None" = None


class EditInfo(Wire):
    initial: Edits | None = None
    edit: Edits | None = None


class Tweet(v1.Status):
    edit_info: EditInfo | None = None
    tweet: "Tweet | None" = None
    """Downloads since 2020 wrap each post."""


decode_elements = msgspec.json.Decoder(list[Element]).decode
_decode = msgspec.json.Decoder(Tweet, strict=False).decode


def author(account: Account, profile: Profile | None, followers: int | None, friends: int | None) -> v1.User:
    about = profile.description if profile else Description()
    return v1.User(
        id_str=account.account_id,
        screen_name=account.username,
        name=account.account_display_name,
        created_at=account.created_at,
        followers_count=followers,
        friends_count=friends,
        description=first_known(about.bio, UNSET),
        url=first_known(about.website, UNSET),
        location=first_known(about.location, UNSET),
        default_profile_image=is_default_image(profile.avatar_media_url) if profile else None,
    )


class OwnPosts:
    """Reads the posts of one download. `user` is its owner, and `notes` are the long texts."""

    def __init__(self, user: v1.User, notes: Iterable[Note]) -> None:
        self._user = user
        self._notes: dict[int, list[NoteCore]] = {}
        for note in notes:
            self._notes.setdefault((time_if_readable(note.created_at) or 0) // 1000, []).append(note.core)

    def read(self, raw: bytes) -> Item | Page:
        """Reads a post. Its raw bytes are rewritten as a whole v1.1 post, so they can be read again alone."""
        try:
            status = self._status(_decode(raw))
            return [(v1.parse_status(status), msgspec.json.encode(status))]
        except PARSE_ERRORS as error:
            return damaged(error)

    def _status(self, tweet: Tweet) -> v1.Status:
        tweet = tweet.tweet or tweet
        tweet.user = self._user
        edits = tweet.edit_info and (tweet.edit_info.initial or tweet.edit_info.edit)
        if edits:
            tweet.edit_control = v1.Edits((edits.edit_control_initial or edits).edit_tweet_ids)
        if v1.reads_as_retweet(tweet):
            tweet.retweeted_status = v1.unknown_original(tweet)
        elif note := self._note_of(tweet):
            tweet.extended_tweet = _extended(note, tweet.entities or v1.Entities())
        return tweet

    def _note_of(self, tweet: Tweet) -> NoteCore | None:
        """Finds a post's long text. Notes name no post, so they are matched by time and first characters."""
        second, text = read_time(tweet.created_at) // 1000, unescape(tweet.full_text or "")
        for offset in (0, -1, 1, -2, 2):
            for note in self._notes.get(second + offset, ()):
                if note.text and note.text[:_COMPARED_CHARACTERS] in text:
                    return note
        return None


def _extended(note: NoteCore, short: v1.Entities) -> v1.Extended:
    mentions = {(each.screen_name or "").lower(): each for each in short.user_mentions or ()}
    for each in note.mentions:
        mentions.setdefault((each.screen_name or "").lower(), v1.UserMention(each.screen_name))
    links = tuple([v1.Url(each.expanded_url) for each in note.urls])
    return v1.Extended(note.text, v1.Entities(tuple(mentions.values()), None, links, short.media))
