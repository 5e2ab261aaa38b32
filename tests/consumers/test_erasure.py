"""After each kind of deletion, nothing that a made-up post said is in the store, or in any result."""

import json
from itertools import permutations

import pytest
from msgspec import inspect, structs

from credstream.consumers.maintenance.relabelling import change_topics
from credstream.consumers.purging import finish_maintenance, purge
from credstream.consumers.scoring.bundles import StoreModels
from credstream.core.events import AccountRemoval, Deletion
from credstream.core.fields import DAY, now
from credstream.core.items import Damaged, Entry, ParsedPost
from credstream.core.post import UNKNOWN_POST, Content, Mention, OwnColumn, Post, Profile, handle_id
from credstream.core.stories.ids import story_id
from credstream.core.topics import parse_topic
from credstream.daemon.jobs.labelling import import_labels
from credstream.daemon.jobs.rescoring import rescore
from credstream.queries.annotations import Change, annotate, undo_annotations
from credstream.runtime.settings import Settings
from credstream.sources.archives import read_bytes
from credstream.store.annotations import read_annotations
from credstream.store.opening import open_store
from credstream.store.table.rows import key_of
from tests.made_up import labels, victim
from tests.made_up.campaigns import campaign
from tests.made_up.tweets import delete, stream, tweet, user
from tests.support import results
from tests.support.notices import Notifier, Webhook
from tests.support.pipeline import GroupPipeline, Pipeline
from tests.support.raw_store import everything_at

MARK = "zanzibar"
POST_ID, AUTHOR_ID = "900001", "800001"
WRITTEN_AT = now() - 40 * DAY
NOT_CONTENT = {
    *("id", "author_id", "created_at", "network", "profile", "lang", "client", "later_ids", "edit"),
    *("retweet_of", "retweet_count", "like_count", "reply_count", "quote_count", "promoted"),
}
OWN = {"address": f"https://{MARK}.example/1", "own_columns": (OwnColumn("translation", MARK),)}
"""These are not the author's words, and go with the post all the same."""


def marked(kind):
    """A value of any type, with the mark in each of its strings."""
    match kind:
        case inspect.StrType():
            return f"https://{MARK}.example/{MARK}"
        case inspect.UnionType():
            return marked(kind.types[0])
        case inspect.VarTupleType():
            return (marked(kind.item_type),)
        case inspect.StructType():
            return kind.cls(**{field.name: marked(field.type) for field in kind.fields})
        case inspect.IntType():
            return 7
        case inspect.BoolType():
            return False


def parsed_posts():
    content = structs.asdict(marked(inspect.type_info(Content))) | {"text": f"tea in {MARK}"}
    profile = structs.replace(marked(inspect.type_info(Profile)), as_of=WRITTEN_AT)
    for name, value in structs.asdict(profile).items():
        setattr(profile, name, value.replace(MARK, "timbuktu") if isinstance(value, str) else value)
    post = Post(POST_ID, AUTHOR_ID, WRITTEN_AT, profile=profile, **content, **OWN)
    as_retweet = content | {"mentions": (Mention(None, AUTHOR_ID),), "retweet_of": POST_ID}
    retweets = [Post(f"90000{n}", f"80000{n}", now() - DAY, **as_retweet) for n in (2, 3)]
    retweets[1].own_columns = OWN["own_columns"]
    return ParsedPost(post), ParsedPost(retweets[0], (post,)), ParsedPost(retweets[1])


def notice(item):
    return lambda pipeline: pipeline.feed(item).settle()


def drop_the_topic(pipeline):
    change_topics(pipeline.store, {"tea": parse_topic("tea=rain")})
    finish_maintenance(pipeline.store, pipeline.maintenance)


DELETIONS = {
    "notice": notice(Deletion(POST_ID)),
    "out of sight": notice(Deletion(POST_ID, may_return=True)),
    "account notice": notice(AccountRemoval(AUTHOR_ID, until=now())),
    "purge post": lambda pipeline: purge(pipeline.store, [Deletion(POST_ID)]),
    "purge account": lambda pipeline: purge(pipeline.store, [AccountRemoval(AUTHOR_ID)]),
    "purge before": lambda pipeline: purge(pipeline.store, before=WRITTEN_AT + 1),
    "retention": lambda pipeline: Pipeline(pipeline.store, retention_days=30).feed().settle(),
    "topic change": drop_the_topic,
}


