import json
import re
import shlex
from collections import Counter
from pathlib import Path
from random import Random

import pytest

from credstream.core.fields import DAY, HOUR, to_millis
from credstream.daemon.cli import main
from credstream.daemon.demo.sample import sample_labels, sample_lines
from credstream.daemon.demo.statuses import OUTAGE_HOUR, START, make_actors
from credstream.daemon.demo.texts import DENIAL, HOAX, RUMOUR, SUBJECTS
from credstream.queries.filters import Filter
from credstream.queries.groups.rows import group_page
from credstream.queries.stories.explanation import explain_story
from credstream.queries.stories.ranking import rank_stories
from credstream.sources.formats import v1
from credstream.store.opening import open_store
from tests.made_up import small_corpus
from tests.support import commands
from tests.support.pipeline import ask

pytestmark = pytest.mark.slow


def test_the_sample_is_always_the_same_and_names_nobody_real():
    lines = list(sample_lines())
    assert lines == list(sample_lines())
    for post in map(json.loads, lines):
        assert re.fullmatch(r"[a-z]+-[a-z]+", post["user"]["screen_name"])
        assert all(host.endswith(".example") for host in re.findall(r"https://([^/\s]+)", post["text"]))


def test_the_sample_has_links_clients_and_replies_to_its_own_posts():
    posts = {post.id: post for post in (v1.read(line).post for line in sample_lines())}
    assert all(post.client for post in posts.values())
    assert all(
        bool(post.links) == ("https://" in post.text) for post in posts.values() if not post.retweet_of
    )
    replies = [post for post in posts.values() if post.reply_to_post]
    assert replies
    assert all(posts[reply.reply_to_post].author_id == reply.reply_to for reply in replies)


def test_the_stream_is_in_order_and_old_posts_come_only_embedded():
    parsed_posts, start = [v1.read(line) for line in sample_lines()], to_millis(START)
    times = [each.post.created_at for each in parsed_posts]
    assert times == sorted(times)
    assert {(at - start) // HOUR for at in times} <= set(range(72)) - {OUTAGE_HOUR}
    for field in "retweeted_status", "quoted_status":
        inner = [
            json.dumps(post[field]).encode() for post in map(json.loads, sample_lines()) if field in post
        ]
        posts = (v1.read(each).post for each in inner)
        assert len({post.id for post in posts if post.created_at < start - 365 * DAY}) == 3


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The folder in which the demo ran, and what it printed."""
    folder = tmp_path_factory.mktemp("demo")
    return folder, commands.run("demo", cwd=folder).stdout


def test_the_labels_trust_the_desks_and_no_rumour():
    posts = {post["id_str"]: post for post in map(json.loads, sample_lines())}
    desks = {desk for subject in SUBJECTS for desk, _ in subject.reports}
    labels = dict(sample_labels())
    assert all((posts[each]["user"]["name"] in desks) == (labels[each] == "trusted") for each in labels)
    assert min(Counter(labels.values())[each] for each in ("trusted", "untrusted")) >= 10


def test_the_campaign_is_the_only_group_and_starts_the_rising_story(demo):
    folder, shown = demo
    with open_store(str(folder / "credstream-demo.db")) as store:
        rising = ask(store, rank_stories, Filter(), by="rise").stories[0]
        [group] = ask(store, group_page, Filter()).groups
        story = ask(store, explain_story, ask(store, rank_stories, Filter()).stories[0].story_id, Filter())
    campaign = {actor.user.id_str for actor in make_actors(Random(7)) if actor.kind == "campaigner"}
    assert set(group.account_ids) == campaign
    rumour, denial, *_ = story.top_posts
    assert (story.text, rumour.text, denial.text, denial.handle) == (RUMOUR, RUMOUR, DENIAL, "town-hall")
    assert group.group_id in shown
    assert rising.text.endswith(HOAX)
    assert (list(rising.group_ids), rising.denials) == ([group.group_id], 1)
    assert rising.first_account_id in campaign
    assert rising.story_id in shown


def test_the_demo_keeps_to_its_own_store_and_its_hints_work(demo, command, monkeypatch):
    folder, shown = demo
    monkeypatch.chdir(folder)
    assert "4,000 read = 4,000 stored" in shown
    assert not Path("credstream.db").exists()
    ranked = command("top", "--store", "credstream-demo.db").stdout
    assert all(f"{topic} on X" in ranked for topic in ("storm", "election", "comet"))
    account, group, stories, _serve = re.findall(r"^  credstream (.*)", shown, re.MULTILINE)
    explained = command(*shlex.split(account)).stdout
    assert "Rank 1 of" in explained and HOAX in explained
    assert "12 accounts that act together" in command(*shlex.split(group)).stdout
    assert "the Pellin dam has burst" in command(*shlex.split(stories)).stdout


def test_the_findings_do_not_depend_on_how_the_sample_was_batched(demo):
    """Here an earlier replay has stored and analysed the first half on its own."""
    Path("half.jsonl").write_bytes(b"".join(list(sample_lines())[:2000]))
    topics = [f"--topic={subject.topic}" for subject in SUBJECTS]
    commands.run("replay", "half.jsonl", *topics, "--store", "credstream-demo.db")
    ledger, _, findings = commands.run("demo").stdout.partition("\n")
    assert "2,000 stored + 2,000 duplicate" in ledger
    assert findings == demo[1].partition("\n")[2]


def test_the_reading_commands_examples_find_something_in_the_demo(demo, command):
    for name in "stories", "top", "groups", "links", "explain":
        for example in main.commands[name].examples:
            done = command(*shlex.split(example), "--store", demo[0] / "credstream-demo.db")
            assert done.stdout and not done.stderr, example


def test_the_demo_refuses_a_store_with_other_posts(command, rows):
    with open_store("real.db", create=True) as store:
        small_corpus.fill(store)
    before = rows("export", "posts", "--store", "real.db")
    assert "would mix made-up posts" in command("demo", "--store", "real.db", status=1).stderr
    assert rows("export", "posts", "--store", "real.db") == before
