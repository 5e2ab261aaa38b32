"""Generates the sample as a v1.1 stream would deliver it: in order of time, with retweet counts that rise."""

import math
import re
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import accumulate
from random import Random

import msgspec

from .statuses import Actor, Status, is_collected, make_actors, mention, post, quote, reply, retweet
from .texts import (
    ADVERTS,
    CANDIDATES,
    DENIAL,
    DOUBTS,
    FLOURISHES,
    HOAX,
    OLD_POSTS,
    RETELLINGS,
    RUMOUR,
    SLOGANS,
    SUBJECTS,
    Subject,
)

TOPICS = tuple(subject.topic for subject in SUBJECTS)
_RETWEET_SHARE = {"desk": 0.05, "resident": 0.55, "campaigner": 0.5, "rumourer": 0.2, "bot": 0.4}
_IN_VIEW = 40
"""A retweet picks among this many of its subject's newest posts."""


def sample_lines(posts: int = 4000, seed: int = 7) -> Iterator[bytes]:
    """The sample as JSON lines. The same arguments always give the same lines."""
    random = Random(seed)
    actors = make_actors(random)
    statuses = list(_planted(random, actors))
    statuses += _everyday(random, actors, posts - len(statuses))
    for status in sorted(statuses, key=lambda each: each.id_str):
        if status.retweeted_status:
            status.retweeted_status.retweet_count += random.randint(1, 4)  # the stream shows only some
        yield msgspec.json.encode(status) + b"\n"


def sample_labels() -> Iterator[tuple[str, str]]:
    """A post id and its true label for each small rumour and each desk's report. No planted event is here."""
    posts = [msgspec.json.decode(line, type=Status) for line in sample_lines()]
    for subject in SUBJECTS:
        verdicts = {line: "trusted" for _, line in subject.reports}
        verdicts.update(dict.fromkeys(subject.rumours, "untrusted"))
        for line, verdict in verdicts.items():
            pattern = re.compile(".+".join(map(re.escape, re.split(r"{\w+}", line))))
            for status in posts:
                if pattern.fullmatch(status.text):
                    yield status.id_str, verdict
                    break


def _everyday(random: Random, actors: Sequence[Actor], posts: int) -> Iterator[Status]:
    """The background to the planted events: news, chatter, small rumours, adverts and retweets."""
    desks = [actor.user for actor in actors if actor.kind == "desk"]
    cumulative_interest = {
        each.topic: list(accumulate(_interest(actor, each) for actor in actors)) for each in SUBJECTS
    }
    subjects = random.choices(SUBJECTS, [subject.weight for subject in SUBJECTS], k=posts)
    originals: dict[str, list[tuple[Status, float]]] = {topic: [] for topic in TOPICS}
    said: set[tuple[str, str]] = set()
    for hour, subject in sorted((_hour(random, each), each) for each in subjects):
        (actor,) = random.choices(actors, cum_weights=cumulative_interest[subject.topic])
        in_view = originals[subject.topic][-_IN_VIEW:]
        line = random.choice(_lines(actor, subject))
        # Accounts that keep repeating the same advert or rumour would be a second group.
        is_repeat = actor.kind != "desk" and (actor.user.id_str, line) in said
        if in_view and (is_repeat or random.random() < _RETWEET_SHARE[actor.kind]):
            ((original, _),) = random.choices(in_view, [appeal for _, appeal in in_view])
            yield retweet(actor, hour, original)
            continue
        said.add((actor.user.id_str, line))
        text = _text(random, line, subject)
        if actor.kind == "resident" and random.random() < 0.25:
            to = random.choice(desks) if random.random() < 0.6 else random.choice(actors).user
            parent = next((each for each, _ in reversed(in_view) if each.user is to), None)
            status = reply(actor, hour, text, parent) if parent else mention(actor, hour, text, to)
        else:
            status = post(actor, hour, text)
        appeal = math.sqrt(actor.user.followers_count + 1) * (4 if actor.kind == "rumourer" else 1)
        originals[subject.topic].append((status, appeal))
        yield status


def _interest(actor: Actor, subject: Subject) -> float:
    return actor.talkativeness if _lines(actor, subject) else 0


def _hour(random: Random, subject: Subject) -> float:
    """A random hour near the subject's peak, and seldom at night."""
    while True:
        hour = random.gauss(subject.peak_hour, subject.spread_hours * random.choice((0.6, 1, 2.5)))
        awake = 0.55 - 0.45 * math.cos((hour - 4) / 24 * math.tau)
        if is_collected(hour) and random.random() < awake:
            return hour


def _lines(actor: Actor, subject: Subject) -> Sequence[str]:
    """What an actor may say. Busy accounts have lines of their own, or they would be found as a group."""
    number = int(actor.user.id_str)
    if actor.kind == "desk":
        return [line for desk, line in subject.reports if desk == actor.user.name]
    if actor.kind == "rumourer":
        rumours = [line for each in SUBJECTS for line in each.rumours]
        own = rumours[number % len(rumours)]
        return [own] if own in subject.rumours else []
    return [ADVERTS[number % len(ADVERTS)]] if actor.kind == "bot" else subject.chatter


