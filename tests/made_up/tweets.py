"""Made-up records in the format of X's API v1.1, singly or as a random stream."""

import json
import random
from datetime import UTC, datetime, timedelta

START = datetime(2020, 1, 1, tzinfo=UTC)
TOPICS = {"tea": ["tea", "earl grey"], "stocks": ["$acme", "#markets"], "rain": ["rain"]}
TOPIC_SPECS = [f"{name}={','.join(terms)}" for name, terms in TOPICS.items()]
TOPIC_OPTIONS = [part for spec in TOPIC_SPECS for part in ("--topic", spec)]
WORDS = [
    "Tea",
    "earl grey",
    "$ACME",
    "#markets",
    "rain",
    "steam",
    "brain",
    "$acmes",
    "today",
    "&amp;",
    "news",
]


def user(number, followers=100, friends=50, verified=False):
    return {
        "id_str": str(number),
        "screen_name": f"made_up_{number}",
        "followers_count": followers,
        "friends_count": friends,
        "statuses_count": 1000,
        "favourites_count": 200,
        "listed_count": 3,
        "verified": verified,
        "created_at": _date(-10_000_000),
    }


def tweet(number, author=None, text="tea today", *, second=None, retweets=0, mentions=(), **more):
    """A post with the id `number`, written `number` seconds after `START` unless `second` is given."""
    return {
        "id_str": str(number),
        "created_at": _date(number if second is None else second),
        "text": text,
        "lang": "en",
        "user": author or user(1),
        "retweet_count": retweets,
        "entities": {"user_mentions": [{"id_str": str(n), "screen_name": f"made_up_{n}"} for n in mentions]},
        **more,
    }


def retweet(number, author, original, **more):
    text = f"RT @{original['user']['screen_name']}: {original['text']}"
    return tweet(
        number, author, text, mentions=[original["user"]["id_str"]], retweeted_status=original, **more
    )


def delete(number, author_number=1):
    """The notice that post `number` was deleted."""
    return {"delete": {"status": {"id_str": str(number), "user_id_str": str(author_number)}}}


def stream(seed, size=120, accounts=15, deletes=True):
    """Posts, retweets and quotes with changing profiles and counts: shuffled, with repeats."""
    rng = random.Random(seed)

    def profile(number):
        followers = rng.choice([0, -1, *[int(10 ** rng.uniform(0, 7))] * 12])
        return user(number, followers, rng.choice([0, *[rng.randint(1, 5000)] * 12]), number % 4 == 0)

    def seen_again(original):
        author = profile(int(original["user"]["id_str"]))
        return original | {"user": author, "retweet_count": rng.randint(0, 500)}

    originals, records = [], []
    for number in range(1000, 1000 + size):
        author, text = profile(rng.randint(1, accounts)), " ".join(rng.sample(WORDS, 3))
        second, kind = number // 3, rng.random()
        if originals and kind < 0.3:
            records.append(retweet(number, author, seen_again(rng.choice(originals)), second=second))
        elif originals and kind < 0.4:
            quoted = seen_again(rng.choice(originals))
            records.append(tweet(number, author, text, second=second, quoted_status=quoted))
        else:
            mentions = rng.sample(range(1, accounts + 1), rng.randint(0, 2))
            originals.append(tweet(number, author, text, second=second, mentions=mentions))
            records += originals[-1:] * rng.choice([0, 1, 1, 1])
    if deletes:
        doomed = rng.sample([*records, *originals], size // 10)
        records += [delete(each["id_str"], each["user"]["id_str"]) for each in doomed]
    records += rng.choices(records, k=size // 4)
    rng.shuffle(records)
    return records


def as_lines(records):
    return b"".join(json.dumps(record).encode() + b"\n" for record in records)


def write(path, records):
    """Saves the records as JSON lines, and returns the path."""
    path.write_bytes(as_lines(records))
    return path


def _date(second):
    return (START + timedelta(seconds=second)).strftime("%a %b %d %H:%M:%S +0000 %Y")
