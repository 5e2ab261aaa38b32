import pytest

from credstream.core.topics import parse_rule, parse_topic
from credstream.sources.x.rules import expressions
from credstream.store.info import read_info
from tests.made_up.streams import x_id, x_ids, x_line
from tests.support.fake_servers import CLOSE, RULES, STREAM, Refusal


def sync(harness):
    connections = len(harness.x.to(STREAM))
    with harness.follow_x() as run:
        run.wait_for(lambda: len(harness.x.to(STREAM)) > connections)
    return [(rule["value"], rule.get("tag")) for rule in harness.x.rules]


def tag(harness, topic):
    return f"credstream:{harness.read(read_info).store_id}:{topic}"


def test_terms_stay_text_in_a_rule():
    topic = parse_topic('t=tea,#chai,$TEA,green tea,-5,"from:me",or,a"b) (c,抹茶')
    assert expressions(topic, 1024) == [
        '#chai OR $tea OR "-5" OR "a\\"b) (c" OR "from:me" OR "green tea" OR "or" OR tea OR 抹茶'
    ]


def test_a_term_of_several_phrases_is_grouped_in_a_rule():
    topic = parse_topic('t=tea AND earl grey -"iced tea",chai')
    assert expressions(topic, 1024) == ['chai OR ("earl grey" tea -"iced tea")']


def test_a_long_topic_becomes_several_rules(harness):
    terms = {f"blend{number}" for number in range(300)}
    harness.use(topics=(parse_topic("tea=" + ",".join(terms)),))
    rules = sync(harness)
    assert len(rules) == 4
    assert {term for value, _ in rules for term in value.split(" OR ")} == terms


def test_syncing_replaces_our_rules_and_leaves_all_others(harness):
    others = [("cats", None), ("dogs", "pets"), ("owls", "credstream:0123456789ab:tea")]
    for rule in others:
        harness.x.add_rule(*rule)
    assert sync(harness) == [*others, ("tea", tag(harness, "tea"))]
    changes = len([request for request in harness.x.to(RULES) if request.body])
    sync(harness)
    assert len([request for request in harness.x.to(RULES) if request.body]) == changes
    harness.use(topics=(parse_rule("pots=teapot lang:en -is:reply"),))
    assert sync(harness) == [*others, ("teapot lang:en -is:reply", tag(harness, "pots"))]


def test_posts_of_other_programs_are_left_out_but_paid_for(harness):
    theirs = {"id": harness.x.add_rule("cats")["id"]}
    another_store = {"id": "77", "tag": "credstream:0123456789ab:tea"}
    lines = [x_line(1) | {"matching_rules": [theirs]}, x_line(2) | {"matching_rules": [another_store]}]
    harness.x.scripts.append([*lines, x_line(3, "only X sees why this matches")])
    with harness.follow_x() as run:
        run.wait_for(harness.has([x_id(3)]))
    assert {post.id: post.topics for post in harness.posts().values()} == {x_id(3): ("tea",)}
    assert (harness.ledger().off_topic, harness.state("x").spent) == (2, 3 * 3)
    assert f"rules of other programs or stores (ids {theirs['id']})" in harness.caplog.text


@pytest.mark.parametrize("spelling", ["tea", "TEA"])
def test_an_equal_rule_of_another_program_serves_two_topics(harness, spelling):
    harness.x.add_rule(spelling, "theirs")
    harness.use(topics=(parse_topic("tea=tea"), parse_rule("drinks=tea")))
    harness.x.scripts.append([x_line(1, "a cuppa")])
    with harness.follow_x() as run:
        run.wait_for(harness.has([x_id(1)]))
    assert harness.posts()[x_id(1)].topics == ("drinks", "tea")
    assert [rule["tag"] for rule in harness.x.rules] == ["theirs"]


@pytest.mark.parametrize(("rule", "reason"), [("has:media", "standalone term"), ("tea " * 300, "too long")])
def test_a_rejected_rule_stops_the_start_and_changes_nothing(harness, rule, reason):
    before = sync(harness)
    harness.use(topics=(parse_topic("fine=coffee"), parse_rule(f"bad={rule}")))
    with harness.follow_x() as run:
        message = str(run.wait_for_end())
    assert "topic 'bad'" in message
    assert reason in message
    assert [(rule["value"], rule["tag"]) for rule in harness.x.rules] == before
    assert len(harness.x.to(STREAM)) == 1


def test_the_rules_endpoint_is_retried_but_not_at_the_monthly_cap(harness):
    capped = Refusal(429, {"title": "UsageCapExceeded"}, {"x-rate-limit-remaining": 449})
    harness.x.refusals[RULES].extend([Refusal(500), Refusal(200, b"<html>"), capped])
    with harness.follow_x() as run:
        assert "monthly cap" in str(run.wait_for_end())
    assert harness.waits() == [5, 10]


@pytest.mark.slow
def test_rules_that_someone_deleted_come_back_after_a_409(harness):
    harness.x.scripts.extend([[x_line(1), CLOSE], Refusal(503), [x_line(2)]])
    with harness.follow_x(timing={"speed": 10}) as run:
        run.wait_for(lambda: harness.waits() == [0, 5])
        harness.x.rules.clear()
        run.wait_for(harness.has(x_ids([1, 2])))
    assert "rules are gone" in harness.caplog.text


def test_rules_that_someone_deleted_come_back_while_the_stream_is_open(harness):
    with harness.follow_x(timing={"rule_check": 0.05}) as run:
        run.wait_for(lambda: harness.x.to(STREAM))
        harness.x.rules = []
        assert run.wait_for(lambda: harness.x.rules)[0]["value"] == "tea"
