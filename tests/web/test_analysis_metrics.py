"""The metrics of groups and stories, on made-up posts."""

from credstream.queries.summaries.analysis_status import AnalysisStatus
from credstream.web.monitoring.store_metrics import analysis_metrics
from tests.made_up.campaigns import campaign, chatter
from tests.made_up.stories import EVERYTHING, MINUTE, START
from tests.support.pipeline import Pipeline


def samples(store):
    return {
        (sample.name.removeprefix("credstream_"), *sample.labels.values()): sample.value
        for family in analysis_metrics(AnalysisStatus.read(store))
        for sample in family.samples
    }


def test_series_start_at_zero_and_the_first_group_is_a_rise(store):
    pipeline = Pipeline(store)
    assert samples(store) == {("analysed",): 0}
    pipeline.analyse()
    names = ("groups", "group_accounts", "groups_formed_total")
    assert samples(store) == {
        ("analysed",): 1,
        **{(name, network): 0 for name in names for network in ("x", "bluesky")},
        **{("surge_story_posts", period): 0 for period in ("recent", "earlier")},
    }
    pipeline.feed(*chatter(100), *campaign("link"))
    pipeline.analyse()
    found = samples(store)
    assert [(found[name, "x"], found[name, "bluesky"]) for name in names] == [(1, 0), (4, 0), (1, 0)]


def test_a_surge_comes_with_all_posts_of_both_periods(store):
    pipeline = Pipeline(store).feed(*EVERYTHING)
    pipeline.analyse()
    assert {key: value for key, value in samples(store).items() if key[0].startswith("surge")} == {
        ("surge_story_posts", "recent"): 3,
        ("surge_story_posts", "earlier"): 0,
        ("surge_all_posts", "recent"): 123,
        ("surge_all_posts", "earlier"): 120,
        ("surge_period_seconds",): 3600,
        ("surge_timestamp_seconds",): (START + 179 * MINUTE) / 1000,
    }
