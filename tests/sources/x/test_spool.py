import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from credstream.core.errors import CredstreamError
from credstream.core.fields import DAY, now
from credstream.sources.x.spool import Record, Spool, purge_spool, spool_folder
from credstream.store.info import read_info
from credstream.store.opening import open_store
from tests.made_up.archives import v2_user
from tests.made_up.streams import iso, x_id, x_ids, x_line, x_post

SEGMENTS = Path(__file__).with_name("first_release_spool")
"""Three made-up posts and a gap, as the spool of release 0.1.0 wrote them."""
SECRET = "tea at 5 Elm Street"


def drained(spool):
    raws = []
    while not spool.is_empty:
        raws += [record.raw for record in spool.oldest()]
        spool.drop_oldest()
    return raws


def on_disk(folder):
    """By another process, because closing a file ends the locks that this one has on it."""
    return subprocess.run(["cat", *folder.iterdir()], capture_output=True, check=True).stdout


def default_folder(harness):
    with open_store(harness.settings.store, create=True) as store:
        return spool_folder(harness.settings.store, read_info(store).store_id)


def purge(harness, **what):
    return harness.read(lambda store: purge_spool(store, harness.settings.store, **what))


def test_records_come_back_in_order_after_a_restart(tmp_path):
    raws = [b"record %d" % number for number in range(6000)]
    with Spool(tmp_path, 2**20) as spool:
        for spent, raw in enumerate(raws):
            spool.append(Record(spent, None, raw))
        size = spool.size
    with Spool(tmp_path, 2**20) as spool:
        assert (spool.size, spool.newest_record().spent) == (size, 5999)
        spool.append(Record(0, None, b"last"))
        assert drained(spool) == [*raws, b"last"]
        spool.sync()
        assert b"record 1" not in on_disk(tmp_path)
    assert len(on_disk(tmp_path)) < 20_000


def test_a_record_that_comes_while_a_batch_is_sent_stays(tmp_path):
    with Spool(tmp_path, 2**20) as spool:
        spool.append(Record(1, None, b"first"))
        spool.oldest()
        spool.append(Record(2, None, b"second"))
        spool.drop_oldest()
        assert drained(spool) == [b"second"]


def test_only_its_owner_can_read_the_spool(tmp_path):
    with Spool(tmp_path / "spool", 2**20) as spool:
        spool.append(Record(1, None, b"post"))
        assert {path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")} == {0}


def test_a_spool_of_the_first_release_is_stored(harness):
    folder = shutil.copytree(SEGMENTS, default_folder(harness))
    with harness.follow_x() as run:
        run.wait_for(harness.has(x_ids([1, 2, 3])))
    assert (harness.ledger().read, harness.gaps()[0].reason) == (3, "closed")
    assert list(folder.glob("*.spool")) == []


@pytest.mark.parametrize("tail", [b"", b"\0", b"\0\0\0\x40\x82", bytes(4096)], ids=len)
def test_an_old_spool_is_taken_over_once_despite_a_torn_end_and_a_crash(tmp_path, monkeypatch, tail):
    shutil.copytree(SEGMENTS, tmp_path, dirs_exist_ok=True)
    first = min(tmp_path.iterdir())
    first.write_bytes(first.read_bytes() + tail)
    with monkeypatch.context() as patched, pytest.raises(SystemExit):
        patched.setattr(Path, "unlink", lambda *_, **__: sys.exit())
        Spool(tmp_path, 2**20)
    with Spool(tmp_path, 2**20) as spool:
        assert [record.spent for record in spool.oldest()] == [1, 2, 2, 3]


def test_two_streamers_cannot_share_a_spool(tmp_path):
    with Spool(tmp_path, 1), pytest.raises(CredstreamError, match="Another credstream"):
        Spool(tmp_path, 1)
    with Spool(tmp_path, 1) as spool:
        assert spool.is_empty


def test_an_unusable_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(CredstreamError, match=r"file/spool: .*--x-spool-dir"):
        Spool(tmp_path / "file" / "spool", 1)


def test_the_x_source_needs_no_module_that_windows_lacks():
    program = "import sys; sys.modules['fcntl'] = None; import credstream.sources.x.source"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def lines_around_a_secret():
    """Post 1 of account 9 is edited, retweeted and quoted. Post 5 has nothing to do with it."""
    old = {"created_at": iso(now() - 900 * DAY)}
    secret = x_post(1, SECRET, 9, edit_history_tweet_ids=[x_id(1), x_id(2)], **old)
    includes = {"tweets": [secret], "users": [v2_user(9, description=SECRET), v2_user(4)]}
    retweet = x_post(3, f"RT @heron9: {SECRET}", 4, referenced_tweets=[{"type": "retweeted", "id": x_id(1)}])
    quote = x_post(4, "more tea", 4, referenced_tweets=[{"type": "quoted", "id": x_id(1)}])
    return [
        {"data": x_post(1, SECRET, 9, **old)},
        {"data": secret | {"id": x_id(2)}},
        {"data": retweet, "includes": includes},
        {"data": quote, "includes": {"tweets": [secret]}},
        x_line(5),
    ]


@pytest.mark.parametrize(
    "what",
    [{"post_ids": [x_id(1)]}, {"post_ids": [x_id(2)]}, {"account_ids": ["9"]}, {"before": now() - 800 * DAY}],
)
def test_a_purge_erases_its_posts_from_the_spool_and_keeps_the_others(harness, what):
    folder = default_folder(harness)
    with Spool(folder, 2**20) as spool:
        for line in lines_around_a_secret():
            spool.append(Record(0, now(), json.dumps(line).encode(), ("tea",)))
        assert purge(harness, **what) == 4
        # The profile's description says the same, and goes only with its account.
        assert on_disk(folder).count(SECRET.encode()) == ("account_ids" not in what)
    with harness.follow_x() as run:
        run.wait_for(harness.has([x_id(5)]))
    texts = {post.id: post.content.text for post in harness.posts().values()}
    assert texts == {x_id(3): "", x_id(4): "more tea", x_id(5): "tea at noon"}


@pytest.mark.slow
def test_a_purge_finds_a_spool_in_a_chosen_folder_and_its_damaged_lines(harness, tmp_path):
    damaged = b'{"data":{"id":"%b","text":"%b\r\n' % (x_id(1).encode(), SECRET.encode())
    harness.x.scripts.append([damaged, x_line(1, SECRET), x_line(2)])
    with harness.follow_x(ingest=False, spool_dir=str(tmp_path / "chosen")) as run:
        (folder,) = run.wait_for(lambda: list(tmp_path.glob("chosen/*")))
        run.wait_for(lambda: harness.state("x") and x_id(2).encode() in on_disk(folder))
        assert purge(harness, post_ids=[x_id(1)]) == 2
        assert SECRET.encode() not in on_disk(folder)
        assert x_id(2).encode() in on_disk(folder)


def test_a_purge_reaches_a_spool_of_the_first_release(harness):
    folder = shutil.copytree(SEGMENTS, default_folder(harness))
    assert purge(harness, post_ids=[x_id(2)]) == 1
    assert [b"made-up tea %d" % number in on_disk(folder) for number in (1, 2, 3)] == [True, False, True]


def test_a_purge_makes_no_spool(harness):
    folder = default_folder(harness)
    assert (purge(harness, post_ids=[x_id(1)]), folder.parent.exists()) == (0, False)
