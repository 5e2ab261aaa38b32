"""All profiles here are made up."""

import csv
import random

import numpy as np
import pytest
from msgspec import structs

from credstream.core.errors import CredstreamError
from credstream.core.fields import DAY
from credstream.core.post import Content, Profile
from credstream.core.records import Account, StoredPost, Totals
from credstream.core.scores import AccountView
from credstream.models.adaptation import AccountLearner, adapt
from credstream.models.authenticity import AuthenticityModel, client_kind, habits_of, is_known
from credstream.models.part import SHIPPED, Part, pack
from credstream.models.reasons import reasons
from credstream.models.upgrade import upgraded
from credstream.training.authenticity import evaluate, train
from credstream.training.authenticity_fitting import Sample
from credstream.training.label_files import LabelledProfile, read_profiles
from tests.support.models import score_rows

TODAY = 18_000 * DAY
PERSON = Profile(
    TODAY, followers=300, friends=280, statuses=4000, favourites=2500, listed=2, created_at=TODAY - 1500 * DAY
)
COLUMNS = ("label", "family", "followers", "friends", "statuses", "favourites")


@pytest.fixture(scope="module")
def shipped():
    return AuthenticityModel(Part.read(SHIPPED / "authenticity"))


def view(posts=(), stored=None, key="1", **changes):
    profile = structs.replace(PERSON, **changes)
    return AccountView(Account(key, profile=profile, totals=Totals(stored or len(posts))), posts)


def score(model, posts=(), **changes):
    return score_rows(model, [view(posts, **changes)])[0][0]


def chat(count=8, **fields):
    words = "rain", "tea", "trains", "gardens", "music", "football", "bread", "moths"
    return [
        StoredPost(str(n), "1", TODAY + 3_017_000 * n * n, Content(f"{words[n]} again"), **fields)
        for n in range(count)
    ]


def ticker(count=8, pause=1_800_000, **fields):
    return [
        StoredPost(
            str(n),
            "1",
            TODAY + pause * n,
            Content(f"Tea closes at {n}.50 today https://t.co/{n}", links=(f"https://example.org/{n}",)),
            **fields,
        )
        for n in range(count)
    ]


def labelled_file(path, seed=0, columns=COLUMNS):
    chance = random.Random(seed)
    typical = {
        "": (300, 300, 3000, 900),
        "eggs": (9, 300, 30, 2),
        "spam": (300, 900, 9000, 9),
        "ads": (90, 90, 300, 2),
    }
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        writer.writeheader()
        for family in ["", "", *typical] * 40:
            counts = [round(each * chance.lognormvariate(0, 1)) for each in typical[family]]
            writer.writerow(
                dict(zip(COLUMNS, ["bot" if family else "genuine", family, *counts], strict=True))
            )
    return path


def test_the_shipped_model_passes_people_and_newsrooms_but_not_bought_followers(shipped):
    assert score(shipped) > 0.85
    assert score(shipped, followers=2_000_000, friends=150, statuses=90_000, favourites=0, listed=9000) > 0.5
    assert score(shipped, followers=8, friends=1900, statuses=15, favourites=0, listed=0) < 0.3


@pytest.mark.parametrize("field", ["followers", "favourites", "listed"])
def test_more_audience_or_likes_never_lowers_the_score(shipped, field):
    scores = [score(shipped, **{field: count}) for count in (0, 1, 30, 999, 1001, 10**5, 10**12)]
    assert scores == sorted(scores)


def test_the_year_does_not_matter(shipped):
    shift = 4000 * DAY
    assert score(shipped, as_of=TODAY + shift, created_at=PERSON.created_at + shift) == score(shipped)


def test_an_unknown_count_is_not_read_as_zero(shipped):
    assert score(shipped, favourites=0) + 0.03 < score(shipped, favourites=None, listed=None, created_at=None)


def test_too_little_evidence_gives_a_reason_and_either_counts_or_posts_are_enough(shipped):
    unknown = Account("1")
    few = [AccountView(unknown, []), AccountView(unknown, chat(2)), view(friends=None, statuses=None)]
    few.append(AccountView(unknown, chat(retweet_of="0")))
    for value, reason, openly in score_rows(shipped, few):
        assert (value, openly) == (None, None) and reason.startswith("too little evidence")
    enough = [AccountView(unknown, chat(3)), view(statuses=None), AccountView(unknown, ticker())]
    assert [value > 0.5 for value, _, _ in score_rows(shipped, enough)] == [True, True, False]