def test_every_field_of_a_post_is_content_or_known_not_to_be():
    assert set(Post.__struct_fields__) - NOT_CONTENT - OWN.keys() == set(Content.__struct_fields__)


@pytest.mark.parametrize("kind", DELETIONS)
def test_nothing_of_the_post_is_left(store, store_location, kind):
    pipeline = Pipeline(store, ["tea=tea"]).feed(*stream(1, 20), *parsed_posts()).settle()
    assert MARK.encode() in everything_at(store_location)
    DELETIONS[kind](pipeline)
    everything = everything_at(store_location)
    assert MARK.encode() not in everything
    assert (b"timbuktu" in everything) == (kind in ("notice", "out of sight", "purge post"))
    if kind not in ("out of sight", "retention", "topic change"):
        late = structs.replace(parsed_posts()[2].post, id="900004")
        pipeline.feed(ParsedPost(late), *parsed_posts()).settle()
        assert MARK.encode() not in everything_at(store_location)


@pytest.mark.parametrize("kind", ["notice", "purge account", "retention"])
def test_nothing_of_the_post_is_left_in_a_notice_that_waits(tmp_store, kind, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    post, retweet, _ = parsed_posts()
    retweet.post.created_at = now()
    kept = ParsedPost(Post("900005", "800005", now(), "tea in the rain"))
    pipeline = Pipeline(tmp_store, ["tea=tea"]).feed(post, retweet, kept)
    with Webhook() as webhook:
        watch = f"{MARK},rain"
        webhook.status = 503
        Notifier(tmp_store, webhook.address, watch).notify()
        assert f"tea in {MARK}" in webhook.requests[0].body["message"]
        DELETIONS[kind](pipeline)
        assert MARK.encode() not in everything_at(tmp_store.name)
        webhook.status = 200
        Notifier(tmp_store, webhook.address, watch).notify()
    [told] = webhook.taken
    assert "tea in the rain" in told["message"] and MARK not in told["message"]


@pytest.mark.parametrize("comes_first", [True, False])
@pytest.mark.parametrize("request_", [Deletion(POST_ID), AccountRemoval(AUTHOR_ID)])
def test_a_purge_deletes_the_rejects_that_hold_its_id(tmp_store, request_, comes_first):
    def reject():
        for line, raw in enumerate(
            [f'{{"id":{POST_ID},"user":{{"id":"{AUTHOR_ID}"}},"text":"{MARK}', '{"id":77']
        ):
            pipeline.publisher.publish(Entry(Damaged("cut short"), "made-up", line, raw.encode()))
        pipeline.feed()

    pipeline = Pipeline(tmp_store)
    steps = [reject, lambda: purge(tmp_store, [request_])]
    for step in steps if comes_first else reversed(steps):
        step()
    pipeline.settle()
    everything = everything_at(tmp_store.name)
    assert (MARK.encode() in everything, b'{"id":77' in everything, pipeline.ledger.rejected) == (
        False,
        True,
        2,
    )


def feed_table(pipeline, *rows):
    """Each row is a day of January 2020, a handle and a text."""
    lines = [f"{100 + day},2020-01-{day:02} 10:00:00,{handle},{text}" for day, handle, text in rows]
    for entry in read_bytes("\n".join(["id,created_at,username,text", *lines]).encode(), "made-up.csv"):
        pipeline.publisher.publish(entry)
    return pipeline.feed()


SECOND_DAY = 1_577_923_200_000
REMOVALS = {
    "notice": lambda pipeline: pipeline.feed(delete(101)),
    "purge post": lambda pipeline: purge(pipeline.store, [Deletion("101")]),
    "purge account": lambda pipeline: purge(pipeline.store, [AccountRemoval("1")]),
    "purge before": lambda pipeline: purge(pipeline.store, before=SECOND_DAY),
}


@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
@pytest.mark.parametrize("kind", REMOVALS)
def test_the_text_leaves_retweets_that_name_only_a_handle_in_any_order(tmp_store, kind, order):
    def retweets(pipeline):
        copies = [(3, "tern", f"RT @Made_Up_1: tea in {MARK}"), (4, "gull", "RT @pilot: Fog at the bar")]
        feed_table(pipeline, *copies)
        damaged = f"106,no date,auk,RT @made_up_1: tea in {MARK}".encode()
        pipeline.publisher.publish(Entry(Damaged("no date"), "made-up.csv", 9, damaged))
        downloaded = Post("105", "5", now(), f"RT @made_up_1: tea in {MARK}", retweet_of=UNKNOWN_POST)
        downloaded.mentions = (Mention("made_up_1"),)
        pipeline.feed(ParsedPost(downloaded))

    steps = [lambda pipeline: pipeline.feed(tweet(101, user(1), f"tea in {MARK}")), retweets, REMOVALS[kind]]
    pipeline = Pipeline(tmp_store)
    for number in order:
        steps[number](pipeline)
        pipeline.analyse()
    texts = {key: row["text"] for key, row in pipeline.settle().posts().items()}
    assert texts == {"103": None, "104": "RT @pilot: Fog at the bar", "105": None}
    assert MARK.encode() not in everything_at(tmp_store.name)


@pytest.mark.parametrize("kind", ["purge post", "purge account"])
def test_the_text_leaves_retweets_that_name_a_former_handle(store, store_location, kind):
    renamed = tweet(102, user(1) | {"screen_name": "renamed"}, "Hello")
    pipeline = Pipeline(store).feed(renamed, tweet(101, user(1), f"tea in {MARK}"))
    feed_table(pipeline, (3, "tern", f"RT @made_up_1: tea in {MARK}")).settle()
    REMOVALS[kind](pipeline)
    assert MARK.encode() not in everything_at(store_location)


@pytest.mark.parametrize("purge_first", [True, False])
def test_no_record_refers_to_a_purged_bluesky_account(store, store_location, purge_first):
    did, at = f"did:plc:{MARK}", now() - DAY
    gone, kept = (f"at://{each}/app.bsky.feed.post/1" for each in (did, "did:plc:other"))
    references = [
        {"text": "", "retweet_of": gone, "mentions": (Mention(None, did),)},
        {"text": "No", "reply_to": did, "reply_to_post": gone, "quote_of": kept},
        {"text": "See", "quote_of": gone, "mentions": (Mention(None, did), Mention(None, "did:plc:other"))},
    ]
    posts = []
    for number, fields in enumerate(references):
        post = Post(
            f"at://did:plc:fan/app.bsky.feed.post/{number}", "did:plc:fan", at, network="bluesky", **fields
        )
        posts.append(ParsedPost(post, topics=("all",)))
    pipeline = Pipeline(store)
    steps = [lambda: purge(store, [AccountRemoval(did)]), lambda: pipeline.feed(*posts).settle()]
    for step in steps if purge_first else reversed(steps):
        step()
    rows = pipeline.posts()
    assert MARK not in json.dumps(rows)
    assert [
        (row["is_retweet"], row["quote_of"], list(row["mentions"])) for _, row in sorted(rows.items())
    ] == [
        (True, None, []),
        (False, kept, []),
        (False, None, ["did:plc:other"]),
    ]


def test_an_account_that_was_purged_by_its_handle_stays_out_under_its_real_id(tmp_store):
    pipeline = Pipeline(tmp_store)
    purge(tmp_store, [AccountRemoval(handle_id("x", "made_up_1"))])
    assert list(pipeline.feed(tweet(101), tweet(102, user(2))).posts()) == ["102"]


ANNOTATED = {  # Each with whether the user's words go too.
    "purge post": True,
    "purge account": True,
    "purge before": True,
    "notice": False,
    "retention": False,
    "topic change": False,
}


@pytest.mark.parametrize("kind", ANNOTATED)
@pytest.mark.parametrize("first", [0, 2], ids=["original", "only a retweet"])
def test_an_annotation_goes_with_a_purge_of_its_story_and_with_nothing_else(tmp_store, kind, first):
    posts = parsed_posts()[first:]
    posts[-1].post.created_at = WRITTEN_AT
    pipeline = Pipeline(tmp_store, ["tea=tea"]).feed(*posts).settle()
    subject = story_id(key_of(posts[0].post.id))
    annotate(tmp_store, subject, Change(title="Samarkand", verdict="Samarkand", note="Samarkand"))
    DELETIONS[kind](pipeline)
    assert (b"Samarkand" in everything_at(tmp_store.name)) != ANNOTATED[kind]


def test_an_annotation_is_erased_with_its_group_or_when_undone(store, store_location):
    pipeline = GroupPipeline(store).analyse(*campaign("text", ["ann", "bob", "cat", "dan"]))
    [group] = pipeline.groups()
    verdict, _ = annotate(store, group.group_id, Change(verdict="Bukhara", note="Samarkand")).made
    undo_annotations(store, [verdict])
    purge(store, [AccountRemoval("ann")])
    everything = everything_at(store_location)
    assert (b"Bukhara" in everything, b"Samarkand" in everything) == (False, True)
    assert sorted(read_annotations(store)[0].accounts) == ["bob", "cat", "dan"]
    purge(store, [AccountRemoval("bob")])
    assert b"Samarkand" not in everything_at(store_location)


def test_the_words_of_others_about_a_purged_account_are_theirs(tmp_store):
    pipeline = Pipeline(tmp_store).feed(tweet(101), tweet(102, user(2), "Hello @made_up_1", mentions=[1]))
    purge(tmp_store, [AccountRemoval("1")])
    [row] = pipeline.posts().values()
    assert (row["text"], list(row["mentions"])) == ("Hello @made_up_1", [])


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["notice", "purge post"])
def test_an_adapted_model_forgets_a_deleted_post(tmp_store, kind):
    def score_of_its_word():
        probe = tweet(next(numbers), user(900), f"{MARK} {MARK}", lang="ru")
        return pipeline.feed(probe).score(StoreModels(tmp_store, None)).posts()[probe["id_str"]]["text_trust"]

    numbers, secret = iter(range(900, 999)), tweet(101, user(101), f"{MARK} заговор", lang="ru")
    pipeline = Pipeline(tmp_store).feed(secret, *labels.POSTS[2:])
    import_labels(tmp_store, labels.LABELS[2:])
    unaware = rescore(Settings(store=tmp_store.name)).model, score_of_its_word()
    import_labels(tmp_store, [{"post_id": 101, "label": "untrusted"}])
    rescore(Settings(store=tmp_store.name))
    assert score_of_its_word() < unaware[1]
    REMOVALS[kind](pipeline)
    pipeline.maintenance.finish()
    assert (StoreModels(tmp_store, None)().version, score_of_its_word()) == unaware


