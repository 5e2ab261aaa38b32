"""All profiles here are made up."""

import csv
import random

import numpy as np
import pytest
from msgspec import structs

from credstream.core.errors import CredstreamError
from credstream.core.fields import DAY
from credstream.models.authenticity import AuthenticityModel, is_known
from credstream.training.authenticity import evaluate, train
from credstream.training.authenticity_fitting import Sample
from credstream.training.label_files import LabelledProfile, read_profiles
from tests.made_up.profiles import PERSON, chat, score

COLUMNS = ("label", "family", "followers", "friends", "statuses", "favourites")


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
