import math

import numpy as np
import pytest
from sklearn import metrics as reference

from credstream.models.arrays import auc, sigmoid
from credstream.training.metrics import Confusion, best_threshold, brier, calibration_error, fit_platt


@pytest.mark.parametrize(
    ("metric", "printed"),
    [
        ("accuracy", 0.7344),
        ("specificity", 0.7109),
        ("precision", 0.7288),
        ("sensitivity", 0.7572),
        ("type_1_error", 0.2890),
        ("type_2_error", 0.2427),
        ("negative_predictive_value", 0.7405),
        ("mcc", 0.4688),
        ("f1", 0.7427),
        ("informedness", 0.4681),  # The paper swaps two digits: 0.4861.
        ("markedness", 0.4693),
    ],
)
def test_the_cnn1_row_of_kyriazidous_table_5_follows_from_its_counts(metric, printed):
    assert getattr(Confusion(tp=1438, tn=1316, fp=535, fn=461), metric) == pytest.approx(printed, abs=2e-4)


def test_metrics_agree_with_scikit_learn_on_tied_scores():
    random = np.random.default_rng(0)
    scores = random.random(500).round(1)
    labels = random.random(500) < scores
    assert auc(labels, scores) == pytest.approx(reference.roc_auc_score(labels, scores))
    assert brier(labels, scores) == pytest.approx(reference.brier_score_loss(labels, scores))
    assert Confusion.of(labels, scores > 0.3).mcc == pytest.approx(
        reference.matthews_corrcoef(labels, scores > 0.3)
    )


def test_undefined_figures_are_not_reported_as_zero():
    never_yes = Confusion.of([True, False], [False, False])
    assert (never_yes.precision, never_yes.markedness, never_yes.sensitivity) == (None, None, 0)
    assert math.isnan(auc([True, True], [0.1, 0.2]))


def test_the_best_threshold_separates_separable_scores():
    scores = np.arange(200) / 200
    assert Confusion.of(scores >= 0.8, scores >= best_threshold(scores >= 0.8, scores)).mcc == 1


def test_calibration_error_counted_by_hand():
    labels, said = [0, 1, 1, 0], [0.2, 0.2, 0.95, 1.0]
    assert calibration_error(labels, said) == pytest.approx((0.3 + 0.475) / 2)
    assert calibration_error(labels, said, weights=[4, 1, 5, 0]) == pytest.approx(0.05 / 2)


def test_platt_scaling_follows_the_weights():
    # The softened targets are 1/3 and 2/3.
    assert fit_platt([0, 1], [0, 0], weights=[1, 3])([0]) == pytest.approx(7 / 12)


def test_platt_scaling_mends_an_overconfident_model():
    random = np.random.default_rng(0)
    truth = random.normal(size=20_000)
    labels = random.random(len(truth)) < sigmoid(truth)
    margins = 4 * truth + 2
    platt = fit_platt(labels, margins)
    assert (platt.slope, platt.intercept) == pytest.approx((0.25, -0.5), abs=0.03)
    assert (
        calibration_error(labels, platt(margins)) < 0.015 < 0.1 < calibration_error(labels, sigmoid(margins))
    )


@pytest.mark.parametrize("margins", [[-3, -2, 2, 3], [1, 1, 1, 1]])
def test_platt_scaling_stays_finite_on_separable_or_constant_margins(margins):
    probabilities = fit_platt([0, 0, 1, 1], margins)(margins)
    assert ((probabilities > 0.1) & (probabilities < 0.9)).all()
