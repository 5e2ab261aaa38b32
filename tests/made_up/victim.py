"""A made-up account whose post spreads in every way that credstream knows, so that it is in every result."""

import csv
import io

from credstream.sources.archives import read_bytes
from credstream.store.opening import open_store
from tests.made_up.tweets import as_lines, retweet, tweet, user
from tests.support.pipeline import Pipeline

ID, HANDLE, POST_ID = "555000111", "zqvictim", "9000001"
TEXT = "zqsecret the dam has burst and the whole town is flooding #zqtag"
WORDS = ("zqsecret", "zqtag", "zqlink")
"""What only the post says."""
NAMES = (ID, HANDLE, "zqname", "zqbio")
"""What only the account's id and profile say. No other post's text has any of these."""
CREW = range(2000, 2004)
AUTHOR = user(ID) | {"screen_name": HANDLE, "name": "Zqname", "description": "zqbio"}
MENTION = {"user_mentions": [{"id_str": ID, "screen_name": HANDLE}]}
DAY = 86_400


def records():
    """The post, others that the account wrote, and a crew that retweets, answers, quotes and mentions it."""
    link = {"url": "https://t.co/x", "expanded_url": "https://zqlink.example/page"}
    originals = [tweet(POST_ID, AUTHOR, TEXT, second=0, entities={"urls": [link]})]
    originals += [tweet(9000001 + n, AUTHOR, f"Notice {n}", second=2 * n * DAY) for n in range(1, 6)]
    found = list(originals)
    for turn, original in enumerate(originals):
        for member in CREW:
            at = 2 * turn * DAY + 60 + member % 10
            found.append(retweet(f"1{turn}{member}", user(member), original, second=at, entities=MENTION))
    answering = {"in_reply_to_status_id_str": POST_ID, "in_reply_to_user_id_str": ID, "entities": MENTION}
    found.append(tweet(301, user(3001), "Is that so?", **answering))
    found.append(tweet(302, user(3002), "Look at this", quoted_status=originals[0]))
    found.append(tweet(303, user(3003), "Greetings", entities=MENTION))
    found += [tweet(5000 + n, user(4000 + n % 40), f"Idle {n}", second=n * 4000) for n in range(240)]
    return found


def fill(folder):
    """Stores the records, and a table that has the post as `RT @name:` rows. Returns the store's path."""
    table = io.StringIO()
    rows = [(7001 + n, f"2020-01-01 00:1{n}:00", f"tern{n}", f"RT @{HANDLE}: {TEXT}") for n in range(3)]
    rows += [(7101 + n, f"2020-01-01 00:2{n}:00", f"tern{n}", "RT @pilot: Fog at the bar") for n in range(3)]
    csv.writer(table).writerows([("id", "created_at", "username", "text"), *rows])
    location = str(folder / "victim.db")
    with open_store(location, create=True) as store:
        pipeline = Pipeline(store)
        for name, data in ("archive.jsonl", as_lines(records())), ("copies.csv", table.getvalue().encode()):
            for entry in read_bytes(data, name):
                pipeline.publisher.publish(entry)
        pipeline.feed().settle()
    return location
