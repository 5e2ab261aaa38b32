"""The `--ids-only` and `--pseudonymous` exports."""

from collections import defaultdict

import pytest

from credstream.core.scores import POST_COLUMNS
from tests.made_up.tweets import retweet, tweet, user
from tests.support.pipeline import Pipeline

OF_TEXT = ("topics", "lang", *POST_COLUMNS)
KEY = {"CREDSTREAM_PSEUDONYM_KEY": "a made-up key for tests"}


def test_ids_only_has_nothing_else(rows):
    assert rows("export", "posts", "--ids-only")[0] == {
        "post_id": "100",
        "account_id": "1",
        "topics": ["rain & #wind", "tea"],
    }
    assert rows("export", "accounts", "--ids-only")[0] == {"account_id": "1", "topic": "rain & #wind"}


def test_pseudonymous_rows_hold_no_id_handle_or_text(rows):
    real = [*rows("export", "posts"), *rows("export", "accounts")]
    private = {row.get(field) for row in real for field in ("post_id", "account_id", "handle", "text")}
    shared = [*rows("export", "posts", "--pseudonymous"), *rows("export", "accounts", "--pseudonymous")]
    assert len(shared) == len(real)
    strings = {value for row in shared for value in row.values() if isinstance(value, str)}
    assert strings.isdisjoint(private)
    assert not any({"text", "handle", "cred_social", "raw"} & row.keys() for row in shared)


def test_counts_and_times_are_too_coarse_to_look_up(rows):
    (account,) = rows("export", "accounts", "--pseudonymous", "--account", "5")
    assert (account["followers"], account["friends"]) == (2000, 700)
    assert account["credibility"] == round(rows("export", "accounts", "--account", "5")[0]["credibility"], 2)
    assert {row["created_at"] for row in rows("export", "posts", "--pseudonymous")} == {
        "2020-01-01T00:00:00Z"
    }


@pytest.fixture
def share(tmp_store, rows):
    def export(*posts):
        Pipeline(tmp_store).feed(*posts).score()
        return rows("export", "posts", "--pseudonymous", "--store", tmp_store.name)

    return export


def crowd(first, text, size=5, **more):
    return [tweet(n, user(n), text, **more) for n in range(first, first + size)]


def authors_by_values(shared):
    authors = defaultdict(set)
    for row in shared:
        if not row["is_retweet"]:
            authors[str([row[name] for name in OF_TEXT])].add(row["account_id"])
    return sorted(map(len, authors.values()))


def test_a_common_wording_keeps_its_rough_scores(share, rows, tmp_store):
    shared = share(*crowd(1, "The council has closed the bridge for repairs today"))
    exact = rows("export", "posts", "--store", tmp_store.name)[0]
    for row in shared:
        assert (row["lang"], row["topics"]) == ("en", exact["topics"])
        assert row["text_trust"] in (0.1, 0.3, 0.5, 0.7, 0.9)
        assert abs(row["text_trust"] - exact["text_trust"]) <= 0.1


def test_a_rare_text_hides_among_five_authors(share):
    # Neither one account's repeats nor its retweeters are a crowd to hide in.
    rare = [tweet(n, user(50), "paned o de", lang="cy") for n in range(50, 60)]
    retweets = [retweet(n, user(n), rare[0]) for n in range(60, 70)]
    shared = share(*crowd(1, "tea today"), *crowd(10, "du thé", lang="fr"), *rare, *retweets)
    assert "cy" not in {row["lang"] for row in shared}
    assert authors_by_values(shared) == [5, 6]
    assert not any(row[name] for row in shared if row["is_retweet"] for name in OF_TEXT)


@pytest.mark.parametrize("apart", [{"second": 200_000}, {"retweets": 345}])
def test_a_crowd_on_another_day_or_of_another_reach_hides_nobody(share, apart):
    shared = share(*crowd(1, "tea today"), tweet(9, user(9), "tea today", **apart))
    (blank,) = [row for row in shared if row["lang"] is None]
    assert (blank["created_at"][:10], blank["retweet_count"]) in {("2020-01-03", 0), ("2020-01-01", 100)}


def test_the_order_of_rows_does_not_give_the_ids_away(rows):
    names = [row["post_id"] for row in rows("export", "posts", "--pseudonymous")]
    assert names == sorted(names)


def test_exports_join_under_one_key_only(rows):
    def accounts_in(kind, **variables):
        return {row["account_id"] for row in rows("export", kind, "--pseudonymous", **variables)}

    assert accounts_in("posts", **KEY) == accounts_in("accounts", **KEY)
    assert accounts_in("posts", **KEY).isdisjoint(accounts_in("posts", CREDSTREAM_PSEUDONYM_KEY="x" * 16))
    assert accounts_in("posts").isdisjoint(accounts_in("posts"))
    posts = rows("export", "posts", "--pseudonymous", **KEY)
    assert len({row["retweet_of"] for row in posts} & {row["post_id"] for row in posts}) == 1
