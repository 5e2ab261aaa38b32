"""Stories' denials, questions and checkworthy, against a plain pass over the exported posts."""

import json
import random
from collections import defaultdict
from statistics import fmean

import pyarrow as pa
import pytest
from msgspec.structs import replace

from credstream.consumers.purging import purge
from credstream.consumers.scoring.scorer import rescore_all
from credstream.core.events import AccountRemoval, Deletion
from credstream.daemon.views.stories import print_stories, print_story
from credstream.queries.filters import CONDITION_FIELDS, Filter
from credstream.queries.stories.explanation import explain_story
from credstream.queries.stories.ranking import rank_stories
from credstream.store.table.rows import ACCOUNT_TABLE, POST_TABLE
from tests.made_up.stories import BRIDGE, COMET, MINUTE, NOISE, START, post, random_texts
from tests.support.markers import sqlite_only
from tests.support.pipeline import Pipeline, ask, export_rows

WINDOW = Filter(since=START + 20 * MINUTE, until=START + 70 * MINUTE)


class ByFirstWord:
    """Made-up models, so that a test decides each score."""

    version = "made-up"

    def __init__(self, **stances):
        self._stances = stances or {"no": "deny", "really": "query"}

    def score_posts(self, inputs):
        return pa.Table.from_pylist(list(map(self._score, inputs.subjects.to_pylist())), POST_TABLE.scores)

    def score_accounts(self, inputs):
        return pa.Table.from_pylist([{"model": self.version}] * len(inputs), ACCOUNT_TABLE.scores)

    def _score(self, post):
        text = post["text"]
        responds = not post["retweet_of"] and (post["reply_to_post"] or post["quote_of"])
        stance = self._stances.get(text.partition(" ")[0], "comment") if responds else None
        worth = 0.9 if "bans" in text else len(text) / 500
        return {"stance": stance, "checkworthy": worth if text else None}


def conversations(count):
    """Claims with replies, quotes and retweets, also of replies. Post 1 is missing."""
    rng, texts = random.Random(0), random_texts(6)
    posts = [post(n, text, minute=n) for n, text in enumerate(texts[1:], 2)]
    for n in range(7, count):
        parent, how = rng.randint(1, min(n - 1, 12)), rng.choice(["reply_to_post", "quote_of", "retweet_of"])
        text = f"{rng.choice(['no proof', 'no idiot', 'really', 'yes fake'])} {n}"
        if how == "retweet_of":
            text = texts[0] if parent == 1 else ""
        posts.append(post(n, text, minute=n, by=rng.randint(1, 25), **{how: str(parent)}))
    rng.shuffle(posts)
    return posts


def check(store, wanted, conditions=()):
    members = defaultdict(list)
    for row in export_rows(store, "posts", wanted):
        members[row.story_id].append(row)
    stories = export_rows(store, "stories", wanted)
    assert sum(story.denials for story in stories) and sum(story.questions for story in stories)
    for name in conditions:
        narrower = wanted.where([f"{name}>={getattr(stories[0], name) or 0}"], [name])
        least = narrower.conditions[0].value
        kept = [row for row in stories if getattr(row, name) is not None and getattr(row, name) >= least]
        assert export_rows(store, "stories", narrower) == kept
    for story in stories[:2]:
        posts = members[story.story_id]
        denying, asking = ({p.post_id for p in posts if p.stance == each} for each in ("deny", "query"))
        denying -= {p.post_id for p in posts if "idiot" in (p.text or "")}
        assert (story.denials, story.questions) == (len(denying), len(asking))
        claims = [p.checkworthy for p in posts if not (p.reply_to_post or p.quote_of)]
        known = [each for each in claims if each is not None]
        assert story.checkworthy == pytest.approx(fmean(known) if known else None, abs=1e-4)
        detail = ask(store, explain_story, story.story_id, wanted, 100)
        assert {each.post_id for each in detail.denying_posts} == denying
        assert {each.post_id for each in detail.asking_posts} == asking


@pytest.mark.slow
def test_the_counts_follow_scoring_rescoring_edits_and_deletions(store, monkeypatch):
    pipeline, posts = Pipeline(store), conversations(100)
    pipeline.feed(*posts[:30]).analyse().score(ByFirstWord).feed(*posts[30:60]).score(ByFirstWord)
    rescore_all(pipeline.feed(*posts[60:]).store, ByFirstWord())
    check(pipeline.analyse().store, WINDOW, ["spread", "rise", "denials", "checkworthy"])

    denials = [row for row in export_rows(store, "posts", Filter()) if row.stance == "deny"]
    edited = next(each for each in posts if each.post.id == denials[0].post_id)
    pipeline.feed(replace(edited, post=replace(edited.post, text="yes fake after all", edit=1)))
    check(pipeline.feed(Deletion(denials[1].post_id)).score(ByFirstWord).analyse().store, Filter())
    purge(store, [AccountRemoval(denials[2].account_id), Deletion("2")])
    rescore_all(store, ByFirstWord(yes="deny", no="query"))
    check(store, Filter())


@sqlite_only
def test_a_claim_that_spreads_is_worth_checking_before_chatter_and_a_feed(store, capsys):
    claim = [post(1, BRIDGE), *(post(n, retweet_of="1") for n in (2, 3, 4))]
    denials = [
        post(5, "really so?", minute=1, reply_to_post="1"),
        post(6, "no proof", minute=2, reply_to_post="5"),
        post(7, "no [bold]way, fake", minute=3, reply_to_post="1"),
    ]
    liked = [post(10, COMET), *(post(n, retweet_of="10") for n in range(11, 50))]
    feed = [post(n, "Council bans umbrellas near Lantern Market", minute=n, by=50) for n in range(50, 60)]
    pipeline = Pipeline(store).feed(*NOISE, *claim, *denials, *liked, *feed).analyse()
    assert ask(store, rank_stories, Filter(), by="checkworthy").stories == []

    ranking = ask(pipeline.score(ByFirstWord).store, rank_stories, Filter(), by="checkworthy")
    assert [row.first_post_id for row in ranking.stories] == ["1", "10", "50"]
    denied = Filter().where(["denials>0", "questions=1", "checkworthy>0.5"], CONDITION_FIELDS["stories"])
    assert export_rows(store, "stories", denied) == ranking.stories[:1]

    print_stories(ranking, as_json=True)
    assert json.loads(capsys.readouterr().out.splitlines()[0])["denials"] == 2
    print_stories(ranking)
    assert "0.90" in capsys.readouterr().out
    print_story(story := ask(store, explain_story, ranking.stories[0].story_id, Filter()))
    assert [each.post_id for each in story.denying_posts] == ["7", "6"]
    assert "no [bold]way" in capsys.readouterr().out.partition("corrections")[2]