def subjects_in(store, rows):
    """The topic, and the victim's and its neighbours' ids, stories and groups, by route parameter."""
    return {
        "topic": ["all"],
        "account": [victim.ID, victim.HANDLE, "2000", "3001", "tern0"],
        "post": [victim.POST_ID, "102000", "301", "302", "7001"],
        "story_id": [each["story_id"] for each in rows("stories", "--json", "--store", store)[:3]],
        "group_id": [each["group_id"] for each in rows("groups", "--json", "--store", store)],
    }


PURGES = {
    "post": (("--post", victim.POST_ID), victim.WORDS),
    "account": (("--account", f"@{victim.HANDLE}"), victim.WORDS + victim.NAMES),
}


def results_holding(words, store, site, subjects, folder):
    each_subject = [each for of_a_kind in subjects.values() for each in of_a_kind]
    everything = results.of_commands(store, each_subject, folder) | results.of_routes(site, subjects)
    return results.holding(everything | results.of_questions(store, "dam burst"), words)


@pytest.mark.slow
def test_the_search_of_exports_and_routes_finds_a_stored_post(tmp_path, rows, serve):
    store = victim.fill(tmp_path)
    subjects = {name: of_a_kind[:1] for name, of_a_kind in subjects_in(store, rows).items()}
    found = " ".join(results_holding(victim.WORDS + victim.NAMES, store, serve(store), subjects, tmp_path))
    expected = ["posts --json", "trace dam", "FROM posts", "posts parquet", "stories csv", "links jsonl"]
    expected += ["/groups/", "/threads/", f"report {victim.ID}", "report story-", "/api/report"]
    assert [name for name in expected if name not in found] == []


@pytest.mark.slow
@pytest.mark.parametrize("kind", PURGES)
def test_no_export_or_route_holds_what_was_purged(tmp_path, command, rows, serve, kind):
    store, (target, words) = victim.fill(tmp_path), PURGES[kind]
    site, subjects = serve(store), subjects_in(store, rows)
    assert subjects["group_id"]
    site.get(f"/api/accounts/{victim.ID}")  # The server must not answer from what it saw before.
    command("purge", *target, "--store", store)
    for name, of_a_kind in subjects_in(store, rows).items():
        subjects[name] += [each for each in of_a_kind if each not in subjects[name]]
    assert results_holding(words, store, site, subjects, tmp_path) == []
    with open_store(store) as opened:
        Pipeline(opened).feed(*victim.records(), tweet(304, user(3004), entities=victim.MENTION)).settle()
    assert results.holding(results.of_questions(store, "dam burst"), words) == []
    left = everything_at(store).lower()
    assert [word for word in words if word.encode() in left and word != victim.ID] == []
