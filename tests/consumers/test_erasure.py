"""After each kind of deletion, nothing that a made-up post said is anywhere in the store."""

import pytest
from msgspec import inspect, structs

from credstream.consumers.maintenance.relabelling import change_topics
from credstream.consumers.purging import complete, purge
from credstream.core.events import AccountRemoval, Deletion
from credstream.core.fields import DAY, now
from credstream.core.items import Damaged, Delivery, Entry
from credstream.core.post import Content, Mention, Post, Profile
from credstream.core.topics import parse_topic
from tests.made_up.tweets import stream
from tests.support.pipeline import Pipeline
from tests.support.raw_store import everything_at

MARK = "zanzibar"
POST_ID, AUTHOR_ID = "900001", "800001"
WRITTEN_AT = now() - 40 * DAY
NOT_CONTENT = {
    *("id", "author_id", "created_at", "network", "profile", "lang", "client", "later_ids", "edit"),
    *("retweet_of", "retweet_count", "like_count", "reply_count", "quote_count"),
}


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


def deliveries():
    content = structs.asdict(marked(inspect.type_info(Content))) | {"text": f"tea in {MARK}"}
    profile = structs.replace(marked(inspect.type_info(Profile)), as_of=WRITTEN_AT)
    for name, value in structs.asdict(profile).items():
        setattr(profile, name, value.replace(MARK, "timbuktu") if isinstance(value, str) else value)
    post = Post(POST_ID, AUTHOR_ID, WRITTEN_AT, profile=profile, **content)
    as_retweet = content | {"mentions": (Mention(None, AUTHOR_ID),), "retweet_of": POST_ID}
    retweets = [Post(f"90000{n}", f"80000{n}", now() - DAY, **as_retweet) for n in (2, 3)]
    return Delivery(post), Delivery(retweets[0], (post,)), Delivery(retweets[1])


def notice(item):
    return lambda pipeline: pipeline.feed(item).settle()


def drop_the_topic(pipeline):
    change_topics(pipeline.store, {"tea": parse_topic("tea=rain")})
    complete(pipeline.store, pipeline.maintenance)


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
    assert set(Post.__struct_fields__) - NOT_CONTENT == set(Content.__struct_fields__)


@pytest.mark.parametrize("kind", DELETIONS)
def test_nothing_of_the_post_is_left(store, store_location, kind):
    pipeline = Pipeline(store, ["tea=tea"]).feed(*stream(1, 20), *deliveries()).settle()
    assert MARK.encode() in everything_at(store_location)
    DELETIONS[kind](pipeline)
    everything = everything_at(store_location)
    assert MARK.encode() not in everything
    assert (b"timbuktu" in everything) == (kind in ("notice", "out of sight", "purge post"))
    if kind not in ("out of sight", "retention", "topic change"):
        late = structs.replace(deliveries()[2].post, id="900004")
        pipeline.feed(Delivery(late), *deliveries()).settle()
        assert MARK.encode() not in everything_at(store_location)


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
