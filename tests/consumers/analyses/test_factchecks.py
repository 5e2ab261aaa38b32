"""Importing fact checks, and matching them to stories as the store changes."""

import os
import threading
from contextlib import suppress

import pytest

from credstream.consumers.analyses.factchecks import FactCheckMatcher
from credstream.consumers.purging import purge
from credstream.core.errors import CredstreamError
from credstream.core.events import AccountRemoval, Deletion
from credstream.core.fields import FOREVER
from credstream.daemon.jobs import factchecking
from credstream.daemon.jobs.copying import copy_store
from credstream.daemon.roles import analyse
from credstream.models.factchecks.encoder import Encoder
from credstream.queries.filters import Filter
from credstream.queries.stories.explanation import FactCheckMatch, explain_story
from credstream.queries.stories.ranking import rank_stories
from credstream.runtime.heartbeat import Heartbeat, Stopped
from credstream.runtime.settings import Settings
from credstream.store.analyses.factchecks import MATCHES, VECTORS, read_catalogue
from credstream.store.opening import open_store
from tests.made_up.factchecks import BRIDGE_CHECK, COMET_CHECK, OTHER, story, write_encoder, write_table
from tests.made_up.stories import BRIDGE, COMET, post, random_texts
from tests.made_up.tweets import as_lines, tweet
from tests.support.commands import replay, run
from tests.support.pipeline import Pipeline, ask
from tests.support.waiting import eventually

STORIES = [*story(1, f"{BRIDGE}! https://t.co/x"), *story(2, COMET), *story(3, OTHER)]


@pytest.fixture(scope="module")
def other_encoder(tmp_path_factory):
    return str(write_encoder(tmp_path_factory.mktemp("encoder"), seed=1))


def matches(store):
    """By the story's first post."""
    rows = ask(store, rank_stories, Filter(), by="factcheck_similarity").stories
    return {row.first_post_id: ask(store, explain_story, row.story_id, Filter()).factcheck for row in rows}


def verdicts(store):
    rows = ask(store, rank_stories, Filter(), by="factcheck_similarity").stories
    return {row.first_post_id: row.factcheck_verdict for row in rows}


@pytest.fixture
def import_checks(tmp_path, encoder):
    def import_into(location, *checks, **options):
        path = write_table(tmp_path / "checks.csv", *checks)
        return factchecking.import_factchecks(location, path, **{"encoder": encoder} | options)

    return import_into


@pytest.fixture
def pipeline(tmp_store):
    return Pipeline(tmp_store)


@pytest.fixture
def encoded(monkeypatch):
    """Every text that an encoder is given."""
    texts, encode = [], Encoder.__call__
    monkeypatch.setattr(Encoder, "__call__", lambda self, text: (texts.append(text), encode(self, text))[1])
    return texts


def test_importing_adds_updates_and_replaces_and_encodes_each_text_once(
    store, store_location, import_checks, encoded
):
    Pipeline(store).feed(*STORIES, post(4, "Too few posts for a story")).analyse()
    assert import_checks(store_location, BRIDGE_CHECK)[:4] == (1, 1, 1, 3)
    assert matches(store) == {"1": FactCheckMatch(*BRIDGE_CHECK, "checks.example", pytest.approx(1, abs=0.1))}
    import_checks(store_location, COMET_CHECK, encoder=None)
    assert verdicts(store) == {"1": "False", "2": "True"}
    assert import_checks(store_location, (*BRIDGE_CHECK[:2], "Outdated", BRIDGE_CHECK[3])).total == 2
    assert verdicts(store) == {"1": "Outdated", "2": "True"}
    import_checks(store_location, COMET_CHECK, replace=True)
    assert verdicts(store) == {"2": "True"}
    assert encoded.count(OTHER) == sum(text.startswith("Did the mayor") for text in encoded) == 1

    before = read_catalogue(store)
    import_checks(store_location, COMET_CHECK)
    assert read_catalogue(store) == before


def test_another_encoder_replaces_every_vector(pipeline, import_checks, other_encoder):
    import_checks(pipeline.feed(*STORIES).analyse().store.name, BRIDGE_CHECK)
    import_checks(pipeline.store.name, COMET_CHECK, encoder=other_encoder)
    assert verdicts(pipeline.store) == {"1": "False", "2": "True"}
    assert min(match.similarity for match in matches(pipeline.store).values()) > 0.9


def test_the_store_remembers_the_minimum_similarity(pipeline, import_checks):
    location = pipeline.feed(*story(1, "Quill bans bicycles, says the harbour")).analyse().store.name
    assert import_checks(location, BRIDGE_CHECK).matched == 1
    assert import_checks(location, BRIDGE_CHECK, min_similarity=0.95).matched == 0
    assert import_checks(location, COMET_CHECK).matched == 0
    assert import_checks(location, BRIDGE_CHECK, replace=True).matched == 1


