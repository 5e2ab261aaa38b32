"""A made-up archive to train on, whose accounts span all five credibility classes."""

import json
import random
from datetime import UTC, datetime

from tests.support.commands import run

WORDS = ("market", "rally", "rain", "garden", "the", "is", "falling", "don't", "$12.50", "(really)", "zzyzxq")


def write_archive(path, accounts=400, seed=0):
    """Authors with an odd id mention verified accounts, and the others do not."""
    chance = random.Random(seed)
    users = [_user(number, chance) for number in range(1, accounts + 1)]
    with path.open("w") as file:
        for number in range(3 * accounts):
            user = users[number if number < accounts else chance.randrange(accounts)]
            mentioned = users[chance.choice((9, 19) if user["id"] % 2 else (0, 1))]
            words = " ".join(chance.choices(WORDS, k=chance.randrange(1, 12)))
            created_at = datetime.fromtimestamp(1_600_000_000 + 60 * number, UTC)
            post = {
                "id_str": str(10_000 + number),
                "created_at": created_at.strftime("%a %b %d %H:%M:%S +0000 %Y"),
                "text": f"@{mentioned['screen_name']} {words} https://example.com/{number}",
                "lang": "en",
                "retweet_count": 0,
                "user": user,
                "entities": {"user_mentions": [{key: mentioned[key] for key in ("id_str", "screen_name")}]},
            }
            print(json.dumps(post), file=file)
    return path


def replayed(folder, accounts):
    """The path of a new store that holds such an archive."""
    run("replay", write_archive(folder / "posts.jsonl", accounts), "--store", folder / "store.db")
    return folder / "store.db"


def _user(number, chance):
    followers = int(10 ** chance.uniform(1, 6))
    return {
        "id": number,
        "id_str": str(number),
        "screen_name": f"madeup{number}",
        "followers_count": followers,
        "friends_count": chance.randrange(200, 300),
        "statuses_count": chance.randrange(1, 9999),
        "favourites_count": chance.randrange(999),
        "listed_count": followers // 100,
        "verified": number % 10 == 0,
    }
