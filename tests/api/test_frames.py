"""Data in memory gives what the same data gives as a file. All of it is made up."""

import json
import sqlite3
from collections import namedtuple
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
import tweepy

import credstream
from credstream.sources.archives import Archives, TableSettings, objects
from tests.made_up import tweets

ID = 1633958361080922115
V1 = [
    tweets.tweet(ID, second=1, in_reply_to_status_id=ID + 9, in_reply_to_status_id_str=str(ID + 9)),
    tweets.retweet(ID + 2, tweets.user(2), tweets.tweet(ID + 1, second=1), second=2),
    tweets.delete(ID + 3),
]
V2 = [
    {"id": "1", "author_id": "7", "created_at": "2023-03-09T22:30:05Z", "text": "#tea", "entities": entities}
    for entities in ({"hashtags": [{"tag": "tea"}]}, {"mentions": [{"username": "bo"}]})
]
CSV = f"""Tweet Id,Datetime,Username,Text,followers,in_reply_to_status_id
{ID},2023-03-09 22:30:05,ana,"Spring tide, #quay",1520,
{ID + 2},2023-03-09 22:30:05,bo,@ana is it?,,{ID}
"""
SHAPES = {
    "list": list,
    "generator": iter,
    "pandas": pd.DataFrame,
    "pandas' records": lambda records: pd.DataFrame(records).to_dict("records"),
    "column": pd.Series,
    "lines": lambda records: map(json.dumps, records),
    "Polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "Arrow": lambda records: pa.Table.from_struct_array(pa.array(records)),
}


def from_file(name, content):
    Path(name).write_bytes(content)
    return [entry.item for entry in Archives([name])]


def from_memory(data, **columns):
    [part], settings = objects.parts_of(data), TableSettings(columns)
    return [entry.item for entry in Archives([objects.save(part, Path("saved"), settings)], settings)]


@pytest.mark.parametrize("records", [V1, V2], ids=["v1.1", "v2"])
@pytest.mark.parametrize("shape", SHAPES)
def test_an_apis_objects_are_read_as_from_a_file(records, shape):
    assert from_memory(SHAPES[shape](records)) == from_file("posts.jsonl", tweets.as_lines(records))


def test_parquet_pads_objects_with_nulls_too():
    pa.parquet.write_table(SHAPES["Arrow"](V2), "posts.parquet")
    assert [entry.item for entry in Archives(["posts.parquet"])] == from_memory(V2)


def test_tweepys_objects_are_records():
    assert from_memory([tweepy.models.Status.parse(None, each) for each in V1[:2]]) == from_memory(V1[:2])
    posts = [
        each | {"edit_history_tweet_ids": ["1"], "created_at": "2023-03-09T22:30:05.000Z"} for each in V2
    ]
    assert from_memory(tweepy.Response(list(map(tweepy.Tweet, posts)), {}, [], {})) == from_memory(posts)


def test_a_flat_frame_is_read_as_its_csv_file():
    expected = from_file("posts.csv", CSV.encode())
    assert [each.post.reply_to_post for each in expected] == [None, str(ID)]
    typed = pd.read_csv("posts.csv", dtype_backend="numpy_nullable", parse_dates=["Datetime"])
    for frame in (
        pd.read_csv("posts.csv", dtype=str),
        typed,
        typed.set_index("Tweet Id"),
        typed.assign(Text=typed["Text"].str.encode("utf-8"), Username=typed["Username"].astype("category")),
        pl.read_csv("posts.csv", try_parse_dates=True),
        pa.Table.from_pandas(typed).to_reader(),
    ):
        assert from_memory(frame) == expected


def test_rows_may_be_named_tuples_with_numpys_values():
    row = namedtuple("Row", "id text created_at handle followers")
    rows = [row(np.int64(ID), np.str_("tea"), np.datetime64("2023-03-09T22:30:05", "ns"), "ana", np.nan)]
    [post] = (each.post for each in from_memory(rows))
    at = datetime(2023, 3, 9, 22, 30, 5, tzinfo=UTC).timestamp() * 1000
    assert (post.id, post.text, post.created_at, post.profile.followers) == (str(ID), "tea", at, None)


def test_ids_that_became_floats_are_refused_before_a_store_is_made():
    Path("posts.csv").write_text(CSV)
    frame = pd.read_csv("posts.csv")
    with pytest.raises(
        credstream.CredstreamError, match=r"floats.*`in_reply_to_status_id` \(first in row 1\)"
    ):
        credstream.replay(frame, store="posts.db")
    assert not Path("posts.db").exists()
    assert [each.post.id for each in from_memory(frame, reply_to_post="")] == [str(ID), str(ID + 2)]


def test_a_frame_of_something_else_says_what_it_lacks():
    with pytest.raises(credstream.CredstreamError, match=r"DataFrame: no posts.*no date or author"):
        credstream.replay(pd.DataFrame({"text": ["tea"]}))


@pytest.mark.slow
def test_a_generator_runs_on_the_callers_thread_and_rejects_name_their_rows(caplog):
    database = sqlite3.connect(":memory:")  # which refuses any other thread
    broken = tweets.tweet(5) | {"created_at": "soon"}
    records = (each for each in [*V1[:2], broken] if database.execute("SELECT 1"))
    with credstream.replay(records) as scores:
        assert scores.posts()["post_id"].to_pylist() == [str(ID), str(ID + 1), str(ID + 2)]
        assert [(each["origin"], each["line"]) for each in scores.rejects().to_pylist()] == [("generator", 2)]
        [source] = scores.provenance()["inputs"]
    assert (source["kind"], source["name"]) == ("python", "generator")
    assert "Rejected 1 of 3: the date cannot be read" in caplog.text
