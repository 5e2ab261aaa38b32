"""Made-up campaigns to plant among real posts, and made-up audiences that are no campaign."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from credstream.core.fields import DAY, HOUR
from credstream.core.post import UNKNOWN_POST, Content, Mention
from credstream.core.records import StoredPost

_START = 1_700_000_000_000
_PLAIN_KINDS = ("retweet", "reply", "link", "text", "unnamed retweet")
KINDS = (*_PLAIN_KINDS, "slogan", "hashtag", "one account", "ring", "mixed")
"""In a `ring`, the members retweet one another. A `mixed` campaign does another plain kind in each round."""
_QUICK_ONLY = ("slogan", "hashtag", "one account")
"""Done over hours, these are what a trend or an account's followers look like."""
_TAILS = [
    "wow",
    "must read",
    "please share",
    "#truth",
    "#wakeup",
    "so true!!",
    "unbelievable",
    "👇",
    "look here",
]


@dataclass(frozen=True)
class Shapes:
    """The values from which a campaign's size, length and pace are drawn."""

    members: Sequence[int]
    rounds: Sequence[int]
    turnout: Sequence[float]
    quick_seconds: Sequence[int]
    slow_seconds: Sequence[int]
    other_posts: Sequence[int]


TUNING = (
    Shapes((5, 12, 30), (6, 8, 12), (0.7, 0.8), (30, 120), (10_800, 21_600), (5, 15)),
    Shapes((4, 8, 20, 50), (7, 10, 15), (0.65, 0.75, 0.9), (10, 60, 300), (7200, 28_800), (3, 10, 25)),
    Shapes((3, 6, 15, 25, 60), (7, 9, 14), (0.6, 0.72, 0.85), (20, 90, 240), (14_400, 36_000), (4, 12, 30)),
)
"""The method and its thresholds were chosen on these, and not on the kinds `ring` and `mixed`."""
HELD_OUT = Shapes(
    (4, 9, 18, 35, 70), (6, 9, 16), (0.6, 0.75, 0.95), (8, 45, 180), (5400, 25_200), (2, 11, 40)
)


@dataclass(frozen=True)
class Campaign:
    kind: str
    pace: str
    members: list[str]
    posts: list[StoredPost]


def plant(stream: Sequence[StoredPost], shapes: Shapes, seed: int, kinds: Sequence[str]) -> list[Campaign]:
    """Makes a quick and a slow campaign of each kind. `stream` must be in order of time."""
    planter = _Planter(stream, random.Random(seed))
    campaigns = [planter.campaign(kind, "quick", shapes) for kind in kinds]
    return campaigns + [planter.campaign(kind, "slow", shapes) for kind in kinds if kind not in _QUICK_ONLY]


AUDIENCES = {
    "retweets": "each follower retweets after some minutes or hours",
    "devoted": "each has a chance of its own, from 5 % up",
    "notified": "a third come within a minute or two",
    "sittings": "each catches up at two times of day",
    "many outlets": "each follows five outlets",
    "unnamed retweets": "the retweets name no original",
    "links": "they post the headline and its link",
    "replies": "they answer",
    # The method was not tuned on the rest.
    "threads": "posts come in fours, and a follower sees all four at one visit",
    "mornings": "nobody reads at night, and all catch up within two hours",
    "minutes": "times have no seconds",
    "no source": "the retweets name no original, and neither it nor a link is in the data",
}


