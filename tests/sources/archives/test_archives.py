import gzip
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from credstream.core.errors import CredstreamError
from credstream.sources.archives import Archives, read_bytes
from tests.made_up.archives import (
    as_zip,
    lines,
    numbers,
    rtweet_row,
    table,
    v1_post,
    v1_user,
    v2_post,
    v2_user,
)


def test_a_missing_path_is_an_error_before_anything_is_read(tmp_path):
    with pytest.raises(CredstreamError, match=r"Cannot read .*nowhere: No such file"):
        Archives([tmp_path, tmp_path / "nowhere"])


def test_a_folder_is_read_in_order_and_its_readme_is_only_mentioned(tmp_path):
    files = {
        "b/2.gz": gzip.compress(lines(v1_post(2))),
        "a.csv": table(rtweet_row(1)),
        "README": b"Tides\n" * 50,
    }
    (tmp_path / "b").mkdir()
    for name, content in (files | {".DS_Store": b"\0"}).items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "b/up").symlink_to(tmp_path)
    archives = Archives([tmp_path])
    assert numbers(entry.item for entry in archives) == [1, 2]
    assert archives.position == archives.size == sum(map(len, files.values()))
    assert archives.unusable == [f"{tmp_path}/README: no posts: it appears to be text that is not JSON"]
    assert not archives.unusable_named


@pytest.mark.parametrize(
    ("content", "appearance"),
    [
        (b"", "empty"),
        (b"[]", "empty"),
        (b",\nebb\n", "text that is not JSON"),
        (as_zip({"folder/": b""}), "has no files"),
        (lines(v1_user(status=v1_post())) * 5, "user profiles"),
        (lines({"data": [v2_user()], "meta": {}}), "user profiles"),
        (table(v1_user()), "user profiles"),
        (lines({"data": [{"start": "a", "end": "b", "tweet_count": 3}]}), "counts"),
        (lines({"data": [{"id": "1", "name": "Tides", "member_count": 3}]}), "lists"),
        (lines({"depth": 3, "\x1b[2J": 4}), r"keys: depth, \x1b[2J"),
        (table({"depth": 3, "place": "bay"}), "columns: depth, place"),
        (table({"status_id": 3, "created_at": "", "text": ""}), "no author of a post"),
        (b"1305000000000000001\n1305000000000000002\n", "ids without their posts"),
        (repr(v1_post()).encode(), "Python objects"),
        (b"MIT License\n\nCopyright nobody\n", "a licence"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (lines(v1_post()).decode().encode("utf-16-le"), "UTF-16"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_something_else_gives_one_message_and_no_rejects(archive, content, appearance):
    archives = archive(content)
    assert list(archives) == []
    assert [appearance in message for message in archives.unusable] == [True]
    assert archives.unusable_named


def test_a_page_of_users_is_recognised_after_a_page_of_posts(tmp_path):
    (tmp_path / "a").write_bytes(lines({"data": [v2_post(0), v2_post(1)]}))
    (tmp_path / "b").write_bytes(lines({"data": [v2_user(1), v2_user(2)]}))
    archives = Archives([tmp_path])
    assert numbers(entry.item for entry in archives) == [0, 1]
    assert "user profiles" in archives.unusable[0]


def test_a_good_file_whose_first_lines_are_damaged_is_read(archive):
    archives = archive(b"reconnecting, please wait\n" * 2000 + lines(v1_post()))
    assert numbers(entry.item for entry in archives) == [None] * 2000 + [0]
    assert archives.unusable == []


def test_a_file_with_only_notices_is_usable(archive):
    archives = archive(lines({"limit": {"track": 3}}))
    assert len(list(archives)) == 1
    assert archives.unusable == []


@pytest.mark.parametrize("raw", [b"junk", b'{"cut', lines(v1_user())])
def test_a_reject_that_is_still_unusable_comes_back(raw):
    assert numbers(entry.item for entry in read_bytes(raw, "again")) == [None]


@pytest.mark.parametrize(
    "content",
    [
        lines({"id": 1, "text": "", "created_at": 2e9, "user": {"id": 1}}),
        gzip.compress(lines(v1_post())),
        table(rtweet_row()),
    ],
    ids=["JSON", "gzip", "CSV"],
)
def test_a_pipe_yields_what_it_has_without_waiting_for_more(monkeypatch, content):
    reading, writing = os.pipe()
    with os.fdopen(reading) as stdin, ThreadPoolExecutor() as pool, os.fdopen(writing, "wb", 0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        pipe.write(content)
        archives = Archives(["-"])
        entry = pool.submit(next, iter(archives)).result(timeout=10)
        assert (entry.origin, entry.item.post.author_id, archives.size) == ("stdin", "1", None)


def test_the_keys_of_foreign_json_are_shown_as_written_with_only_control_characters_escaped(tmp_path):
    (path := tmp_path / "other.json").write_bytes(lines({"Publicación": 1, "a\x1b[2J": 2}))
    archives = Archives([path])
    assert list(archives) == []
    assert archives.unusable[0].endswith("(keys: Publicación, a\\x1b[2J)")
