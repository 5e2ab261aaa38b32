"""The `--ids-only` and `--pseudonymous` exports."""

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
