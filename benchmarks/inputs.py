"""The real v1.1 archives, and larger inputs made from them."""

import bz2
import random
import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

import msgspec
import zstandard

ROOT = Path(__file__).resolve().parents[1]
TWEETS = ROOT.parent / "shared" / "data" / "tweets"
CACHE = ROOT / "build" / "inputs"
STOCKNET, STREAMGRAB = TWEETS / "stocknet.jsonl.zst", TWEETS / "streamgrab"

_POST_ID_STEP, _ACCOUNT_ID_STEP = 3 * 10**17, 10**10
_COPY_STEP, _SAMPLE_STEP = timedelta(days=100), timedelta(days=2)
_LINK = re.compile(r"(?<=://t\.co/)\w+")


def real_archives() -> list[Path]:
    if not STOCKNET.exists():
        raise SystemExit(f"The benchmarks need the archives in {TWEETS}.")
    return sorted(TWEETS.rglob("*.jsonl.zst"))


def lines(paths: Iterable[Path]) -> Iterator[str]:
    for path in paths:
        with zstandard.open(path, "rt", encoding="utf-8", newline="\n") as file:
            yield from filter(str.strip, file)


def enlarged(times: int) -> list[Path]:
    """The real archives, then copies with new ids and text, so that nothing is a repeat.

    Each copy is 100 days later, or every busy account and its twins would act together as a group.
    """
    return [*real_archives(), *(_copy(number) for number in range(1, times))]


def churning() -> list[Path]:
    """Twelve copies of four minutes of the 1 % sample: many languages, and half of it retweets.

    Its own delete notices name posts from before those minutes, so one in twenty of its posts is deleted too.
    """
    path = CACHE / "churning.jsonl.zst"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        sample = b"".join(bz2.decompress(each.read_bytes()) for each in sorted(STREAMGRAB.iterdir()))
        rng, posted = random.Random(0), []
        with zstandard.open(unfinished := path.with_suffix(".part"), "wb") as file:
            for number in range(12):
                for record in msgspec.json.Decoder().decode_lines(sample):
                    records = [record]
                    if "user" in record:
                        _refreshed(record, number, _SAMPLE_STEP)
                        posted.append({"id_str": record["id_str"], "user_id_str": record["user"]["id_str"]})
                        records += [{"delete": {"status": rng.choice(posted)}}] * (rng.random() < 0.05)
                    file.write(msgspec.json.Encoder().encode_lines(records))
        unfinished.rename(path)
    return [path]


def _copy(number: int) -> Path:
    path = CACHE / f"copy-{number:02}.jsonl.zst"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with zstandard.open(unfinished := path.with_suffix(".part"), "wb") as file:
            for line in lines(real_archives()):
                file.write(
                    msgspec.json.encode(_refreshed(msgspec.json.decode(line), number, _COPY_STEP)) + b"\n"
                )
        unfinished.rename(path)
    return path


def _refreshed(tweet: dict, number: int, later: timedelta) -> dict:
    moved = datetime.strptime(tweet["created_at"], "%a %b %d %H:%M:%S %z %Y") + number * later
    tweet["created_at"] = f"{moved:%a %b %d %H:%M:%S %z %Y}"
    _shift(tweet, number * _POST_ID_STEP)
    for account in tweet["user"], *tweet["entities"]["user_mentions"]:
        _shift(account, number * _ACCOUNT_ID_STEP)
        account["screen_name"] = f"{account['screen_name']}_{number}"
    # Seeded by the id, so that every sighting of a post has the same text.
    word = "".join(random.Random(tweet["id"]).choices("abcdefghijklmnopqrstuvwxyz", k=8))
    tweet["text"] = f"{_LINK.sub(word, tweet['text'])} {word}"
    if whole := tweet.get("extended_tweet"):
        whole["full_text"] = f"{_LINK.sub(word, whole['full_text'])} {word}"
    for key in "retweeted_status", "quoted_status":
        if tweet.get(key):
            _refreshed(tweet[key], number, later)
    return tweet


def _shift(record: dict, by: int) -> None:
    if record.get("id_str"):
        record["id"] = int(record["id_str"]) + by
        record["id_str"] = str(record["id"])
