import gzip
import random
import tarfile
import zipfile

import pytest
import zstandard

from credstream.sources.archives.stream import MAX_CONTAINER_DEPTH, MIB
from tests.made_up.archives import COMPRESSORS, CONTAINERS, as_tar, as_zip, lines, numbers, v1_post

FEW = lines(*map(v1_post, range(3)))
NOISE = random.Random(1)
MANY = lines(*(v1_post(number, text=NOISE.randbytes(100).hex()) for number in range(1500)))


@pytest.mark.parametrize("outer", CONTAINERS)
@pytest.mark.parametrize("inner", CONTAINERS)
def test_any_container_in_any_other(read, outer, inner):
    assert numbers(read(CONTAINERS[outer](CONTAINERS[inner](FEW)))) == [0, 1, 2]


@pytest.mark.parametrize("name", [*COMPRESSORS, "tar"])
def test_joined_archives_are_all_read(read, name):
    assert numbers(read(CONTAINERS[name](FEW) * 2)) == [0, 1, 2] * 2


@pytest.mark.parametrize(
    "bundle",
    [
        as_tar,
        lambda members: as_tar(members, tarfile.GNU_FORMAT),
        as_zip,
        lambda members: as_zip(members, zipfile.ZIP_STORED),
    ],
)
def test_members_are_named_and_a_readme_among_them_is_only_mentioned(archive, bundle):
    name = "é" * 80 + "/29.json.bz2"
    archives = archive(bundle({"README": b"Tides\n", "__MACOSX/._a": b"\0", name: COMPRESSORS["bzip2"](FEW)}))
    assert [entry.origin.partition("/archive/")[2] for entry in archives] == [name] * 3
    assert ["archive/README: no posts" in message for message in archives.unusable] == [True]
    assert not archives.unusable_named


@pytest.mark.parametrize("name", CONTAINERS)
def test_a_truncated_archive_keeps_all_before_the_cut_and_says_so(read, name):
    content = CONTAINERS[name](MANY)
    items = read(content[: len(content) * 3 // 4])
    kept = [number for number in numbers(items) if number is not None]
    assert kept == list(range(len(kept)))
    assert len(kept) > (800 if name in ("bzip2", "zstd") else 1090)  # those two unpack only whole blocks
    assert f"the {name} " in items[-1].reason
    assert "truncated" in items[-1].reason


def test_a_tar_cut_between_members_says_so(read):
    content = as_tar({"a": FEW, "b": FEW})
    items = read(content[: content.index(b"b\0\0\0")])
    assert numbers(items) == [0, 1, 2, None]


def test_a_damaged_tar_header_is_not_taken_for_the_end(read):
    items = read(as_tar({"a": FEW, "b": FEW}).replace(b"b\0\0\0", b"c\0\0\0"))
    assert numbers(items) == [0, 1, 2, None]
    assert "a header in the tar archive is damaged" in items[-1].reason


def test_a_huge_name_in_a_tar_is_not_read(read):
    assert numbers(read(as_tar({"a": FEW, "b" * 2 * MIB: FEW}))) == [0, 1, 2, None]


@pytest.mark.parametrize("name", COMPRESSORS)
def test_damage_in_a_later_stream_is_not_taken_for_the_end(read, name):
    good = COMPRESSORS[name](FEW)
    assert numbers(read(good + b"??" + good[2:])) == [0, 1, 2, None]


def test_a_damaged_member_does_not_cost_the_next(read):
    assert numbers(read(as_tar({"a": gzip.compress(FEW)[:12], "b": FEW}))) == [None, 0, 1, 2]


def test_nesting_has_a_limit(read):
    content = FEW
    for _ in range(MAX_CONTAINER_DEPTH):
        content = gzip.compress(content)
    assert numbers(read(content)) == [0, 1, 2]
    assert "nested more than 6 deep" in read(gzip.compress(content))[0].reason


@pytest.mark.slow
@pytest.mark.parametrize("wrap", [bytes, CONTAINERS["zip"]])
def test_a_bomb_is_refused_and_what_came_before_it_is_kept(archive, wrap):
    hundred_gigabytes = zstandard.compress(b"x" * 64 * MIB) * 1600
    archives = archive(wrap(zstandard.compress(FEW) + hundred_gigabytes))
    items = [entry.item for entry in archives]
    assert numbers(items) == [0, 1, 2, None]
    assert "decompression bomb" in items[-1].reason


@pytest.mark.slow
def test_a_bomb_of_tiny_lines_is_refused_before_it_floods_the_rejects(read):
    items = read(zstandard.compress(FEW + b"x\n" * 16 * MIB))
    assert len(items) < 300_000
    assert "decompression bomb" in items[-1].reason
