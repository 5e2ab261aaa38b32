"""`credstream sql` and `Scores.sql`."""

import csv
import io
from pathlib import Path

import pyarrow.parquet
import pytest

import credstream
from credstream.queries.exports.sql import TABLES, table_columns


@pytest.fixture
def scores(small_store):
    return credstream.read(small_store)


@pytest.mark.parametrize("kind", TABLES)
def test_each_table_holds_the_rows_of_its_export(scores, kind):
    table, exported = scores.sql(f"FROM {kind}"), getattr(scores, kind)()
    assert sorted(table.to_pylist(), key=str) == sorted(exported.to_pylist(), key=str)
    assert table.column_names == exported.column_names == list(table_columns()[kind])


def test_tables_can_be_joined_and_are_narrowed_by_the_filters(scores):
    statement = """
        WITH busy AS (FROM Accounts WHERE topic = 'tea' AND followers > 2000)
        SELECT busy.handle, sum(retweet_count) AS retweets FROM posts JOIN busy USING (account_id)
        GROUP BY ALL ORDER BY retweets DESC; -- $bound_0 is only a comment
    """
    assert scores.sql(statement).to_pydict() == {"handle": ["made_up_1", "made_up_5"], "retweets": [42, 40]}
    assert scores.sql(statement, search="rain").to_pylist() == [{"handle": "made_up_1", "retweets": 32}]


def test_any_result_can_be_written_in_every_format(command, rows):
    statement = """
        SELECT sum(1) AS "a,b", 1.5 AS half, min(created_at) AS first, [1, NULL] AS numbers, {x: 1} AS nested,
            INTERVAL 2 DAY AS period, '=1+1' AS "=text", NULL AS nothing FROM posts WHERE post_id = '100'
    """
    assert rows("sql", statement, "--format", "jsonl") == [
        {"a,b": 1, "half": 1.5, "first": "2020-01-01T00:01:40Z", "numbers": [1, None], "nested": {"x": 1}}
        | {"period": "2 days", "=text": "=1+1", "nothing": None}
    ]
    heading, cells = csv.reader(io.StringIO(command("sql", statement, "--format", "csv").stdout))
    assert (heading[0], heading[6]) == ("a,b", "'=text")
    assert cells == ["1", "1.5", "2020-01-01T00:01:40.000Z", "1|", '{"x":1}', "2 days", "'=1+1", ""]
    command("sql", statement, "-o", "result.parquet")
    assert pyarrow.parquet.read_table("result.parquet")["half"].to_pylist() == [1.5]


def test_the_table_is_safe_for_a_terminal_and_says_when_it_is_cut(command):
    shown = command("sql", "SELECT text FROM posts WHERE account_id = '2'").stdout
    assert ("[bold red]" in shown, "\x1b" in shown, "2 rows" in shown) == (True, False, True)
    assert "the first 100 rows" in command("sql", "FROM range(1000000000)").stdout
    assert "text_trust" in command("sql", "--tables").stdout


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("SELEC 1", 'near "SELEC", at character 1'),
        ("", "one SELECT"),
        ("SELECT 1; SELECT 2", "one SELECT"),
        ("DELETE FROM posts", "one SELECT"),
        ("COPY posts TO 'out.csv'", "one SELECT"),
        ("SET enable_external_access = true", "one SELECT"),
        ("FROM 'own.csv'", "no table 'own.csv'"),
        ("FROM read_text('own.csv')", r"read_text\(\) is not allowed"),
        ("FROM (WITH \"own.csv\" AS (SELECT 1) SELECT 1), 'own.csv'", "disabled"),
        ("FROM post_rows", "The tables are posts, accounts"),
        ("FROM temp.posts", "no table 'temp.posts'"),
        ("SHOW TABLES", "The tables are posts, accounts"),
        ("SELECT retweet_cont FROM posts", '(?s)"retweet_cont" not found.*retweet_count'),
        ("SELECT text::INT FROM posts", "Could not convert"),
    ],
)
def test_what_cannot_be_answered_is_refused_with_the_cause(scores, statement, said):
    Path("own.csv").write_text("a\n1\n")
    with pytest.raises(credstream.CredstreamError, match=said):
        scores.sql(statement)
    assert [each.name for each in Path().iterdir()] == ["own.csv"]
