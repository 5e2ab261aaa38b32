"""Setting, importing, copying and deleting labels."""

import gzip
import json

import openpyxl
import pytest

from credstream.consumers.maintenance.relabelling import change_topics
from credstream.consumers.purging import purge
from credstream.core.errors import CredstreamError
from credstream.core.events import AccountRemoval, Deletion
from credstream.core.fields import FOREVER, now
from credstream.daemon.jobs.copying import copy_store
from credstream.daemon.jobs.labelling import import_labels
from credstream.queries.labels import set_label
from credstream.store.labels import read_labels
from credstream.store.opening import open_store
from tests.made_up.tweets import delete, retweet, tweet, user, write
from tests.support.commands import export, replay, run
from tests.support.pipeline import Pipeline, exported_posts
from tests.support.raw_store import everything_at

LONG_ID = 1234567890123456789
FIRST = tweet(11, user(1))
POSTS = FIRST, tweet(12, user(2)), retweet(13, user(3), FIRST), tweet(LONG_ID, user(2), second=14)


def labels(pipeline):
    rows = {**pipeline.posts(), **{row["account_id"]: row for row in pipeline.accounts()}}
    return {key: row["label"] for key, row in rows.items() if row["label"]}


def test_a_label_stands_beside_the_scores_until_it_is_removed(store):
    pipeline = Pipeline(store).feed(*POSTS).settle()
    set_label(store, "https://x.com/made_up_1/status/11", "False", "A made-up reason")
    set_label(store, "@MADE_UP_2", "fake")
    assert labels(pipeline) == {"11": "untrusted", "13": "untrusted", "2": "bot"}
    assert pipeline.posts()["11"]["label_note"] == "A made-up reason"
    assert pipeline.posts()["11"]["labelled_at"]
    set_label(store, "11", "none")
    set_label(store, "2", "genuine")
    assert labels(pipeline) == {"2": "genuine"}


def test_the_word_tells_a_post_from_an_account_with_the_same_id(tmp_store):
    pipeline = Pipeline(tmp_store).feed(tweet(1, user(1)))
    assert set_label(tmp_store, "1", "trusted")[0] == "post"
    assert set_label(tmp_store, "1", "bot")[0] == "account"
    assert (pipeline.posts()["1"]["label"], pipeline.accounts()[0]["label"]) == ("trusted", "bot")


@pytest.mark.parametrize(
    ("subject", "word", "note", "message"),
    [
        ("99", "bot", None, "no account or post '99'"),
        ("11", "bot", None, "Label the post '11' trusted or untrusted"),
        ("11", "odd", None, "'odd' is not a label"),
        ("11", "true", "x" * 2001, "up to 2,000 characters"),
    ],
)
def test_a_label_that_cannot_be_meant_is_refused(tmp_store, subject, word, note, message):
    pipeline = Pipeline(tmp_store).feed(*POSTS)
    with pytest.raises(CredstreamError, match=message):
        set_label(tmp_store, subject, word, note)
    assert not labels(pipeline)


def test_labels_go_with_a_deletion(store, store_location):
    pipeline = Pipeline(store).feed(*POSTS).settle()
    for subject, word in ("11", "false"), ("12", "true"), (str(LONG_ID), "true"), ("2", "bot"):
        set_label(store, subject, word, f"remark on {subject}.")
    set_label(store, "3", "bot", "remark that stays")
    pipeline.store_only(delete(11))
    assert "13" not in labels(pipeline)
    purge(store, [Deletion("12"), AccountRemoval("2", FOREVER)])
    assert labels(pipeline) == {"3": "bot"}
    held = everything_at(store_location)
    assert b"remark that stays" in held
    assert b"remark on" not in held


def drop_the_topic(store):
    change_topics(store, {"all": None})
    Pipeline(store).settle()


LEAVING = {
    "topic": drop_the_topic,
    "retention": lambda store: Pipeline(store, retention_days=1).settle(),
    "hidden": lambda store: Pipeline(store).feed(Deletion("11", may_return=True)),
}