def test_the_words_of_the_streams_subject_count_less_once_there_are_many_stories(pipeline, import_checks):
    import_checks(pipeline.feed(*story(1, BRIDGE)).analyse().store.name, BRIDGE_CHECK)
    alone = matches(pipeline.store)["1"].similarity
    others = (story(n, f"{text} harbour bridge", n) for n, text in enumerate(random_texts(80, words=12), 2))
    FactCheckMatcher(pipeline.feed(*(each for posts in others for each in posts)).analyse().store).catch_up()
    assert matches(pipeline.store)["1"].similarity < alone - 0.05


def test_the_order_of_posts_and_fact_checks_changes_no_match(import_checks, tmp_path):
    chatter = [story(n, f"{text} harbour bridge", n) for n, text in enumerate(random_texts(40, words=12), 2)]
    stories = [story(1, BRIDGE), *chatter]
    checks = [BRIDGE_CHECK, (*BRIDGE_CHECK[:2], "Untrue", "https://other.example/bridge")]
    found = []
    for name, step in ("forwards", 1), ("backwards", -1):
        with open_store(str(tmp_path / name), create=True) as store:
            import_checks(store.name, *checks[::step])
            pipeline = Pipeline(store)
            for some in stories[::step][:25], stories[::step][25:]:
                pipeline.feed(*(each for posts in some for each in posts)).analyse()
                FactCheckMatcher(store).catch_up()
            found.append(matches(store))
    assert found[0] == found[1] and "1" in found[0]


def test_a_new_story_has_only_the_possible_matches_made_again(pipeline, import_checks):
    import_checks(pipeline.feed(*STORIES[:6]).analyse().store.name, BRIDGE_CHECK)
    before = pipeline.store.all(MATCHES)
    FactCheckMatcher(pipeline.feed(*STORIES[6:]).analyse().store).catch_up()
    assert sorted(each.key for each in pipeline.store.all(MATCHES) if each not in before) == [1, 3]


def test_a_fact_check_among_many_like_it_must_be_more_similar(pipeline, import_checks):
    location = pipeline.feed(*story(1, BRIDGE)).analyse().store.name
    crowd = [(f"Mayor Quill bans item{n}", "", "False", "") for n in range(25)]
    import_checks(location, BRIDGE_CHECK, *crowd[:10])
    among_few = matches(pipeline.store)["1"]
    import_checks(location, *crowd)
    among_many = matches(pipeline.store)["1"]
    assert among_many.claim == among_few.claim == BRIDGE
    assert among_many.similarity < among_few.similarity - 0.1


@pytest.mark.parametrize("notice", [Deletion("1"), AccountRemoval("1", FOREVER)])
def test_a_match_and_its_vector_go_with_the_post(store, store_location, import_checks, notice):
    pipeline = Pipeline(store).feed(*STORIES).analyse()
    import_checks(store_location, BRIDGE_CHECK, COMET_CHECK)
    pipeline.feed(notice)
    assert verdicts(store) == {"2": "True"}
    FactCheckMatcher(pipeline.analyse().store).catch_up()
    assert sorted(each.key for each in store.all(MATCHES)) == [2, 3]
    assert len(store.all(VECTORS)) == 2


def test_a_match_is_erased_with_an_original_known_only_from_its_retweets(pipeline, import_checks):
    retweets = [post(n, BRIDGE, minute=n, retweet_of="1") for n in (2, 3, 4)]
    assert import_checks(pipeline.feed(*retweets).analyse().store.name, BRIDGE_CHECK).matched == 1
    purge(pipeline.store, [Deletion("1")])
    assert pipeline.store.all(MATCHES) == pipeline.store.all(VECTORS) == []


def test_a_post_that_is_deleted_while_it_is_encoded_leaves_nothing(pipeline, import_checks, monkeypatch):
    import_checks(pipeline.store.name, BRIDGE_CHECK)
    pipeline.feed(*story(1, BRIDGE)).analyse()
    encode = Encoder.__call__

    def encode_and_delete(self, text):
        if text == BRIDGE:
            pipeline.feed(Deletion("1")).analyse()
        return encode(self, text)

    monkeypatch.setattr(Encoder, "__call__", encode_and_delete)
    FactCheckMatcher(pipeline.store).catch_up()
    assert pipeline.store.all(MATCHES) == pipeline.store.all(VECTORS) == []


def test_a_story_is_matched_by_its_main_posts_and_not_by_a_stray_one(pipeline, import_checks):
    stray = post(4, f"{BRIDGE}, and {COMET}", minute=5)
    main = [*story(5, BRIDGE, 6), *(post(n, minute=9, retweet_of="5") for n in range(20, 30))]
    import_checks(pipeline.feed(stray, *main).analyse().store.name, BRIDGE_CHECK, COMET_CHECK)
    assert (verdicts(pipeline.store), [each.key for each in pipeline.store.all(MATCHES)]) == (
        {"4": "False"},
        [5],
    )


