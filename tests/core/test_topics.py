import pytest

from credstream.core.errors import CredstreamError
from credstream.core.topics import Matcher, parse_topic


@pytest.mark.parametrize(
    ("term", "text", "matches"),
    [
        ("tea", "TEA, please", True),
        ("tea", "#tea", True),
        ("tea", "steam teal", False),
        ("#tea", "tea", False),
        ("#tea", "a#tea #teapot", False),
        ("$ACME", "buy $acme.", True),
        ("$acme", "acme $acmes", False),
        ("earl grey", "Earl\n grey", True),
        ('"earl grey"', "earl grey", True),
        ("a b", "a  b", True),
        ("c++", "I write C++.", True),
        ("a.c", "abc", False),
        ("straße", "STRASSE", True),
        ("café", "cafe\u0301", True),
        ("caf", "café", False),
        ("東京", "今日の東京都は雨", True),
        ("tea", "このteaは", True),
        ("tea", "☕\ufe0ftea", True),
        ("भारत", "भारतीय", False),
    ],
)
def test_terms_match_without_case_on_word_boundaries(term, text, matches):
    assert Matcher([parse_topic(f"t={term}")])(text) == (("t",) if matches else ())


def test_without_topics_everything_is_in_all():
    assert Matcher([])("") == ("all",)


def test_the_order_and_case_of_terms_do_not_make_another_topic():
    assert parse_topic("t=b, A") == parse_topic("t = a,B,")


@pytest.mark.parametrize("spec", ["tea", "tea=", "tea=,", "=tea", "a/b=tea", "$a=tea", "all=tea"])
def test_a_malformed_topic_is_refused(spec):
    with pytest.raises(CredstreamError):
        parse_topic(spec)
