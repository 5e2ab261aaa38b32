"""All profiles here are made up."""

import csv
import random

import numpy as np
import pytest
from msgspec import structs

from credstream.core.errors import CredstreamError
from credstream.core.fields import DAY
from credstream.core.post import Profile
from credstream.core.records import Account
from credstream.models.authenticity import training
from credstream.models.authenticity.fitting import cross_validate
from credstream.models.authenticity.labels import read_labelled
from credstream.models.authenticity.sample import Sample
from credstream.models.authenticity.serving import AuthenticityModel
from credstream.models.part import SHIPPED, Part

TODAY = 18_000 * DAY
PERSON = Profile(
    TODAY, followers=300, friends=280, statuses=4000, favourites=2500, listed=2, created_at=TODAY - 1500 * DAY
)
COLUMNS = ("label", "family", "followers", "friends", "statuses", "favourites")


@pytest.fixture(scope="module")
def shipped():
    return AuthenticityModel(Part.read(SHIPPED / "authenticity"))


def score(model, **changes):
    (estimate,) = model.predict([Account("1", profile=structs.replace(PERSON, **changes))])
    return estimate.value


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
    assert score(shipped) > 0.9
    assert score(shipped, followers=2_000_000, friends=150, statuses=90_000, favourites=0, listed=9000) > 0.5
    assert score(shipped, followers=8, friends=400, statuses=15, favourites=0, listed=0) < 0.05


@pytest.mark.parametrize("field", ["followers", "favourites", "listed"])
def test_more_audience_or_likes_never_lowers_the_score(shipped, field):
    scores = [score(shipped, **{field: count}) for count in (0, 1, 30, 999, 1001, 10**5, 10**12)]
    assert scores == sorted(scores)


def test_the_year_does_not_matter(shipped):
    shift = 4000 * DAY
    assert score(shipped, as_of=TODAY + shift, created_at=PERSON.created_at + shift) == score(shipped)


def test_an_unknown_count_is_not_read_as_zero(shipped):
    assert score(shipped, favourites=0) < 0.5 < score(shipped, favourites=None, listed=None, created_at=None)


def test_too_little_known_gives_a_reason_and_leaves_batch_mates_alone(shipped):
    profiles = [None, PERSON, structs.replace(PERSON, followers=None), structs.replace(PERSON, listed=None)]
    estimates = shipped.predict([Account("1", profile=each) for each in profiles])
    assert [each.value for each in estimates] == [None, score(shipped), None, score(shipped, listed=None)]
    assert [each.reason for each in estimates] == ["follower, friend or post count unknown", None] * 2
    assert shipped.predict([]) == []


def test_training_on_a_users_file_is_seeded_and_beats_follower_count_on_another(tmp_path):
    path = labelled_file(tmp_path / "train.csv")
    part = training.train(path, seed=0)
    assert part == training.train(path, seed=0)
    assert "spam held out" in [figure.data for figure in part.card.figures]
    auc, calibration = training.evaluate(part, labelled_file(tmp_path / "other.csv", seed=1))
    assert auc.value > 0.95 > auc.baselines["follower count alone"]
    assert calibration.value < 0.1
    assert score(AuthenticityModel(part)) > 0.5  # It has fields that the file lacked.


def test_without_families_the_card_says_that_the_figures_flatter(tmp_path):
    part = training.train(labelled_file(tmp_path / "few.csv", columns=("label", *COLUMNS[2:5])), seed=0)
    assert "flatters" in part.card.split
    assert score(AuthenticityModel(part)) == score(AuthenticityModel(part), favourites=0)


def test_a_held_out_family_has_no_bearing_on_the_model_that_scores_it(tmp_path):
    path = labelled_file(tmp_path / "train.csv")
    sample = Sample.of(read_labelled(path), path, seed=0)
    held = sample.folds == sample.families.index("spam")
    before = cross_validate(sample, sample.optional)
    sample.table[held & ~sample.genuine] *= 50
    after = cross_validate(sample, sample.optional)
    np.testing.assert_array_equal(before[held & sample.genuine], after[held & sample.genuine])
    assert not np.allclose(before[~held], after[~held])


HEADER = "label,followers,friends,statuses,created_at,as_of\n"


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
    ((profile, genuine, _),) = read_labelled(tmp_path / "bots.csv")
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
        training.train(tmp_path / "bots.csv", seed=0)
