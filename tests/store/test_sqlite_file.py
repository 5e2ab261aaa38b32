"""The SQLite store as a file among others."""

import os
import shutil
import stat
from pathlib import Path

import pytest

from credstream.core.errors import CredstreamError
from credstream.store.opening import open_store
from tests.made_up.tweets import tweet
from tests.support.pipeline import Pipeline


def files_of(store):
    return sorted(Path(store.name).parent.glob("tmp.db*"))


def test_only_its_owner_can_read_the_store(tmp_store):
    Pipeline(tmp_store).feed(tweet(1))
    assert [stat.S_IMODE(path.stat().st_mode) for path in files_of(tmp_store)] == [0o600] * 3


@pytest.mark.parametrize("doomed", ["tmp.db*", "tmp.db", "tmp.db-wal"])
def test_a_writer_stops_when_its_files_are_deleted(tmp_store, tmp_path, doomed):
    pipeline = Pipeline(tmp_store).feed(tweet(1))
    for path in tmp_path.glob(doomed):
        path.unlink()
    with pytest.raises(CredstreamError, match="was deleted or replaced while in use"):
        pipeline.feed(tweet(2))


def test_the_main_file_alone_holds_all_up_to_the_last_refresh(tmp_store, tmp_path):
    Pipeline(tmp_store).feed(tweet(1)).maintenance.refresh()
    with open_store(str(shutil.copy(tmp_store.name, tmp_path / "alone.db"))) as alone:
        assert list(Pipeline(alone).posts()) == ["1"]


def test_a_store_on_a_read_only_disk_can_be_read(small_store, tmp_path, command, rows, monkeypatch):
    (folder := tmp_path / "disk").mkdir()
    store = ["--store", shutil.copy(small_store, folder / "town.db")]
    with open_store(str(store[1])) as opened:
        Pipeline(opened).store_only(tweet(900))  # so that the snapshot is behind
    before = store[1].read_bytes()
    access = os.access  # Permissions do not bind root, who may run this.
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK and access(path, mode))
    assert len(rows("export", "accounts", *store)) == len(rows("export", "accounts")) + 1
    assert "made_up_1" in command("top", *store).stdout
    assert "readonly" in command("purge", "--post", "100", *store, status=1).stderr
    assert ([path.name for path in folder.iterdir()], store[1].read_bytes()) == (["town.db"], before)
