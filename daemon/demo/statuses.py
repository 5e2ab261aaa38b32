"""The made-up accounts, and their posts as the Twitter API v1.1 sends them."""

import re
from datetime import UTC, datetime, timedelta
from itertools import product
from random import Random
from typing import Literal, NamedTuple

from msgspec import Struct

from .texts import SUBJECTS

START = datetime(2024, 10, 14, tzinfo=UTC)
FIRST_ID = 9 * 10**18
"""X will not reach such ids before 2078."""

HOURS = 72
OUTAGE_HOUR = 44
"""The sample has no post from this hour, so that the demo has a gap to show."""
_LINK = re.compile(r"https://\S+")

AccountKind = Literal["desk", "resident", "rumourer", "bot", "campaigner"]
"""A desk is a newsroom or a public body."""

_DESKS = sorted({desk for subject in SUBJECTS for desk, _ in subject.reports})
_CAMPAIGNERS = 12
_MOODS = (
    "amber brisk calm dusky eager fern gentle hazel idle jolly keen lunar misty nimble olive plum quiet "
    "rusty silver tidal umber velvet windy young zesty ashen bold coral dewy early frosty golden hardy "
    "ivory jade lofty merry north pale rosy sandy"
)
_CREATURES = (
    "auk badger crane dipper eider finch gannet heron ibis jay kestrel lapwing marten newt otter puffin "
    "quail raven seal tern urchin vole wren yak avocet bittern curlew dunlin egret fulmar grebe hare "
    "linnet moth osprey plover"
)


class User(Struct):
    """A profile, as the Twitter API v1.1 sends it."""

    id_str: str
    screen_name: str
    name: str
    followers_count: int
    friends_count: int
    statuses_count: int
    favourites_count: int
    listed_count: int
    created_at: str
    verified: bool
    description: str
    url: str | None
    location: str | None
    default_profile_image: bool


class Mention(Struct):
    screen_name: str
    id_str: str


class Url(Struct):
    expanded_url: str


class Entities(Struct):
    user_mentions: list[Mention]
    urls: list[Url]


class Status(Struct, omit_defaults=True):
    id_str: str
    """Rises with time, as X's do."""
    created_at: str
    user: User
    text: str
    lang: str
    retweet_count: int
    entities: Entities
    source: str
    in_reply_to_user_id_str: str | None = None
    in_reply_to_status_id_str: str | None = None
    retweeted_status: "Status | None" = None
    quoted_status: "Status | None" = None


class Actor(NamedTuple):
    kind: AccountKind
    user: User
    talkativeness: float
    client: str


class _Typical(NamedTuple):
    followers: int
    friends: int
    statuses: int
    favourites: int
    age_days: int
    talkativeness: float


_TYPICAL: dict[AccountKind, _Typical] = {
    "desk": _Typical(60_000, 300, 20_000, 900, 4000, 9),
    "resident": _Typical(260, 320, 3500, 2500, 2200, 1),
    "rumourer": _Typical(2500, 1800, 25_000, 6000, 500, 1.5),
    "bot": _Typical(12, 700, 60, 0, 60, 1),
    "campaigner": _Typical(40, 400, 150, 20, 45, 1),
}
_CLIENTS: dict[AccountKind, tuple[str, ...]] = {
    "desk": ("Newsdesk Publisher", "Web App"),
    "resident": ("Pocket for Phones", "Pocket for Tablets", "Web App"),
    "rumourer": ("Pocket for Phones", "Web App"),
    "bot": ("AutoBoost", "PrizeCannon"),
    "campaigner": ("Web App",),
}


def v1_time(moment: datetime) -> str:
    return f"{moment:%a %b %d %H:%M:%S +0000 %Y}"


def make_actors(random: Random) -> list[Actor]:
    """Each handle has a hyphen and no dot, which neither X nor Bluesky allows."""
    names = [f"{mood} {creature}".title() for mood, creature in product(_MOODS.split(), _CREATURES.split())]
    random.shuffle(names)
    kinds: list[AccountKind] = random.choices(["resident", "rumourer", "bot"], [88, 3, 9], k=len(names))
    kinds[:_CAMPAIGNERS] = ["campaigner"] * _CAMPAIGNERS
    desks: list[tuple[AccountKind, str]] = [("desk", name) for name in _DESKS]
    actors = []
    for number, (kind, name) in enumerate([*desks, *zip(kinds, names, strict=True)], 1):
        actors.append(_actor(random, number, kind, name))
    return actors


def _actor(random: Random, number: int, kind: AccountKind, name: str) -> Actor:
    def around(typical: int) -> int:
        return round(typical * random.lognormvariate(0, 0.9))

    typical = _TYPICAL[kind]
    is_bot = kind == "bot"
    followers = around(typical.followers)
    user = User(
        id_str=str(FIRST_ID + number),
        screen_name=name.lower().replace(" ", "-"),
        name=name,
        followers_count=followers,
        friends_count=around(typical.friends),
        statuses_count=around(typical.statuses),
        favourites_count=around(typical.favourites),
        listed_count=followers // 90,
        created_at=v1_time(START - timedelta(days=typical.age_days * random.uniform(0.3, 1.4))),
        verified=kind == "desk" and number % 4 != 3,
        description="" if is_bot else "A made-up account from Velmora, a town that does not exist.",
        url="https://velmora.example" if kind == "desk" else None,
        location=None if is_bot else "Velmora",
        default_profile_image=is_bot and random.random() < 0.6,
    )
    client = _CLIENTS[kind][number % len(_CLIENTS[kind])]
    return Actor(kind, user, typical.talkativeness * random.lognormvariate(0, 0.4), client)


def is_collected(hour: float) -> bool:
    return 0 <= hour < HOURS and int(hour) != OUTAGE_HOUR


def post(actor: Actor, hour: float, text: str, to: User | None = None) -> Status:
    """`hour` counts from the start of the sample."""
    at = START + timedelta(hours=hour)
    entities = Entities([Mention(to.screen_name, to.id_str)] if to else [], [*map(Url, _LINK.findall(text))])
    post_id = str(FIRST_ID + round(at.timestamp() * 10**6))
    return Status(post_id, v1_time(at), actor.user, text, "en", 0, entities, actor.client)


def mention(actor: Actor, hour: float, text: str, to: User) -> Status:
    return post(actor, hour, f"@{to.screen_name} {text}", to)


def reply(actor: Actor, hour: float, text: str, parent: Status) -> Status:
    status = mention(actor, hour, text, parent.user)
    status.in_reply_to_user_id_str, status.in_reply_to_status_id_str = parent.user.id_str, parent.id_str
    return status


def retweet(actor: Actor, hour: float, original: Status) -> Status:
    status = post(actor, hour, f"RT @{original.user.screen_name}: {original.text}", original.user)
    status.retweeted_status = original
    return status


def quote(actor: Actor, hour: float, text: str, quoted: Status) -> Status:
    status = post(actor, hour, text)
    status.quoted_status = quoted
    return status