@pytest.mark.parametrize("leave", LEAVING)
def test_a_label_waits_for_its_subject_to_come_back(tmp_store, leave):
    Pipeline(tmp_store).feed(*POSTS).settle()
    set_label(tmp_store, "11", "false", "A made-up reason")
    set_label(tmp_store, "1", "bot")
    LEAVING[leave](tmp_store)
    assert "11" not in exported_posts(tmp_store)
    pipeline = Pipeline(tmp_store).feed(*POSTS).settle()
    assert labels(pipeline) == {"11": "untrusted", "13": "untrusted", "1": "bot"}
    assert pipeline.posts()["11"]["label_note"] == "A made-up reason"


def test_labels_outlast_a_suspension(tmp_store):
    pipeline = Pipeline(tmp_store).feed(*POSTS)
    set_label(tmp_store, "11", "false")
    set_label(tmp_store, "1", "bot")
    pipeline.feed(AccountRemoval("1", until=now())).settle()
    assert "11" not in pipeline.posts()
    assert read_labels(tmp_store, "post", ["11"])["11"].verdict == "untrusted"
    assert read_labels(tmp_store, "account", ["1"])["1"].verdict == "bot"


@pytest.mark.parametrize(
    "removal",
    ["purge --post 11", "purge --account 1", "purge --before 2021-01-01", "label 11 none"],
)
def test_a_waiting_label_can_still_be_removed(tmp_store, command, removal):
    Pipeline(tmp_store).feed(*POSTS)
    set_label(tmp_store, "11", "false", "a telling remark")
    drop_the_topic(tmp_store)
    command(*removal.split(), "--store", tmp_store.name)
    tmp_store.scrub()
    assert b"telling remark" not in everything_at(tmp_store.name)


def test_a_note_stays_until_it_is_replaced_or_removed(tmp_store):
    pipeline = Pipeline(tmp_store).feed(*POSTS)
    set_label(tmp_store, "11", "false", "Why")
    set_label(tmp_store, "11", "true")
    import_labels(tmp_store, [{"post_id": 11, "label": "false"}])
    assert pipeline.posts()["11"]["label_note"] == "Why"
    set_label(tmp_store, "11", "false", "")
    assert pipeline.posts()["11"]["label_note"] is None


def test_the_label_of_a_retweet_is_that_of_its_original(tmp_store, tmp_path, command):
    pipeline, store = Pipeline(tmp_store).feed(*POSTS).settle(), ("--store", tmp_store.name)
    set_label(tmp_store, "13", "false", "a telling remark")
    assert labels(pipeline) == {"11": "untrusted", "13": "untrusted"}
    command("export", "posts", "-o", "posts.csv", *store)
    assert "Labelled 1 post and" in command("import", "labels", "posts.csv", *store).stdout
    purge(tmp_store, [Deletion("11")])
    assert not labels(pipeline)
    assert b"telling remark" not in everything_at(tmp_store.name)


@pytest.mark.parametrize(("second", "taken", "line"), [(11, "untrusted", 3), (13, "trusted", 2)])
def test_two_verdicts_on_one_post_get_a_warning(tmp_store, tmp_path, caplog, second, taken, line):
    pipeline = Pipeline(tmp_store).feed(*POSTS)
    (tmp_path / "labels.csv").write_text(f"post_id,label\n11,true\n{second},false\n12,true\n12,real")
    import_labels(tmp_store, tmp_path / "labels.csv")
    assert labels(pipeline)["11"] == taken
    [warning] = caplog.messages
    assert f"Two verdicts on the post 11: took {taken} from {tmp_path / 'labels.csv'}, line {line}" in warning


def test_a_copy_keeps_labels_and_a_merge_the_newer_one(tmp_path):
    first, second, copy = (str(tmp_path / name) for name in ("a.db", "b.db", "c.db"))
    with open_store(first, create=True) as a, open_store(second, create=True) as b:
        for each in a, b:
            Pipeline(each).feed(*POSTS).settle()
        for each, days in (a, (1, 2)), (b, (2, 1)):
            rows = [
                {"post_id": post_id, "label": ("false", "true")[day - 1], "labelled_at": f"2026-01-0{day}"}
                for post_id, day in zip((11, 12), days, strict=True)
            ]
            import_labels(each, rows)
    copy_store(first, copy, pytest.fail)
    asked = []
    copy_store(second, copy, asked.append)
    assert "would lose 1 label," in asked[0]
    with open_store(copy) as merged:
        assert [exported_posts(merged)[key]["label"] for key in ("11", "12")] == ["trusted", "trusted"]


