"""Which column of a made-up list holds the ratings."""

import pytest

from credstream.core.errors import CredstreamError
from credstream.sources.lists.ratings import read_rating_list


def read(tmp_path, headings, column=None):
    values = ["0.2", "0.9"][: len(headings.split(","))]
    path = tmp_path / "list.csv"
    path.write_text(f"domain,{headings}\na.example,{','.join(values)}\n")
    return read_rating_list(path, column).ratings


@pytest.mark.parametrize(
    "headings",
    [
        "bias_score,credibility",
        "bias_rating,score",
        "score,Reliability",
        "untrustworthiness,rating",
        "rank,q",
    ],
)
def test_the_rating_is_told_from_other_measures(tmp_path, headings):
    assert read(tmp_path, headings) == {"a.example": 0.9}


@pytest.mark.parametrize("headings", ["bias_score", "low_quality", "trust,quality", "score_a,score_b"])
def test_a_doubtful_column_is_taken_only_by_name(tmp_path, headings):
    with pytest.raises(CredstreamError, match="--column"):
        read(tmp_path, headings)
    assert read(tmp_path, headings, headings.split(",")[0]) == {"a.example": 0.2}