def audience(habit: str, chance: float, seed: int, outlets: int = 20) -> list[StoredPost]:
    """Ten days of outlets, whose followers each pass on a post with this chance, knowing of no other."""
    rng, posts = random.Random(seed), []
    ids = map(str, count(1))
    for outlet in range(outlets):
        if habit != "many outlets" or outlet % 5 == 0:
            followers = [f"follower-{outlet}-{number}" for number in range(rng.choice([5, 10, 30, 50, 150]))]
            chances = [rng.uniform(0.05, chance) if habit == "devoted" else chance for _ in followers]
            sittings = [_sittings(rng) for _ in followers]
        for serial in range(rng.choice([8, 20, 60])):
            if habit != "threads" or serial % 4 == 0:
                at = _START + 1000 * rng.randrange(10 * DAY // 1000)
                delays = [rng.lognormvariate(7.5, 1.5) for _ in followers]
            else:
                at += 5000
            text = " ".join("".join(rng.choices("abcdefghijklmnop", k=6)) for _ in range(10))
            links = () if habit == "no source" else (f"https://outlet-{outlet}.example/{serial}",)
            original = StoredPost(next(ids), f"outlet-{outlet}", at, Content(text, links), ("all",), "x")
            if habit != "no source":
                posts.append(original)
            for number, follower in enumerate(followers):
                if rng.random() >= chances[number]:
                    continue
                seen = at + 1000 * int(delays[number])
                if habit == "notified" and number % 3 == 0:
                    seen = at + 1000 * int(rng.lognormvariate(3.7, 0.7))
                elif habit == "sittings":
                    seen = min(each for each in sittings[number] if each > at) + 1000 * rng.randrange(300)
                elif habit == "mornings" and seen % DAY < 8 * HOUR:
                    seen += 8 * HOUR - seen % DAY + 1000 * rng.randrange(7200)
                elif habit == "minutes":
                    seen -= seen % 60_000
                posts.append(_passed_on(original, habit, next(ids), follower, seen))
    return posts


def _passed_on(original: StoredPost, habit: str, post_id: str, follower: str, at: int) -> StoredPost:
    post = StoredPost(post_id, follower, at, original.content, ("all",), "x")
    if habit in ("unnamed retweets", "no source"):
        post.retweet_of = UNKNOWN_POST
    elif habit == "replies":
        post.content = Content(reply_to_post=original.id)
    elif habit != "links":
        post.retweet_of = original.id
        post.content = Content(mentions=(Mention(None, original.author_id),))
    return post


def _sittings(rng: random.Random) -> list[int]:
    """Twice a day, within half an hour of the follower's usual times."""
    usual = _START + rng.randrange(DAY // 2)
    return [usual + number * DAY // 2 + rng.randrange(HOUR) for number in range(22)]


class _Planter:
    def __init__(self, stream: Sequence[StoredPost], rng: random.Random) -> None:
        self._stream, self._rng = stream, rng
        texts = (post.content.text for post in rng.sample(stream, 3000))
        self._words = [word for text in texts for word in text.split() if word.isalpha()]

    def campaign(self, kind: str, pace: str, shapes: Shapes) -> Campaign:
        rng = self._rng
        members = [self._id() for _ in range(rng.choice(shapes.members))]
        turnout, others = rng.choice(shapes.turnout), rng.choice(shapes.other_posts)
        spread = 1000 * rng.choice(shapes.quick_seconds if pace == "quick" else shapes.slow_seconds)
        start = rng.randrange(len(self._stream) * 3 // 4)
        during = self._stream[start : start + len(self._stream) // 4]
        originals = [post for post in during if not post.retweet_of] or during
        posts, patron = [], self._id()
        for target in rng.sample(originals, rng.choice(shapes.rounds)):
            at, message, page = target.created_at + rng.randrange(HOUR), self._sentence(), self._id()
            slogan = " ".join(rng.choices(self._words, k=3))
            act = rng.choice(_PLAIN_KINDS) if kind == "mixed" else kind
            author = rng.choice(members) if kind == "ring" else patron
            if act in ("one account", "ring"):
                posts.append(self._post(author, at))
                promoted = posts[-1].id
            for member in (member for member in members if member != author and rng.random() < turnout):
                post = self._post(member, at + rng.randrange(spread))
                if act == "retweet":
                    post.retweet_of, post.content = target.id, Content()
                elif act in ("one account", "ring"):
                    post.retweet_of, post.content = promoted, Content()
                elif act == "unnamed retweet":
                    post.retweet_of, post.content = UNKNOWN_POST, Content(message)
                elif act == "slogan":
                    post.content = Content(slogan)
                elif act == "hashtag":
                    post.content = Content(f"{self._sentence()} #t{page}", hashtags=(f"t{page}",))
                elif act == "reply":
                    post.content = Content(self._sentence(), reply_to_post=target.id)
                elif act == "link":
                    post.content = Content(self._sentence(), (self._varied_link(page),))
                else:
                    post.content = Content(self._varied_text(message))
                posts.append(post)
        posts += [self._unrelated(member, rng.choice(during)) for member in members for _ in range(others)]
        return Campaign(kind, pace, members, posts)

    def _unrelated(self, member: str, real: StoredPost) -> StoredPost:
        """A post outside the campaign: random words, or a retweet of what real accounts retweet then."""
        post = self._post(member, real.created_at + self._rng.randrange(HOUR))
        if real.retweet_of:
            post.retweet_of, post.content = real.retweet_of, Content()
        return post

    def _varied_text(self, message: str) -> str:
        rng, words = self._rng, message.split()
        place = rng.randrange(len(words))
        words[place : place + 1] = rng.choice([[words[place].upper()], [], [rng.choice(self._words)]])
        return " ".join([*rng.choice([[], [f"@made_up_{rng.randrange(999)}"]]), *words, rng.choice(_TAILS)])

    def _varied_link(self, page: str) -> str:
        rng = self._rng
        ending = rng.choice(
            ["", "/", f"?utm_source={self._id()}", f"?fbclid={self._id()}", f"#.{self._id()}"]
        )
        return f"{rng.choice(['http://', 'https://', 'https://www.'])}made-up.example/{page}{ending}"

    def _post(self, member: str, at: int) -> StoredPost:
        return StoredPost(self._id(), member, at - at % 1000, Content(self._sentence()), ("all",), "x")

    def _sentence(self) -> str:
        return " ".join(self._rng.choices(self._words, k=self._rng.randint(10, 20)))

    def _id(self) -> str:
        return str(self._rng.randrange(8 * 10**18, 9 * 10**18))
