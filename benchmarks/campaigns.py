"""Made-up campaigns to plant among real posts, and made-up audiences that are no campaign."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from credstream.core.fields import DAY, HOUR
from credstream.core.post import UNKNOWN_POST, Content, Mention
from credstream.core.records import StoredPost

_START = 1_700_000_000_000
KINDS = ("retweet", "reply", "link", "text", "unnamed retweet", "slogan", "hashtag", "one account")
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
"""The method and its thresholds were chosen on these, with the seeds 1-3, 101-103 and 201-204."""
HELD_OUT = Shapes(
    (3, 7, 14, 28, 55), (7, 10, 13), (0.6, 0.7, 0.85), (15, 75, 200), (10_800, 32_400), (5, 14, 28)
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


AUDIENCES = (
    "retweets",
    "devoted",
    "notified",
    "sittings",
    "many outlets",
    "unnamed retweets",
    "links",
    "replies",
)


def audience(habit: str, chance: float, seed: int, outlets: int = 20) -> list[StoredPost]:
    """Ten days of outlets, whose followers each pass on a post with this chance, knowing of no other.

    The habits differ from plain `retweets` thus. `devoted`: each follower has a chance of its own, from 5 %
    up. `notified`: a third come within a minute or two. `sittings`: each catches up at two times of day.
    `many outlets`: each follows five. The last three pass a post on in another way.
    """
    rng, posts = random.Random(seed), []
    for outlet in range(outlets):
        if habit != "many outlets" or outlet % 5 == 0:
            followers = [f"follower-{outlet}-{number}" for number in range(rng.choice([5, 10, 30, 50, 150]))]
            chances = [rng.uniform(0.05, chance) if habit == "devoted" else chance for _ in followers]
            sittings = [_sittings(rng) for _ in followers]
        for _ in range(rng.choice([8, 20, 60])):
            at = _START + 1000 * rng.randrange(10 * DAY // 1000)
            text = " ".join("".join(rng.choices("abcdefghijklmnop", k=6)) for _ in range(10))
            said = Content(text, (f"https://outlet-{outlet}.example/{len(posts)}",))
            original = StoredPost(str(len(posts)), f"outlet-{outlet}", at, said, ("all",), "x")
            posts.append(original)
            for number, follower in enumerate(followers):
                if rng.random() >= chances[number]:
                    continue
                seconds = rng.lognormvariate(7.5, 1.5)
                if habit == "notified" and number % 3 == 0:
                    seconds = rng.lognormvariate(3.7, 0.7)
                if habit == "sittings":
                    seconds = (min(each for each in sittings[number] if each > at) - at) / 1000
                    seconds += rng.randrange(300)
                post = StoredPost(str(len(posts)), follower, at + 1000 * int(seconds), said, ("all",), "x")
                if habit == "unnamed retweets":
                    post.retweet_of = UNKNOWN_POST
                elif habit == "replies":
                    post.content = Content(reply_to_post=original.id)
                elif habit != "links":
                    post.retweet_of = original.id
                    post.content = Content(mentions=(Mention(None, original.author_id),))
                posts.append(post)
    return posts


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
            if kind == "one account":
                posts.append(self._post(patron, at))
                promoted = posts[-1].id
            for member in (member for member in members if rng.random() < turnout):
                post = self._post(member, at + rng.randrange(spread))
                if kind == "retweet":
                    post.retweet_of, post.content = target.id, Content()
                elif kind == "one account":
                    post.retweet_of, post.content = promoted, Content()
                elif kind == "unnamed retweet":
                    post.retweet_of, post.content = UNKNOWN_POST, Content(message)
                elif kind == "slogan":
                    post.content = Content(slogan)
                elif kind == "hashtag":
                    post.content = Content(f"{self._sentence()} #t{page}", hashtags=(f"t{page}",))
                elif kind == "reply":
                    post.content = Content(self._sentence(), reply_to_post=target.id)
                elif kind == "link":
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
