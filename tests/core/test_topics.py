import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from credstream.core.errors import CredstreamError
from credstream.core.topics import Matcher, Topic, check_topics, parse_rule, parse_topic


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
        ("#PlazaYRincon", "#PLAZAYRINCÓN", True),
        ("#PlazaYRincón", "#plazayrincon", True),
        ("istanbul", "İSTANBUL", True),
        ("мои", "мой", False),
        ("かき", "かぎ", False),
        ("東京", "今日の東京都は雨", True),
        ("tea", "このteaは", True),
        ("tea", "☕\ufe0ftea", True),
        ("भारत", "भारतीय", False),
        ("tea", "\ud83d tea", True),
        ("tea,teapot", "a teapot", True),
        ("snp AND deal", "Deal, says the SNP", True),
        ("snp AND deal", "the snp", False),
        ("snp AND trade deal", "snp: deal on trade", False),
        ('"trade deal" snp', "snp on the trade deal", True),
        ("snp OR labour", "labour", True),
        ("snp -labour", "the snp", True),
        ("snp -labour", "snp and Labour", False),
        ("snp -labour", "snp, belaboured", True),
        ("snp -labour,tory", "tory and labour", True),
        ('snp -"labour party"', "snp and labour", True),
        ("snp AND NOT labour party", "snp and the labour party", False),
        ("snp -#ad", "snp #ad", False),
        ("rock and roll", "roll and rock", False),
        ('"NOT my president"', "not my president", True),
        ("-5", "it is -5 outside", True),
        ("covid-19", "covid-19", True),
        ('"a*"', "got an A*", True),
    ],
)
def test_terms_match_without_case_on_word_boundaries(term, text, matches):
    assert Matcher([parse_topic(f"t={term}")])(text) == (("t",) if matches else ())


def test_without_topics_every_post_is_on_the_topic_all():
    assert Matcher([])("") == ("all",)


def test_the_order_and_case_of_terms_do_not_make_another_topic():
    assert parse_topic("t=b, A") == parse_topic("t = a,B,")


@pytest.mark.parametrize("spec", ["tea", "tea=", "tea=,", "=tea", "a/b=tea", "$a=tea", "all=tea"])
def test_a_malformed_topic_is_refused(spec):
    with pytest.raises(CredstreamError):
        parse_topic(spec)


@pytest.mark.parametrize(
    ("terms", "advice"),
    [
        ("snp,-labour", "with no comma"),
        ("snp AND", "on each side"),
        ("OR snp", "on each side"),
        ("snp -snp", "excludes what it requires"),
        ("(snp OR labour) AND deal", "no brackets"),
        ("vaccin*", "no wildcards"),
        ("snp lang:en", "--rule"),
        ("snp|labour", "a comma for either"),
    ],
)
def test_syntax_that_would_match_nothing_is_refused_with_advice(terms, advice):
    with pytest.raises(CredstreamError, match=advice):
        parse_topic(f"t={terms}")


def test_a_stored_phrase_stays_text_whatever_it_looks_like():
    topic = Topic("t", ("from:me", "snp -labour", "snp and deal"))
    match = Matcher([topic])
    assert match("snp -labour") == match("SNP AND DEAL") == match("from:me") == ("t",)
    assert match("the snp has a deal") == ()
    assert parse_topic(str(topic)) == topic


def test_a_topic_is_shown_as_it_can_be_typed():
    topic = parse_topic('t=snp -labour AND "a*" AND trade deal, chai')
    assert str(topic) == 't="a*" AND snp AND trade deal NOT labour,chai'
    assert parse_topic(str(topic)) == topic


PHRASES = st.text("ab #", min_size=1, max_size=4).map(lambda text: " ".join(text.split())).filter(bool)


@pytest.mark.slow
@given(st.lists(st.lists(PHRASES, min_size=1, max_size=20), min_size=1, max_size=4), st.text("abA #.\n"))
def test_overlapping_terms_match_as_each_would_alone(topics, text):
    def occurs(phrase):
        closing = "" if phrase.endswith("#") else r"(?!\w)"
        return re.search(r"(?<!\w)" + phrase.replace(" ", r"\s+") + closing, text, re.IGNORECASE)

    match = Matcher([parse_topic(f"t{n}={','.join(terms)}") for n, terms in enumerate(topics)])
    assert match(text) == tuple(f"t{n}" for n, terms in enumerate(topics) if any(map(occurs, terms)))


def test_a_reader_accepts_only_the_stores_own_terms():
    stored = [parse_topic("snp=snp,#indyref"), parse_rule("cop=cop26 lang:en")]
    check_topics(["snp", "snp = #IndyRef, SNP", "cop=cop26 lang:en", "all"], stored)
    with pytest.raises(CredstreamError, match="has the topic 'snp=#indyref,snp'"):
        check_topics(["snp=other"], stored)
    with pytest.raises(CredstreamError, match="no terms for a topic 'new'"):
        check_topics(["new=other"], stored)