@pytest.mark.parametrize("unknown", [{}, {"favourites": None, "listed": None}])
def test_a_ticker_is_found_without_its_client_even_behind_a_persons_profile(shipped, unknown):
    assert score(shipped, ticker(), **unknown) < 0.5 < score(shipped, chat(), **unknown)


@pytest.mark.parametrize(("pause", "count"), [(1_800_000, 7), (433_000, 6), (60_000, 0), (DAY, 0)])
def test_regular_pauses_count_unless_rounded_times_could_give_them(pause, count):
    assert habits_of([view(ticker(pause=pause))])[0].on_schedule == count


def test_a_feed_is_told_apart_from_a_fake_person_and_from_a_person(shipped):
    views = [
        view(chat(client="IFTTT")),
        view(description="I am a bot that reports the price of tea.", favourites=None),
        view(chat(1, retweet_of="0"), followers=0, friends=0, statuses=40, favourites=1),
        view(chat(client="Twitter for iPhone"), handle="TeaBot"),
    ]
    said = [(value < 0.5, openly) for value, _, openly in score_rows(shipped, views)]
    assert said == [(True, True), (True, True), (True, False), (False, False)]


@pytest.mark.parametrize(
    ("kind", "clients"),
    [
        ("phone", ["Twitter for iPhone", "Twitter for  Android", "Tweetbot for iOS"]),
        ("feed_tool", ["IFTTT", "twitterfeed", "twittbot.net", "Cheap Bots, Done Quick!", "WordPress.com"]),
        ("usual", ["Twitter Web App", "web", "TweetDeck", "Hootsuite Inc.", "twitter"]),
        ("other", ["BuzzFeed", "Botanic Gardens", "Automobile Club"]),
    ],
)
def test_clients_are_known_by_name(kind, clients):
    assert {client_kind(each) for each in clients} == {kind}


@pytest.mark.parametrize(
    ("profile", "says"),
    [
        ({"handle": "tea_bot"}, True),
        ({"name": "紅茶bot"}, True),
        ({"description": "Unofficial bot by a fan"}, True),
        ({"description": "Automated account. Prices every hour"}, True),
        ({"handle": "abbot", "name": "Ann Talbot"}, False),
        ({"description": "Not a bot. I block bots"}, False),
        ({"description": "Bot researcher. Robotics and automation"}, False),
    ],
)
def test_only_a_plain_statement_counts_as_saying_that_it_is_automated(profile, says):
    assert habits_of([AccountView(Account("a", profile=Profile(0, **profile)), [])])[0].declared is says


def test_reasons_name_what_weighed_most_and_only_the_posts_that_were_read(shipped):
    fed = reasons(shipped, view(chat(client="IFTTT"), stored=191))
    assert fed[0] == "All of its last 8 posts came through IFTTT."
    assert fed[-1] == "Raising the score: it has liked 2,500 posts and has written 4,000 posts."
    ticking = reasons(shipped, view(ticker()))
    assert "7 of its 8 stored posts repeated the wording of the one before." in ticking
    assert not any("came through" in each for each in ticking)


def test_a_part_of_the_first_release_scores_and_explains_from_the_profile_alone():
    formats = [], ["favourites"]
    lines = [{"optional": each, "intercept": -1, "weights": {"followers": 0.5}} for each in formats]
    model = AuthenticityModel(upgraded("authenticity", Part(None, {"weights.json": pack(lines)})))
    fed = view(chat(client="IFTTT"), followers=0)
    assert score_rows(model, [fed, view(chat(), statuses=None)]) == [
        (round(1 / (1 + np.e), 4), None, None),
        (None, "follower, friend or post count unknown", None),
    ]
    assert reasons(model, fed) == ["It has 0 followers."]


def test_labels_teach_what_the_shipped_model_has_backwards(shipped):
    chance = random.Random(0)

    def accounts(count):
        """These bots like far more than these people do."""
        likes = [round((300 if n % 2 else 30_000) * chance.lognormvariate(0, 1)) for n in range(count)]
        return [view(key=str(n), favourites=each) for n, each in enumerate(likes)], np.arange(count) % 2 == 1

    views, verdicts = accounts(60)
    unscorable = AccountView(Account("bare"), [])
    found = adapt(
        AccountLearner, Part.read(SHIPPED / "authenticity"), [*views, unscorable], [*verdicts, True]
    )
    assert found.is_adapted and found.before < 0.5 and found.after > 0.9
    model, (others, truth) = AuthenticityModel(found.part), accounts(200)
    assert np.mean([value > 0.5 for value, _, _ in score_rows(model, others)] == truth) > 0.85
    assert score_rows(model, [unscorable]) == score_rows(shipped, [unscorable])
    assert reasons(model, view(favourites=90_000))[0].startswith("It has liked 90,000 posts")