def _text(random: Random, line: str, subject: Subject) -> str:
    return line.format(
        candidate=random.choice(CANDIDATES),
        n=random.randint(12, 70),
        page=random.randint(1000, 9999),
        tag=subject.topic.rpartition(",")[2],
    )


def _planted(random: Random, actors: Sequence[Actor]) -> Iterator[Status]:
    """The invented events that the analyses should find."""
    campaigners = [actor for actor in actors if actor.kind == "campaigner"]
    rumourers = [actor for actor in actors if actor.kind == "rumourer"]
    most_followed, next_most = nlargest(2, rumourers, key=lambda actor: actor.user.followers_count)
    yield from _campaign(random, campaigners)
    yield from _denied_rumour(random, actors, most_followed)
    yield from _old_posts(random, actors)
    yield from _hoax(random, actors, campaigners, next_most)


def _campaign(random: Random, members: Sequence[Actor]) -> Iterator[Status]:
    """Members skip rounds and vary their texts and links. Every other round they retweet one of their own."""
    for turn, (hour, slogan) in enumerate(SLOGANS.items()):
        latest: Status | None = None
        for place, member in enumerate(random.sample(members, len(members) - 2)):
            at = hour + (place + random.random()) / 200
            if latest and turn % 2:
                yield retweet(member, at, latest)
            else:
                link = f"https://ilvery.example/why-{turn + 1}?utm_source={random.randint(10, 99)}"
                latest = post(member, at, f"{random.choice(FLOURISHES)}{slogan} {link}")
                yield latest


def _denied_rumour(random: Random, actors: Sequence[Actor], author: Actor) -> Iterator[Status]:
    """A false alarm. The town hall's denial comes two hours later, and travels less far."""
    hour = 38.2
    crowd = _crowd(random, actors)
    rumour = post(author, hour, RUMOUR)
    retold = [post(next(crowd), _soon(random, hour, 0.3), text) for text in RETELLINGS]
    denial = quote(_desk(actors, "Town Hall"), hour + 2, DENIAL, rumour)
    checked = "Not true. Our crew has just walked the dam: no breach, and no flood below it."
    yield from (rumour, *retold, denial, reply(_desk(actors, "Fire Brigade"), hour + 2.2, checked, rumour))
    for text in DOUBTS:
        yield reply(next(crowd), _soon(random, hour, 0.5), text, rumour)
    for _ in range(340):
        yield retweet(next(crowd), _soon(random, hour, 1), rumour)
    for _ in range(120):
        yield retweet(next(crowd), _soon(random, hour + 2, 1.5), denial)


def _hoax(
    random: Random, actors: Sequence[Actor], campaigners: Sequence[Actor], amplifier: Actor
) -> Iterator[Status]:
    """The campaign's small accounts post it first. It takes off when a widely followed account repeats it."""
    hour = 64.5
    crowd = _crowd(random, actors)
    seeds = [
        post(member, hour + place / 200, f"{random.choice(FLOURISHES) if place else ''}{HOAX}")
        for place, member in enumerate(random.sample(campaigners, 9))
    ]
    repeated = post(amplifier, hour + 0.75, f"Pass it on. {HOAX}")
    denial = "That is false. Nobody can vote by text. #VelmoraVotes"
    yield from (*seeds, repeated, reply(_desk(actors, "Town Hall"), hour + 2, denial, repeated))
    for _ in range(15):
        yield retweet(next(crowd), _soon(random, hour + 0.1, 1), random.choice(seeds))
    for _ in range(190):
        yield retweet(next(crowd), _soon(random, hour + 0.75, 1.5), repeated)


def _old_posts(random: Random, actors: Sequence[Actor]) -> Iterator[Status]:
    """Years-old posts, which the stream delivers only inside their retweets and quotes."""
    crowd = _crowd(random, actors)
    for desk, years, hour, text, remark in OLD_POSTS:
        old = post(_desk(actors, desk), -years * 365 * 24, text)
        old.retweet_count = random.randint(20, 60)
        for _ in range(12):
            yield retweet(next(crowd), _soon(random, hour, 2), old)
        yield quote(next(crowd), _soon(random, hour, 2), remark, old)


def _crowd(random: Random, actors: Sequence[Actor]) -> Iterator[Actor]:
    """The residents and bots, in random order."""
    crowd = [actor for actor in actors if actor.kind in ("resident", "bot")]
    return iter(random.sample(crowd, len(crowd)))


def _desk(actors: Sequence[Actor], name: str) -> Actor:
    return next(actor for actor in actors if actor.user.name == name)


def _soon(random: Random, after: float, mean_hours: float) -> float:
    """A random hour some time after another, at which the sample is being collected."""
    while True:
        hour = after + random.expovariate(1 / mean_hours)
        if is_collected(hour):
            return hour
