"""The made-up accounts. Each handle has a hyphen and no dot, which neither X nor Bluesky allows."""

from datetime import UTC, datetime, timedelta
from itertools import product
from random import Random
from typing import Literal, NamedTuple

from msgspec import Struct

from .script import SUBJECTS

START = datetime(2024, 10, 14, tzinfo=UTC)
FIRST_ID = 9 * 10**18
"""X will not reach such ids before 2078."""

Role = Literal["desk", "resident", "rumourer", "bot", "campaigner"]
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


class Actor(NamedTuple):
    role: Role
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


_TYPICAL: dict[Role, _Typical] = {
    "desk": _Typical(60_000, 300, 20_000, 900, 4000, 9),
    "resident": _Typical(260, 320, 3500, 2500, 2200, 1),
    "rumourer": _Typical(2500, 1800, 25_000, 6000, 500, 1.5),
    "bot": _Typical(12, 700, 60, 0, 60, 1),
    "campaigner": _Typical(40, 400, 150, 20, 45, 1),
}
_CLIENTS: dict[Role, tuple[str, ...]] = {
    "desk": ("Newsdesk Publisher", "Web App"),
    "resident": ("Pocket for Phones", "Pocket for Tablets", "Web App"),
    "rumourer": ("Pocket for Phones", "Web App"),
    "bot": ("AutoBoost", "PrizeCannon"),
    "campaigner": ("Web App",),
}


def v1_time(moment: datetime) -> str:
    return f"{moment:%a %b %d %H:%M:%S +0000 %Y}"


def cast(random: Random) -> list[Actor]:
    names = [f"{mood} {creature}".title() for mood, creature in product(_MOODS.split(), _CREATURES.split())]
    random.shuffle(names)
    roles: list[Role] = random.choices(["resident", "rumourer", "bot"], [88, 3, 9], k=len(names))
    roles[:_CAMPAIGNERS] = ["campaigner"] * _CAMPAIGNERS
    desks: list[tuple[Role, str]] = [("desk", name) for name in _DESKS]
    return [
        _actor(random, number, role, name)
        for number, (role, name) in enumerate([*desks, *zip(roles, names, strict=True)], 1)
    ]


def _actor(random: Random, number: int, role: Role, name: str) -> Actor:
    def around(typical: int) -> int:
        return round(typical * random.lognormvariate(0, 0.9))

    typical = _TYPICAL[role]
    is_bot = role == "bot"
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
        verified=role == "desk" and number % 4 != 3,
        description="" if is_bot else "A made-up account from Velmora, a town that does not exist.",
        url="https://velmora.example" if role == "desk" else None,
        location=None if is_bot else "Velmora",
        default_profile_image=is_bot and random.random() < 0.6,
    )
    client = _CLIENTS[role][number % len(_CLIENTS[role])]
    return Actor(role, user, typical.talkativeness * random.lognormvariate(0, 0.4), client)
