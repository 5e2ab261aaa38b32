"""A made-up corpus in which each author mostly mentions either verified or unverified accounts."""

import random

from credstream.core.corpus import Corpus
from credstream.core.post import Content, Mention
from credstream.core.records import Account, Badge, ProfileCounts, StoredPost

MINUTE = 60_000


def post(number, author="author", to=None, *, seen=None, followers=10, retweet_of=None, **content):
    """A post written at minute `number`, and first seen at minute `seen`."""
    audience = ProfileCounts((number if seen is None else seen) * MINUTE, followers, 20, 100 + number, False)
    content = {"text": "made up", "mentions": (Mention(None, to),) if to else ()} | content
    return StoredPost(
        str(number), author, number * MINUTE, Content(**content), retweet_of=retweet_of, audience=audience
    )


def conversations(posts=1500, seed=0):
    chance = random.Random(seed)
    accounts = {f"a{n}": Account(f"a{n}") for n in range(60)}
    accounts |= {f"t{n}": Account(f"t{n}", badge=Badge(n * 10 * MINUTE, n % 2 == 1)) for n in range(20)}
    made = []
    for number in range(posts):
        author = chance.randrange(60)
        kind = (author + (chance.random() < 0.2)) % 2
        to = f"t{2 * chance.randrange(11) + kind}" if chance.random() < 0.9 else None
        seen = number + 200 if chance.random() < 0.05 else None
        hashtags = chance.choice([(), ("rain",), ("rain", "<b>sun")])
        made.append(
            post(number, f"a{author}", to, seen=seen, followers=chance.randrange(999), hashtags=hashtags)
        )
    return Corpus(accounts, {each.id: each for each in made}, {})
