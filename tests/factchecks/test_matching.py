import os
import threading
from contextlib import suppress

import pytest

from credstream.consumers.analyses.factchecks import Matcher
from credstream.consumers.purging import purge
from credstream.core.errors import CredstreamError
from credstream.core.events import AccountRemoval, Deletion
from credstream.core.fields import FOREVER
from credstream.daemon.jobs import factchecking
from credstream.daemon.jobs.copying import copy_store
from credstream.daemon.roles import analyse
from credstream.models.factchecks.encoder import Encoder
from credstream.queries.filters import Filter
from credstream.queries.stories.factchecks import FactCheckMatch
from credstream.queries.stories.ranking import rank_stories
from credstream.runtime.heartbeat import Heartbeat, Stopped
from credstream.runtime.settings import Settings
from credstream.store.analyses.factchecks import MATCHES, VECTORS, read_catalogue
from credstream.store.opening import open_store
from tests.commands import replay, run
from tests.made_up import as_lines, tweet
from tests.rig import Rig
from tests.tales import BRIDGE, COMET, chatter, post
from tests.waiting import eventually

from .made_up import BRIDGE_CHECK, COMET_CHECK, OTHER, matches, story, verdicts, write_table

STORIES = [*story(1, f"{BRIDGE}! https://t.co/x"), *story(2, COMET), *story(3, OTHER)]


@pytest.fixture
def take(tmp_path, encoder):
    def import_into(location, *checks, **options):
        path = write_table(tmp_path / "checks.csv", *checks)
        return factchecking.import_factchecks(location, path, **{"encoder": encoder} | options)

    return import_into


@pytest.fixture
def rig(tmp_store):
    return Rig(tmp_store)


@pytest.fixture
def encoded(monkeypatch):
    """Every text that an encoder is given."""
    texts, encode = [], Encoder.__call__
    monkeypatch.setattr(Encoder, "__call__", lambda self, text: (texts.append(text), encode(self, text))[1])
    return texts


def test_importing_adds_updates_and_replaces_and_encodes_each_text_once(store, store_location, take, encoded):
    Rig(store).feed(*STORIES, post(4, "Too few posts for a story")).analyse()
    assert take(store_location, BRIDGE_CHECK)[:4] == (1, 1, 1, 3)
    assert matches(store) == {"1": FactCheckMatch(*BRIDGE_CHECK, "checks.example", pytest.approx(1, abs=0.1))}
    take(store_location, COMET_CHECK, encoder=None)
    assert verdicts(store) == {"1": "False", "2": "True"}
    assert take(store_location, (*BRIDGE_CHECK[:2], "Outdated", BRIDGE_CHECK[3])).total == 2
    assert verdicts(store) == {"1": "Outdated", "2": "True"}
    take(store_location, COMET_CHECK, replace=True)
    assert verdicts(store) == {"2": "True"}
    assert encoded.count(OTHER) == sum(text.startswith("Did the mayor") for text in encoded) == 1

    before = read_catalogue(store)
    take(store_location, COMET_CHECK)
    assert read_catalogue(store) == before


def test_another_encoder_replaces_every_vector(rig, take, other_encoder):
    take(rig.feed(*STORIES).analyse().store.name, BRIDGE_CHECK)
    take(rig.store.name, COMET_CHECK, encoder=other_encoder)
    assert verdicts(rig.store) == {"1": "False", "2": "True"}
    assert min(match.similarity for match in matches(rig.store).values()) > 0.9


def test_the_store_keeps_the_users_cut(rig, take):
    location = rig.feed(*story(1, "Quill bans bicycles, says the harbour")).analyse().store.name
    assert take(location, BRIDGE_CHECK).matched == 1
    assert take(location, BRIDGE_CHECK, min_similarity=0.95).matched == 0
    assert take(location, COMET_CHECK).matched == 0
    assert take(location, BRIDGE_CHECK, replace=True).matched == 1


def test_the_words_of_the_streams_subject_count_less_once_there_are_many_stories(rig, take):
    take(rig.feed(*story(1, BRIDGE)).analyse().store.name, BRIDGE_CHECK)
    alone = matches(rig.store)["1"].similarity
    others = (story(n, f"{text} harbour bridge", n) for n, text in enumerate(chatter(80, words=12), 2))
    Matcher(rig.feed(*(each for posts in others for each in posts)).analyse().store).catch_up()
    assert matches(rig.store)["1"].similarity < alone - 0.05


@pytest.mark.parametrize("notice", [Deletion("1"), AccountRemoval("1", FOREVER)])
def test_a_match_and_its_vector_go_with_the_post(store, store_location, take, notice):
    rig = Rig(store).feed(*STORIES).analyse()
    take(store_location, BRIDGE_CHECK, COMET_CHECK)
    rig.feed(notice)
    assert verdicts(store) == {"2": "True"}
    rig.analyse()
    assert sorted(each.post_id for each in store.all(MATCHES)) == ["2", "3"]
    assert len(store.all(VECTORS)) == 2