def test_training_on_a_users_file_is_seeded_and_beats_follower_count_on_another(tmp_path):
    path = labelled_file(tmp_path / "train.csv")
    part = train(path, seed=0)
    assert part == train(path, seed=0)
    assert "spam held out" in [figure.data for figure in part.card.figures]
    auc, calibration = evaluate(part, labelled_file(tmp_path / "other.csv", seed=1))
    assert auc.value > 0.95 > auc.baselines["follower count alone"]
    assert calibration.value < 0.1
    model = AuthenticityModel(part)
    assert score(model, chat(client="IFTTT")) < 0.5 < score(model)  # The file had no posts, and fewer fields.


def test_without_families_the_card_says_that_the_figures_flatter(tmp_path):
    part = train(labelled_file(tmp_path / "few.csv", columns=("label", *COLUMNS[2:5])), seed=0)
    assert "flatters" in part.card.split
    assert score(AuthenticityModel(part)) == score(AuthenticityModel(part), favourites=0)


def test_a_left_out_set_takes_its_accounts_along_and_an_empty_column_teaches_nothing():
    bare, whole = (
        structs.replace(PERSON, favourites=None, bio_length=0),
        structs.replace(PERSON, bio_length=9),
    )
    sample = Sample.by_collection(
        {
            "a": [
                LabelledProfile(whole, True, account_id="1"),
                LabelledProfile(bare, False, account_id="2"),
                LabelledProfile(bare, False),
            ],
            "b": [
                LabelledProfile(whole, True, account_id="1"),
                LabelledProfile(whole, True),
                LabelledProfile(whole, False),
            ],
        }
    )
    assert sample.without(sample.folds == 0).genuine.tolist() == [True, False]
    assert (
        is_known(sample.table, ["favourites", "bio_length"]).tolist() == [[False] * 2] * 3 + [[True] * 2] * 3
    )
    assert np.bincount(sample.folds, sample.weights() * (sample.genuine - 0.5)) == pytest.approx([0, 0])


HEADER = "label,followers,friends,statuses,created_at,as_of\n"


def test_training_accepts_the_words_of_the_label_command_and_bought(tmp_path):
    rows = "".join(f"{label},1,2,3,,\n" for label in ("Real", "human", "automated", "Bought"))
    (tmp_path / "bots.csv").write_text(HEADER + rows)
    assert [each.genuine for each in read_profiles(tmp_path / "bots.csv")] == [True, True, False, False]


@pytest.mark.parametrize(
    "content",
    [
        HEADER + "bot,1.2e+03,3,4,2019-01-01,2019-01-11\nbot,-1,3,4,,\n",
        "\ufeffOur bots\r\n\r\nLabel;Followers Count;Friends;Statuses;Created at;Crawled at\r\n;;;;;\r\n"
        "BOT;1.200;3,0; 4 ;2019/01/01;2019-01-11T00:00:00Z\r\n",
        "is_bot\tfollowers\tfollowing_count\ttweet_count\tcreated_at\tas_of\n"
        "TRUE\t1,200\t3\t4\tTue Jan 01 00:00:00 +0000 2019\t1547164800\n",
    ],
)
def test_files_as_users_save_them_read_alike(tmp_path, content):
    (tmp_path / "bots.csv").write_text(content)
    ((profile, genuine, *_),) = read_profiles(tmp_path / "bots.csv")
    assert (genuine, profile.followers, profile.friends, profile.statuses) == (False, 1200, 3, 4)
    assert profile.as_of - profile.created_at == 10 * DAY


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no column followers, friends, statuses"),
        (HEADER + "1,2,3,4,,\n", "line 2: the label '1' is ambiguous"),
        (HEADER + "\n,2,3,4,,\n", "line 3 has no label"),
        (HEADER + "bot,2.5,3,4,,\n", "line 2: followers is '2.5'"),
        (HEADER + "bot,2,3,4,01/02/2019,\n", "line 2: created_at is '01/02/2019'"),
        (HEADER + "bot,1,200,3,4,2019-01-01,2019-01-11\n", "line 2 has more cells"),
        (HEADER + 'bot,2,3,4,,\nbot,"2,3,4,,\nbot,2,3,4,,\n', "line 3: .* quotes"),
        (HEADER + "bot,2,3,4,,\n", "0 genuine accounts and 1 bots"),
    ],
)
def test_a_file_that_cannot_be_learnt_from_is_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "bots.csv").write_text(content)
    with pytest.raises(CredstreamError, match=message):
        train(tmp_path / "bots.csv", seed=0)
