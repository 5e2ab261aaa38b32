"""The sample as a v1.1 stream would deliver it: in order of time, with counts that rise on retweets."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from random import Random

import msgspec

from .cast import Actor, cast
from .plots import planted
from .script import ADVERTS, CANDIDATES, SUBJECTS, Subject
from .statuses import Status, is_collected, mention, post, reply, retweet

TOPICS = tuple(subject.topic for subject in SUBJECTS)
_RETWEET_SHARE = {"desk": 0.05, "resident": 0.55, "campaigner": 0.5, "rumourer": 0.2, "bot": 0.4}
_IN_VIEW = 40
"""A retweet picks among this many of its subject's newest posts."""


def sample_lines(posts: int = 4000, seed: int = 7) -> Iterator[bytes]:
    """The sample as JSON lines. The same arguments always give the same lines."""
    random = Random(seed)
    actors = cast(random)
    statuses = list(planted(random, actors))
    statuses += _everyday(random, actors, posts - len(statuses))
    for status in sorted(statuses, key=lambda each: each.id_str):
        if status.retweeted_status:
            status.retweeted_status.retweet_count += random.randint(1, 4)  # the stream shows only some
        yield msgspec.json.encode(status) + b"\n"


def sample_labels() -> Iterator[tuple[str, str]]:
    """A post id and its true label for each small rumour and each desk's report. No planted event is here."""
    posts = [msgspec.json.decode(line, type=Status) for line in sample_lines()]
    for subject in SUBJECTS:
        verdicts = {line: "trusted" for _, line in subject.reports} | dict.fromkeys(
            subject.rumours, "untrusted"
        )
        for line, verdict in verdicts.items():
            pattern = re.compile(".+".join(map(re.escape, re.split(r"{\w+}", line))))
            if first := next((each for each in posts if pattern.fullmatch(each.text)), None):
                yield first.id_str, verdict


def _everyday(random: Random, actors: Sequence[Actor], posts: int) -> Iterator[Status]:
    """The background to the planted events: news, chatter, small rumours, adverts and retweets."""
    desks = [actor.user for actor in actors if actor.role == "desk"]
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
        is_repeat = actor.role != "desk" and (actor.user.id_str, line) in said
        if in_view and (is_repeat or random.random() < _RETWEET_SHARE[actor.role]):
            ((original, _),) = random.choices(in_view, [appeal for _, appeal in in_view])
            yield retweet(actor, hour, original)
            continue
        said.add((actor.user.id_str, line))
        text = _text(random, line, subject)
        if actor.role == "resident" and random.random() < 0.25:
            to = random.choice(desks) if random.random() < 0.6 else random.choice(actors).user
            parent = next((each for each, _ in reversed(in_view) if each.user is to), None)
            status = reply(actor, hour, text, parent) if parent else mention(actor, hour, text, to)
        else:
            status = post(actor, hour, text)
        appeal = math.sqrt(actor.user.followers_count + 1) * (4 if actor.role == "rumourer" else 1)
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
    if actor.role == "desk":
        return [line for desk, line in subject.reports if desk == actor.user.name]
    if actor.role == "rumourer":
        rumours = [line for each in SUBJECTS for line in each.rumours]
        own = rumours[number % len(rumours)]
        return [own] if own in subject.rumours else []
    return [ADVERTS[number % len(ADVERTS)]] if actor.role == "bot" else subject.chatter


def _text(random: Random, line: str, subject: Subject) -> str:
    return line.format(
        candidate=random.choice(CANDIDATES),
        n=random.randint(12, 70),
        page=random.randint(1000, 9999),
        tag=subject.topic.rpartition(",")[2],
    )