def test_a_thread_that_joins_another_story_loses_its_own_match(pipeline, import_checks):
    replies = [post(n, BRIDGE, minute=n, reply_to_post=str(n - 1)) for n in (2, 3, 4)]
    assert import_checks(pipeline.feed(*replies).analyse().store.name, BRIDGE_CHECK).matched == 1
    FactCheckMatcher(pipeline.feed(post(1, OTHER)).analyse().store).catch_up()
    assert [(each.key, each.check) for each in pipeline.store.all(MATCHES)] == [(1, None)]
    assert len(pipeline.store.all(VECTORS)) == 1


def test_two_imports_at_once_both_count(pipeline, import_checks, tmp_path, monkeypatch):
    write = factchecking.factchecks.write_collected

    def write_second(*given):
        monkeypatch.setattr(factchecking.factchecks, "write_collected", write)
        import_checks(pipeline.store.name, COMET_CHECK)
        write(*given)

    monkeypatch.setattr(factchecking.factchecks, "write_collected", write_second)
    assert import_checks(pipeline.feed(*STORIES).analyse().store.name, BRIDGE_CHECK)[:3] == (1, 2, 2)


def test_fact_checks_survive_a_copy_and_a_merge(
    pipeline, store, store_location, import_checks, other_encoder, tmp_path
):
    import_checks(pipeline.feed(*STORIES).settle().store.name, BRIDGE_CHECK, COMET_CHECK)
    copy_store(pipeline.store.name, store_location, pytest.fail)
    assert verdicts(store) == {"1": "False", "2": "True"}

    own = str(tmp_path / "own.db")
    import_checks(own, (*COMET_CHECK[:2], "Unproven", COMET_CHECK[3]), encoder=other_encoder)
    copy_store(store_location, own, pytest.fail)
    with open_store(own) as merged:
        assert verdicts(merged) == {"1": "False", "2": "Unproven"}


def test_the_analyst_has_new_stories_matched_and_does_not_wait_for_that(pipeline, import_checks, monkeypatch):
    may_encode, encode, heartbeat = threading.Event(), Encoder.__call__, Heartbeat()

    def work():
        with suppress(Stopped):
            analyse.run(Settings(store=pipeline.store.name), heartbeat)

    monkeypatch.setattr(analyse, "MATCHER_PAUSE", 0.05)
    (thread := threading.Thread(target=work)).start()
    try:
        import_checks(pipeline.store.name, BRIDGE_CHECK, COMET_CHECK)
        monkeypatch.setattr(Encoder, "__call__", lambda *given: may_encode.wait() and encode(*given))
        for count, posts in enumerate([STORIES[:3], STORIES[3:6]], 1):
            pipeline.feed(*posts)
            eventually(lambda count=count: ask(pipeline.store, rank_stories, Filter()).total == count)
        assert verdicts(pipeline.store) == {}
        may_encode.set()
        eventually(lambda: verdicts(pipeline.store) == {"1": "False", "2": "True"})
    finally:
        may_encode.set()
        heartbeat.stopping.set()
        thread.join()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ((), "no tokenizer.json"),
        (("tokenizer.json",), "model.onnx"),
        (("tokenizer.json", "model.onnx"), "run"),
    ],
)
def test_a_folder_that_is_no_encoder_changes_nothing(pipeline, import_checks, tmp_path, files, cause):
    import_checks(pipeline.feed(*STORIES).analyse().store.name, BRIDGE_CHECK)
    for name in files:
        (tmp_path / name).write_text("{}")
    with pytest.raises(CredstreamError, match=cause):
        import_checks(pipeline.store.name, COMET_CHECK, encoder=str(tmp_path), replace=True)
    assert verdicts(pipeline.store) == {"1": "False"}


def test_an_encoder_that_cannot_be_fetched_is_explained(tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    done = run("import", "factchecks", write_table(tmp_path / "c.csv", COMET_CHECK), status=1, env=offline)
    assert "cannot be fetched" in done.stderr and "--encoder" in done.stderr


@pytest.mark.slow
def test_the_default_encoder_matches_other_words_by_the_end_of_a_replay(tmp_path, command):
    hindi = "सरकार ने कहा है कि सभी किसानों को अगले महीने से मुफ्त बिजली मिलेगी"
    checks = write_table(tmp_path / "c.csv", BRIDGE_CHECK, COMET_CHECK, (hindi, "", "गलत", ""))
    location = str(tmp_path / "new.db")
    assert "Took 3" in command("import", "factchecks", checks, "--store", location).stdout
    texts = [
        "No more cycling over the #HarbourBridge, thanks to mayor Quill",
        "Lovely walk along the harbour, with ice cream",
        "मेरी बहन ने कहा है कि वह कल से नई नौकरी पर जाएगी",
        "सभी किसानों को अगले महीने से मुफ्त बिजली मिलेगी, सरकार ने कहा",
    ]
    posts = [tweet(10 * n + copy, text=text) for n, text in enumerate(texts, 1) for copy in range(3)]
    (tmp_path / "posts.jsonl").write_bytes(as_lines(posts))
    replay(tmp_path / "posts.jsonl", "--store", location)
    with open_store(location) as store:
        assert sorted(verdicts(store).values()) == ["False", "गलत"]
