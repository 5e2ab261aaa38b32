"""A script for the release of store format 2, which fills two stores with made-up data.

The first is at rest. The second is a copy of it in which every kind of work was left half done. The script
prints what that release says of the first, and of the second once it has finished that work in a third.
Its imports, also those from `tests`, are that release's own.
"""

import json
import sys
from pathlib import Path

from click.testing import CliRunner

from credstream.consumers.maintenance.relabelling import change_topics
from credstream.core.events import AccountRemoval, Gap
from credstream.core.source_state import Check, SourceState
from credstream.core.topics import parse_topic
from credstream.daemon.cli import main
from credstream.sources.archives import read_bytes
from credstream.store.live_sources import save_state
from credstream.store.opening import open_store
from tests.made_up import factchecks, labels, stories, tweets
from tests.made_up.tweets import delete, retweet, tweet, user
from tests.support.pipeline import Pipeline

AT_REST, BEHIND, ENCODER, TODAY = sys.argv[1:]
PURGED = tweet(7001, user(555000111) | {"screen_name": "zqpurged"}, "zqgone is what they say")
DELETED = tweet(7002, user(702), "zqdeleted came to nothing")
LATE = tweet(7003, user(703), "zqlate was taken back", mentions=[704])
OTHERS = [
    retweet(7011, user(711), PURGED),
    tweet(7012, user(712), "Greetings", mentions=[555000111, 702]),
    tweet(7013, user(713), "The ferry is late again"),
    tweet(7014, user(714), "zqsuspended until further notice"),
    tweet(7015, user(715), "zqunedited words"),
]
COPIES = """id,created_at,username,text
8001,2020-01-02 00:00:01,tern,RT @pilot: Fog at the bar
8002,2020-01-02 00:00:02,gull,RT @Pilot: Fog at the bar
8003,2020-01-02 00:00:03,tern,RT @made_up_713: The ferry is late again
8004,2020-01-02 00:00:04,gull,RT @made_up_703: zqlate was taken back
"""
# Only its text says what this one repeats, so that release did not know it for a copy.
UNLINKED = {"post_id": "8005", "account_id": "805", "created_at": "2020-01-02T00:00:05Z", "is_retweet": True}
UNLINKED["text"] = f"RT @made_up_702: {DELETED['text']}"


def command(*arguments, store=AT_REST):
    done = CliRunner().invoke(main, [*map(str, arguments), "--store", store], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def copy(source, target):
    assert CliRunner().invoke(main, ["copy", source, target], catch_exceptions=False).exit_code == 0


def saved(name, text):
    Path(name).write_text(text)
    return name


def results(store):
    found = {"status": json.loads(command("status", "--json", store=store))}
    for what in "accounts", "posts":
        found[what] = list(map(json.loads, command("export", what, store=store).splitlines()))
    return found | {"rejects": command("rejects", "--raw", store=store)}


def publish(pipeline, name, data):
    for entry in read_bytes(data, name):
        pipeline.publisher.publish(entry)


records = [*tweets.stream(6, 150), *labels.POSTS, PURGED, DELETED, LATE, *OTHERS, UNLINKED]
archive = tweets.write(Path("archive.jsonl"), records)
archive.write_bytes(archive.read_bytes() + b'{"id_str": "5004", "cut sho\n{"text": "RT @made_up_713: The f')
command("replay", archive, saved("copies.csv", COPIES), "--alpha", 2)
with open_store(AT_REST) as store:
    gap = Gap("made-up", "x", 1000, 2000, "the stream was down")
    Pipeline(store).feed(*stories.BRIDGE_POSTS, gap).settle()
    checks = {"posts": Check(5, 6, "job")}
    save_state(store, lambda: SourceState("x", 1000, 930, TODAY, heard_at=2000, checks=checks))
    save_state(store, lambda: SourceState("bluesky", seq=77, seq_url="ws://127.0.0.1:9/"))
command("import", "labels", tweets.write(Path("labels.jsonl"), labels.LABELS))
command("label", "7013", "trusted", "--note", "A made-up note")
command("label", "7003", "untrusted", "--note", "zqnote")
command("label", "@made_up_712", "bot", "--note", "Another")
command("import", "ratings", saved("ratings.csv", "domain,score\nexample.org,0.25\n"))
listed = factchecks.write_table(Path("checks.csv"), factchecks.BRIDGE_CHECK)
command("import", "factchecks", listed, "--encoder", ENCODER)
command("purge", "--post", "7002", "--account", "555000111")
command("rescore")

copy(AT_REST, BEHIND)
with open_store(BEHIND) as store:
    edit = tweet(7016, user(715), "Other words", edit_history={"edit_tweet_ids": ["7015", "7016"]})
    later = [tweet(9000 + n, user(1 + n)) for n in range(5)]
    Pipeline(store).store_only(*later, edit, delete(7003, 703), AccountRemoval("714"))
    change_topics(store, {"tea": parse_topic("tea=tea")})
copy(BEHIND, "finished.db")
with open_store("finished.db") as store:
    Pipeline(store).settle()
print(json.dumps({"at_rest": results(AT_REST), "finished": results("finished.db")}))