ROWS = [["Post ID", "Account ID", "Label", "Note"], [11, "", "FALSE", "café"], ["", 2, "bot", ""]]


def as_text(separator=","):
    return "\r\n".join(separator.join(map(str, row)) for row in ROWS)


def as_workbook(path):
    book = openpyxl.Workbook()
    for row in ["My labels"], [], *ROWS:
        book.active.append(row)
    book.save(path)


SAVED = {
    "plain.csv": lambda path: path.write_bytes(as_text().encode()),
    "excel.csv": lambda path: path.write_bytes(f"My labels\r\n;;;\r\n{as_text(';')}".encode("cp1252")),
    "unicode.txt": lambda path: path.write_bytes(as_text("\t").encode("utf-16")),
    "packed.csv.gz": lambda path: path.write_bytes(gzip.compress(as_text().encode("utf-8-sig"))),
    "book.xlsx": as_workbook,
    "lines.jsonl": lambda path: path.write_text(
        "\n".join(json.dumps(dict(zip(ROWS[0], row, strict=True))) for row in ROWS[1:])
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_gives_the_same_labels_however_it_is_saved(tmp_store, tmp_path, name):
    pipeline = Pipeline(tmp_store).feed(*POSTS)
    SAVED[name](tmp_path / name)
    assert import_labels(tmp_store, tmp_path / name) == (1, 1, [])
    assert labels(pipeline) == {"11": "untrusted", "13": "untrusted", "2": "bot"}
    assert pipeline.posts()["11"]["label_note"] == "café"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("post_id,label\n11,true\n1.23457E+18,true", "line 3: the id was rounded"),
        ("post_id,label\n11,true\n12,1", "line 3: '1' is not a label"),
        ("post_id,label\n11,true\n12,bot", "line 3: the label 'bot' needs a filled column account_id"),
        ("post_id,label\n99,true", "names no post or account of this store"),
        ("post_id,label\n11,", "has no row with a label"),
        ("post_id,score\n11,1", "has no column label. Rename or add one. Its columns are: post_id, score"),
        ("Checked posts\nEnlace;Veredicto\n11;true", "Its columns are: Enlace, Veredicto"),
        ("handle,text,label\nmade_up_1,Tea,fake", "needs a filled column post_id.*credstream export"),
    ],
)
def test_an_unclear_table_stores_nothing(tmp_store, tmp_path, text, message):
    pipeline = Pipeline(tmp_store).feed(*POSTS)
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(CredstreamError, match=message):
        import_labels(tmp_store, tmp_path / "labels.csv")
    assert not labels(pipeline)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,username,label\n12,made_up_2,fake\n99,made_up_1,fake", {"12": "untrusted"}),
        ("Link,handle,label\nhttps://x.com/made_up_2/status/12,made_up_2,fake", {"12": "untrusted"}),
        ("tweet.id,user.id,label\n12,2,fake", {"12": "untrusted"}),
        ("id,username,label\n70,made_up_2,fake", {"2": "bot"}),
        ("id,label\n12,fake\n2,fake", {"12": "untrusted", "2": "bot"}),
    ],
)
def test_a_fake_post_does_not_make_its_author_a_bot(tmp_store, tmp_path, text, expected):
    pipeline = Pipeline(tmp_store).feed(*POSTS)
    (tmp_path / "labels.csv").write_text(text)
    import_labels(tmp_store, tmp_path / "labels.csv")
    assert labels(pipeline) == expected


@pytest.mark.slow
def test_labels_survive_rescoring_and_an_export_imports_again(tmp_path):
    archive, table = write(tmp_path / "posts.jsonl", POSTS), tmp_path / "labels.csv"
    first, second = tmp_path / "a.db", tmp_path / "b.db"
    replay(archive, "--store", first)
    run("copy", first, second)
    assert "post untrusted" in run("label", LONG_ID, "false", "--note", "Why", "--store", first).stdout
    run("rescore", "--store", first)
    run("export", "posts", "--where", "label=untrusted", "--output", table, "--store", first)
    with table.open("a") as file:
        file.write(table.read_text().splitlines()[1].replace(str(LONG_ID), "99"))
    done = run("import", "labels", table, "--store", second).stdout
    assert "Labelled 1 post and" in done
    assert "labels.csv, line 3" in done
    assert export("posts", second) == export("posts", first)
