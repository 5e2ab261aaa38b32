"""Every fact check here is made up."""

import gzip
import json

import pytest

from credstream.core.errors import CredstreamError
from credstream.core.factchecks import FactCheck
from credstream.sources.lists.factchecks import read_factcheck_list
from tests.made_up.factchecks import write_table

URL = "https://checks.example/tea?a=1&copy=2"
TEA = FactCheck("Tea & toast cure colds", "No cure", "False", URL, "Made-up Checks")
REVIEW = {
    "@type": "ClaimReview",
    "claimReviewed": " Tea &amp; toast\ncure colds",
    "name": "No cure",
    "url": URL,
    "author": {"@type": "Organization", "name": "Made-up Checks"},
    "reviewRating": {"@type": "Rating", "ratingValue": 1, "bestRating": 5, "alternateName": "False"},
    "itemReviewed": {"@type": "Claim", "author": {"name": "A. Claimant"}, "url": "https://hoax.example"},
}
OF_GOOGLE = {
    "publisher": {"name": "Made-up Checks"},
    "url": URL,
    "title": "No cure",
    "textualRating": "False",
}
FLAT = {"Claim": TEA.claim, "Title": "No cure", "Verdict": "False", "URL": URL, "Publisher": TEA.publisher}
SHAPES = {
    "alone": REVIEW,
    "list": [REVIEW],
    "graph": {"@context": "https://schema.org", "@graph": [{"@type": "WebPage", "name": "Home"}, REVIEW]},
    "feed": {"@type": "DataFeed", "dataFeedElement": [{"item": None}, {"item": [REVIEW]}]},
    "expanded": REVIEW | {"author": [REVIEW["author"]], "name": [{"@value": "No cure"}]},
    "google": {"claims": [{"text": TEA.claim, "claimant": "A. Claimant", "claimReview": [OF_GOOGLE]}]},
    "records": [FLAT],
}


def read(tmp_path, data, name="checks.json"):
    (path := tmp_path / name).write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
    return read_factcheck_list(path)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_shape_gives_the_same_fact_check(tmp_path, shape, encoding):
    assert read(tmp_path, json.dumps(SHAPES[shape], indent=2).encode(encoding)) == ([TEA], {})


def test_lines_may_be_packed_and_what_is_skipped_is_counted(tmp_path):
    lines = [REVIEW, REVIEW, REVIEW | {"claimReviewed": None}, REVIEW | {"claimReviewed": "Tea is blue"}]
    found = read(tmp_path, gzip.compress("\n".join(map(json.dumps, lines)).encode()), "checks.jsonl.gz")
    assert [check.claim for check in found.checks] == [TEA.claim, "Tea is blue"]
    assert list(found.problems.values()) == [1, 1]


def test_reviews_in_script_tags_are_read(tmp_path):
    reviews = [REVIEW, REVIEW | {"claimReviewed": "Tea is <b>blue</b>"}]
    lines = [f'<script type="application/ld+json">{json.dumps(each)}</script>\n' for each in reviews]
    page = ["<html><script>let a = {};</script>", *lines, "<p>Tea</p></html>"]
    for parts in (lines, page):
        found = read(tmp_path, "".join(parts).encode(), "fact_checks.txt")
        assert [check.claim for check in found.checks] == [TEA.claim, "Tea is <b>blue</b>"]


@pytest.mark.parametrize("key", ["claimReviewed", "claim"])
def test_half_a_character_spoils_only_itself(tmp_path, key):
    found = read(tmp_path, [{key: "Cut \ud83d"}, {key: "\ude00 Whole \U0001f600 \\ud83d"}])
    assert [check.claim for check in found.checks] == ["Cut \ufffd", "\ufffd Whole \U0001f600 \\ud83d"]


def test_a_bare_review_gets_its_score_as_the_verdict_and_its_site_as_the_publisher(tmp_path):
    bare = {"claimReviewed": "Tea", "url": URL, "reviewRating": {"ratingValue": 1, "bestRating": "5"}}
    assert read(tmp_path, bare).checks == [FactCheck("Tea", None, "1 of 5", URL, "checks.example")]


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)//https://a.example", "data:text/html,x", "//a.example", "https://", "N/A"]
)
def test_only_a_web_address_is_kept(tmp_path, url):
    found = read_factcheck_list(write_table(tmp_path / "checks.csv", ("Tea", "", "False", url)))
    assert found.checks == [FactCheck("Tea", verdict="False")]
    assert "not http" in next(iter(found.problems))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no column claim"),
        (b"claim,url\n,https://a.example\n", "no fact check with a claim"),
        (json.dumps(REVIEW).encode()[:-9], "truncated"),
        (b'{"claimReviewed": ' + b"[" * 100_000, "Cannot read"),
    ],
    ids=["empty", "no claim", "truncated", "deep"],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, data, cause):
    with pytest.raises(CredstreamError, match=cause) as error:
        read(tmp_path, data)
    assert "checks.json" in str(error.value)


def test_too_many_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("credstream.sources.lists.factchecks.MAX_CHECKS", 2)
    with pytest.raises(CredstreamError, match="more fact checks than the 2"):
        read(tmp_path, b"claim\none\ntwo\nthree\n")


def test_the_claims_of_checkthat_are_read_as_they_are(shared_data):
    checks = read_factcheck_list(shared_data / "factchecks" / "verified_claims.docs.tsv.zst").checks
    assert len(checks) > 10_300 and all(check.title and not check.url for check in checks[:100])
