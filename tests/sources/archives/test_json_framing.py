import codecs
import json
import tracemalloc

import pytest

from credstream.core.events import MAX_REJECT_BYTES
from credstream.sources.archives.content import FileReader
from credstream.sources.archives.stream import MAX_RECORD_BYTES, MIB, Stream
from tests.made_up.archives import lines, numbers, v1_post

POSTS = [v1_post(number, retweeted_status=v1_post(9), coordinates=[1.5e-7, -2, True]) for number in range(3)]
CLEAN = lines(*POSTS)
PRETTY_ARRAY = json.dumps(POSTS, indent=2).encode()
SAVED = {
    "no final newline": CLEAN.rstrip(),
    "CRLF and blank lines": CLEAN.replace(b"\n", b"\r\n\r\n"),
    "CR": CLEAN.replace(b"\n", b"\r"),
    "BOM on each of three joined files": b"".join(codecs.BOM_UTF8 + lines(post) for post in POSTS),
    "UTF-16": "\r\n".join(json.dumps(post, ensure_ascii=False) for post in POSTS).encode("utf-16"),
    "no separator": CLEAN.replace(b"\n", b""),
    "array": json.dumps(POSTS).encode(),
    "array with a post per line": b"[\n" + b",\n".join(CLEAN.splitlines()) + b"\n]\n",
    "an array per line": lines(POSTS[:2], [], POSTS[2:]),
    "array of pages": json.dumps([{"statuses": POSTS[:1]}, {"statuses": POSTS[1:]}]).encode(),
    "pretty array": PRETTY_ARRAY,
    "array whose posts begin with different keys": json.dumps(
        [{f"k{at}": 0} | post for at, post in enumerate(POSTS)]
    ).encode(),
    "pretty objects": "\n".join(json.dumps(post, indent="\t") for post in POSTS).encode(),
}


def entries(chunks):
    return FileReader().entries(Stream(iter(chunks)), "made up", None)


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("chunk_size", [1, 7, 100_000])
def test_however_it_is_saved_and_arrives_it_reads_the_same(read, name, chunk_size):
    content = SAVED[name]
    chunks = (content[at : at + chunk_size] for at in range(0, len(content), chunk_size))
    assert [entry.item for entry in entries(chunks)] == read(CLEAN)


def test_entries_know_their_line(archive):
    assert [entry.line for entry in archive(b"\n" + lines(POSTS[0]) + b"junk\n\n" + lines(POSTS[1]))] == [
        2,
        3,
        5,
    ]
    starts = [number for number, line in enumerate(PRETTY_ARRAY.splitlines(), 1) if line == b"  {"]
    assert [entry.line for entry in archive(PRETTY_ARRAY)] == starts


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("wrap", [list, lambda posts: {"statuses": posts}])
def test_a_truncated_array_keeps_all_before_the_cut(read, indent, wrap):
    content = json.dumps(wrap(POSTS), indent=indent).encode()
    items = read(content[: content.index(b"Tide 2")])
    assert numbers(items) == [0, 1, None]
    assert "truncated" in items[-1].reason


def test_an_array_cut_between_posts_says_so(read):
    assert "truncated" in read(json.dumps(POSTS).encode()[:-1])[3].reason


@pytest.mark.parametrize("name", ["array", "array with a post per line", "pretty array", "pretty objects"])
def test_damage_in_one_element_costs_only_that_one(read, name):
    assert numbers(read(SAVED[name].replace(b'"Tide 1', b"Tide 1"))) == [0, None, 2]


@pytest.mark.parametrize(
    "poison",
    [
        b"[" * 100_000,
        b"[" * 5_000 + b"]" * 5_000,
        b'{"a":' * 5_000 + b"1" + b"}" * 5_000,
        lines(v1_post(text="\ud83c")).rstrip(),
        lines(v1_post()).rstrip().replace(b"Tide", b"\xff"),
        lines(v1_post()).rstrip().replace(b": 100", b": " + b"9" * 5_000),
        b"\0\0\0",
        b"null",
        b"[1, 2, 3]",
        b"[INFO] reconnected",
    ],
    ids=lambda poison: repr(poison[:12]),
)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_poison_line_costs_only_itself(read, poison, place):
    content, expected = CLEAN.splitlines()[:2], [0, 1]
    content.insert(place, poison)
    expected.insert(place, None)
    assert numbers(read(b"\n".join(content) + b"\n")) == expected


@pytest.mark.slow
@pytest.mark.parametrize(("before", "between", "after"), [(b"", b"\n", b"\n"), (b"[", b",", b"]")])
def test_a_100_mb_record_is_skipped_without_being_held(before, between, after):
    first, _, last = CLEAN.splitlines()
    chunks = [before + first + between + b'{"text":"', *[b"x" * MIB] * 100, b'"}' + between + last + after]
    tracemalloc.start()
    found = list(entries(chunks))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert numbers(entry.item for entry in found) == [0, None, 2]
    assert "larger than 16 MiB" in found[1].item.reason
    assert len(found[1].raw) == MAX_REJECT_BYTES + 1
    assert peak < 4 * MAX_RECORD_BYTES


def test_an_endless_array_is_streamed():
    def chunks():
        yield b"["
        while True:
            yield CLEAN.replace(b"\n", b",")

    found = entries(chunks())
    assert numbers(next(found).item for _ in range(300)) == [0, 1, 2] * 100
