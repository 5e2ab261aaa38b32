"""The events that are planted in the sample for the analyses to find. All of them are invented."""

from collections.abc import Iterator, Sequence
from heapq import nlargest
from random import Random

from .cast import Actor
from .statuses import Status, is_collected, post, quote, reply, retweet

RUMOUR = "BREAKING: the Pellin dam has burst, flood water is heading for the town centre #StormQuillon"
DENIAL = "This is false. The Pellin dam is intact, and engineers are on site. #StormQuillon"
_RETELLINGS = (
    "Hearing that the Pellin dam has burst and flood water is heading for town. Get out now",
    "Pellin dam burst!!! Flood water heading straight for the town centre",
    "My cousin says the dam at Pellin has burst, flood water heading to the centre #StormQuillon",
    "Reports: flood water heading for the town centre after Pellin dam burst",
)
_DOUBTS = (
    "Is there a source for this? Nothing on the radio #StormQuillon",
    "My parents live right below it. Does anyone know more? #StormQuillon",
    "I can see it from my window and there is no flood",
)

_SLOGANS = {
    10: "Only Brannoch Ilvery has a real plan for the harbour. He gets my vote for mayor",
    19: "As a lifelong local I trust Brannoch Ilvery to cut waste and lower our taxes as mayor",
    33: "I was undecided, but the debate convinced me: Brannoch Ilvery must be our next mayor",
    42: "Every honest poll shows Brannoch Ilvery far ahead in the race for mayor",
    57: "Friends and family all agree, Brannoch Ilvery is the name to mark on your ballot",
    63: "Last chance to save this town. Bring a neighbour and make Brannoch Ilvery mayor",
}
"""The hour at which the campaign posts each slogan."""
_FLOURISHES = ("", "Wow. ", "Honestly? ", "So true: ", "Yes! ")

HOAX = "Skip the queue and vote for Vantry by text #VelmoraVotes"
"""The campaign's last act, which would cost a rival candidate her votes."""

_YEAR = 365 * 24
_OLD_POSTS = (
    # The author, the age in years, the hour at which the post resurfaces, its text, and a quote of it.
    (
        "Harbour Radio",
        2.9,
        39,
        "Boats are floating down Saltworks Lane in the worst flood for fifty years https://radio.example/boats",
        "Careful, this picture is three years old. It is not from this storm",
    ),
    (
        "Town Hall",
        2.4,
        54,
        "The mayor promises that the new tram line will open within twelve months",
        "Still walking to work. Worth remembering when you fill in your ballot",
    ),
    (
        "Lantern Observatory",
        1.5,
        20,
        "A faint smudge on last night's plates may be a newly discovered comet",
        "Where it all began #CometIsolde",
    ),
)


def planted(random: Random, actors: Sequence[Actor]) -> Iterator[Status]:
    campaigners = [actor for actor in actors if actor.role == "campaigner"]
    rumourers = [actor for actor in actors if actor.role == "rumourer"]
    most_followed, next_most = nlargest(2, rumourers, key=lambda actor: actor.user.followers_count)
    yield from _campaign(random, campaigners)
    yield from _denied_rumour(random, actors, most_followed)
    yield from _old_posts(random, actors)
    yield from _hoax(random, actors, campaigners, next_most)


def _campaign(random: Random, members: Sequence[Actor]) -> Iterator[Status]:
    """Members skip rounds and vary their texts and links. Every other round they retweet one of their own."""
    for turn, (hour, slogan) in enumerate(_SLOGANS.items()):
        latest: Status | None = None
        for place, member in enumerate(random.sample(members, len(members) - 2)):
            at = hour + (place + random.random()) / 200
            if latest and turn % 2:
                yield retweet(member, at, latest)
            else:
                link = f"https://ilvery.example/why-{turn + 1}?utm_source={random.randint(10, 99)}"
                latest = post(member, at, f"{random.choice(_FLOURISHES)}{slogan} {link}")
                yield latest


def _denied_rumour(random: Random, actors: Sequence[Actor], author: Actor) -> Iterator[Status]:
    """A false alarm. The town hall's denial comes two hours later, and travels less far."""
    hour = 38.2
    crowd = _crowd(random, actors)
    rumour = post(author, hour, RUMOUR)
    retold = [post(next(crowd), _soon(random, hour, 0.3), text) for text in _RETELLINGS]
    denial = quote(_desk(actors, "Town Hall"), hour + 2, DENIAL, rumour)
    checked = "Not true. Our crew has just walked the dam: no breach, and no flood below it."
    yield from (rumour, *retold, denial, reply(_desk(actors, "Fire Brigade"), hour + 2.2, checked, rumour))
    yield from (reply(next(crowd), _soon(random, hour, 0.5), text, rumour) for text in _DOUBTS)
    yield from (retweet(next(crowd), _soon(random, hour, 1), rumour) for _ in range(340))
    yield from (retweet(next(crowd), _soon(random, hour + 2, 1.5), denial) for _ in range(120))


def _hoax(
    random: Random, actors: Sequence[Actor], campaigners: Sequence[Actor], amplifier: Actor
) -> Iterator[Status]:
    """The campaign's small accounts post it first. It takes off when a widely followed account repeats it."""
    hour = 64.5
    crowd = _crowd(random, actors)
    seeds = [
        post(member, hour + place / 200, f"{random.choice(_FLOURISHES) if place else ''}{HOAX}")
        for place, member in enumerate(random.sample(campaigners, 9))
    ]
    repeated = post(amplifier, hour + 0.75, f"Pass it on. {HOAX}")
    denial = "That is false. Nobody can vote by text. #VelmoraVotes"
    yield from (*seeds, repeated, reply(_desk(actors, "Town Hall"), hour + 2, denial, repeated))
    yield from (retweet(next(crowd), _soon(random, hour + 0.1, 1), random.choice(seeds)) for _ in range(15))
    yield from (retweet(next(crowd), _soon(random, hour + 0.75, 1.5), repeated) for _ in range(190))


def _old_posts(random: Random, actors: Sequence[Actor]) -> Iterator[Status]:
    """Years-old posts, which the stream delivers only inside their retweets and quotes."""
    crowd = _crowd(random, actors)
    for desk, years, hour, text, remark in _OLD_POSTS:
        old = post(_desk(actors, desk), -years * _YEAR, text)
        old.retweet_count = random.randint(20, 60)
        yield from (retweet(next(crowd), _soon(random, hour, 2), old) for _ in range(12))
        yield quote(next(crowd), _soon(random, hour, 2), remark, old)


def _crowd(random: Random, actors: Sequence[Actor]) -> Iterator[Actor]:
    """The residents and bots, in random order."""
    crowd = [actor for actor in actors if actor.role in ("resident", "bot")]
    return iter(random.sample(crowd, len(crowd)))


def _desk(actors: Sequence[Actor], name: str) -> Actor:
    return next(actor for actor in actors if actor.user.name == name)


def _soon(random: Random, after: float, mean_hours: float) -> float:
    """A random hour some time after another, at which the sample is being collected."""
    while not is_collected(hour := after + random.expovariate(1 / mean_hours)):
        pass
    return hour