def test_they_also_go_with_a_text_that_only_its_retweets_held(rig, take):
    retweets = [post(n, BRIDGE, minute=n, retweet_of="1") for n in (2, 3, 4)]
    assert take(rig.feed(*retweets).analyse().store.name, BRIDGE_CHECK).matched == 1
    rig.feed(Deletion("1")).analyse()
    assert rig.store.all(MATCHES) == rig.store.all(VECTORS) == []


def test_a_post_that_is_deleted_while_it_is_encoded_leaves_nothing(rig, take, monkeypatch):
    take(rig.store.name, BRIDGE_CHECK)
    rig.feed(*story(1, BRIDGE)).analyse()
    encode = Encoder.__call__

    def encode_and_delete(self, text):
        if text == BRIDGE:
            rig.feed(Deletion("1")).analyse()
        return encode(self, text)

    monkeypatch.setattr(Encoder, "__call__", encode_and_delete)
    Matcher(rig.store).catch_up()
    assert rig.store.all(MATCHES) == rig.store.all(VECTORS) == []


def test_a_story_follows_its_first_post(rig, take):
    take(rig.feed(*story(5, BRIDGE, 10), *story(6, BRIDGE, 20)).analyse().store.name, BRIDGE_CHECK)
    Matcher(rig.feed(post(4, f"{BRIDGE} today")).analyse().store).catch_up()
    assert [each.post_id for each in rig.store.all(MATCHES)] == list(verdicts(rig.store)) == ["4"]
    purge(rig.store, [Deletion("4")])
    assert [each.post_id for each in rig.store.all(MATCHES)] == list(verdicts(rig.store)) == ["5"]


def test_a_thread_that_joins_another_story_loses_its_own_match(rig, take):
    replies = [post(n, BRIDGE, minute=n, reply_to_post=str(n - 1)) for n in (2, 3, 4)]
    assert take(rig.feed(*replies).analyse().store.name, BRIDGE_CHECK).matched == 1
    Matcher(rig.feed(post(1, OTHER)).analyse().store).catch_up()
    assert [(each.post_id, each.check) for each in rig.store.all(MATCHES)] == [("1", None)]
    assert len(rig.store.all(VECTORS)) == 1


def test_two_imports_at_once_both_count(rig, take, tmp_path, monkeypatch):
    write = factchecking.factchecks.write_collected

    def write_second(*given):
        monkeypatch.setattr(factchecking.factchecks, "write_collected", write)
        take(rig.store.name, COMET_CHECK)
        write(*given)

    monkeypatch.setattr(factchecking.factchecks, "write_collected", write_second)
    assert take(rig.feed(*STORIES).analyse().store.name, BRIDGE_CHECK)[:3] == (1, 2, 2)


def test_a_copy_carries_them_also_when_it_merges(rig, store, store_location, take, other_encoder, tmp_path):
    take(rig.feed(*STORIES).settle().store.name, BRIDGE_CHECK, COMET_CHECK)
    copy_store(rig.store.name, store_location)
    assert verdicts(store) == {"1": "False", "2": "True"}

    own = str(tmp_path / "own.db")
    take(own, (*COMET_CHECK[:2], "Unproven", COMET_CHECK[3]), encoder=other_encoder)
    copy_store(store_location, own)
    with open_store(own) as merged:
        assert verdicts(merged) == {"1": "False", "2": "Unproven"}


def test_the_analyst_has_new_stories_matched_and_does_not_wait_for_that(rig, take, monkeypatch):
    may_encode, encode, heartbeat = threading.Event(), Encoder.__call__, Heartbeat()

    def work():
        with suppress(Stopped):
            analyse.run(Settings(store=rig.store.name), heartbeat)

    monkeypatch.setattr(analyse, "MATCHER_PAUSE", 0.05)
    (thread := threading.Thread(target=work)).start()
    try:
        take(rig.store.name, BRIDGE_CHECK, COMET_CHECK)
        monkeypatch.setattr(Encoder, "__call__", lambda *given: may_encode.wait() and encode(*given))
        for count, posts in enumerate([STORIES[:3], STORIES[3:6]], 1):
            rig.feed(*posts)
            eventually(lambda count=count: rank_stories(rig.store, Filter()).total == count)
        assert verdicts(rig.store) == {}
        may_encode.set()
        eventually(lambda: verdicts(rig.store) == {"1": "False", "2": "True"})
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
def test_a_folder_that_is_no_encoder_changes_nothing(rig, take, tmp_path, files, cause):
    take(rig.feed(*STORIES).analyse().store.name, BRIDGE_CHECK)
    for name in files:
        (tmp_path / name).write_text("{}")
    with pytest.raises(CredstreamError, match=cause):
        take(rig.store.name, COMET_CHECK, encoder=str(tmp_path), replace=True)
    assert verdicts(rig.store) == {"1": "False"}


def test_an_encoder_that_cannot_be_fetched_is_explained(tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    done = run("import", "factchecks", write_table(tmp_path / "c.csv", COMET_CHECK), status=1, env=offline)
    assert "cannot be fetched" in done.stderr and "--encoder" in done.stderr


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
