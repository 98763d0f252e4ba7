"""What the default claims, and what it predicts, where the data cannot settle the prior."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes
from sklearn.metrics import average_precision_score, f1_score

from pu_lib import CalibratedPUClassifier, PUClassifier, estimate_prior, plan_audit
from pu_lib.datasets import load_dataset
from pu_lib.exceptions import (
    LabelLeakageWarning,
    LeakingColumnDroppedWarning,
    NearDuplicatesWarning,
    NoSignalWarning,
    PooledCategoriesWarning,
    PositiveLabelError,
    VoidBoundError,
)
from pu_lib.inputs import type_columns

pytestmark = pytest.mark.filterwarnings("ignore::pu_lib.exceptions.InconclusivePriorWarning")


def gaussians(distance, rate, n_rows=1200, seed=0):
    rng = np.random.default_rng(seed)
    y, X = rng.random(n_rows) < 0.3, rng.normal(size=(n_rows, 4))
    X[y] += distance / 2
    return X, y & (rng.random(n_rows) < rate), y


@pytest.fixture(scope="module")
def all_labeled():
    """A real table of overlapping classes, in which nothing is hidden."""
    wine = load_dataset("wine")
    rows = np.random.default_rng(0).permutation(len(wine.y))[:2000]
    X, s = wine.X[rows], wine.y[rows] == 0
    return X, s, estimate_prior(X, s, random_state=0)


def test_with_nothing_hidden_nothing_is_claimed(all_labeled):
    _, s, result = all_labeled
    assert not result.conclusive
    assert result.interval[0] == 0 < result.cautious_prior < result.prior < result.interval[1]
    assert not result.bias_detected
    assert result.posterior[~s].mean() == pytest.approx(result.cautious_prior)
    report = " ".join(result.summary().split())
    assert report.startswith("The data do not settle how many positives are hidden. Between 0 and")
    assert "plan_audit" in report
    assert not re.search(r"[Aa]bout \d", report)


@pytest.mark.parametrize("kind", [CalibratedPUClassifier, PUClassifier, None])
def test_with_nothing_hidden_every_classifier_holds_back(all_labeled, kind):
    X, s, result = all_labeled
    model = kind(random_state=0).fit(X, s) if kind else result.estimator
    # The SCAR estimate is low but not 0, so the few rows that look most positive are still called.
    assert model.predict(X[~s]).mean() < 0.03


def test_weak_columns_that_raise_the_estimate_do_not_raise_the_predictions():
    rng = np.random.default_rng(0)
    y = rng.random(3000) < 0.3
    X, s = rng.normal(0.3 * y[:, None], size=(3000, 2)), y & (rng.random(3000) < 0.5)
    model = CalibratedPUClassifier(random_state=0).fit(X, s)
    assert model.result_.prior > 3 * y[~s].mean()
    assert np.mean(model.predict(X[~s]) != y[~s]) < y[~s].mean() + 0.02


def test_coarse_columns_do_not_pass_for_a_region_of_pure_positives():
    rng = np.random.default_rng(0)
    X = rng.random((4000, 3)) < [0.5, 0.6, 0.5]
    # The first flag all but rules a positive out. Nothing tells the other rows apart.
    y = rng.random(4000) < np.where(X[:, 0], 0.3, np.where(X[:, 1], 0.06, 0.005))
    s = y & (rng.random(4000) < 0.7)
    model = CalibratedPUClassifier(random_state=0).fit(X, s)
    assert model.result_.prior > 3 * y[~s].mean()
    assert not model.result_.conclusive
    assert np.mean(model.predict(X[~s]) != y[~s]) < y[~s].mean() + 0.02


@pytest.mark.filterwarnings("ignore::pu_lib.exceptions.FewLabeledWarning")
def test_a_range_of_most_priors_is_not_conclusive():
    X, progression = load_diabetes(return_X_y=True)
    y = progression > 190
    for seed in range(4):
        s = y & (np.random.default_rng(seed).random(len(y)) < 0.4)
        result = estimate_prior(X, s, random_state=0)
        assert not result.conclusive or np.ptp(result.interval) < 0.6
        assert np.mean(((result.posterior > result.threshold) != y)[~s]) < y[~s].mean() + 0.02


def test_an_unsettled_prior_gives_the_probabilities_of_scar_labels():
    X, s, y = gaussians(1.8, 0.4)
    result = estimate_prior(X, s, random_state=0)
    given = estimate_prior(X, s, prior=result.fair_prior, random_state=0)
    assert not result.conclusive
    assert result.posterior == pytest.approx(given.posterior)
    assert np.mean(((result.posterior > 0.5) != y)[~s]) < y[~s].mean() - 0.02


@pytest.mark.filterwarnings("ignore::pu_lib.exceptions.FewLabeledWarning")
def test_with_a_tenth_of_the_positives_labeled_most_are_found():
    for seed in range(3):
        X, s, y = gaussians(3.5, 0.1, 1000, seed)
        assert f1_score(y, CalibratedPUClassifier(random_state=0).fit(X, s).predict(X)) > 0.75


def test_a_given_or_audited_prior_gets_the_ordinary_threshold(all_labeled):
    X, s, result = all_labeled
    audit = plan_audit(result, n_rows=50, random_state=0)
    for known in (
        audit.conclude(np.arange(50) % 3 == 0),
        estimate_prior(X, s, prior=0.2, random_state=0),
    ):
        assert known.conclusive
        assert CalibratedPUClassifier(random_state=0).fit(X, s, result=known).threshold_ == 0.5


def test_separable_classes_are_conclusive():
    X, s, y = gaussians(5, 0.4)
    result = estimate_prior(X, s, random_state=0)
    assert result.conclusive
    assert 0 < result.interval[0] < y[~s].mean() < result.interval[1]
    assert (result.threshold, result.cautious_prior) == (0.5, result.prior)
    assert result.posterior[~s].max() > 0.9


def test_with_no_signal_nothing_is_promised_or_predicted():
    X, s, _ = gaussians(0, 0.4, 500)
    with pytest.warns(NoSignalWarning):
        model = CalibratedPUClassifier(random_state=0).fit(X, s)
    assert model.result_.interval == (0, 1)
    assert max(model.result_.posterior[~s].max(), model.predict_proba(X)[:, 1].max()) <= 0.5
    assert not model.predict(X).any()
    assert not model.result_.estimator.predict(X).any()


def test_a_bound_that_may_be_void_is_withheld():
    X, s, _ = (np.repeat(part, 3, axis=0) for part in gaussians(3, 0.4, 300))
    X += np.random.default_rng(0).normal(0, 0.01, X.shape)
    with pytest.warns(NearDuplicatesWarning):
        result = estimate_prior(X, s, random_state=0)
    assert not result.conclusive
    assert "at most" not in result.summary()
    with pytest.raises(VoidBoundError):
        result.upper_bound(0.3)


LEAKS = {
    "status": lambda s, rng: np.where(s, "closed", "open"),
    "date on some": lambda s, rng: pd.Series(
        pd.Timestamp("2024-03-01") + pd.to_timedelta(rng.integers(99, size=len(s)), "D")
    ).where(s & (rng.random(len(s)) < 0.6)),
    "amount": lambda s, rng: s * rng.exponential(size=len(s)),
    "file order": lambda s, rng: rng.random(len(s)) + ~s,
}


@pytest.mark.parametrize("leak", LEAKS.values(), ids=LEAKS)
def test_a_column_that_records_the_label_is_left_out(leak):
    X, s, y = gaussians(5, 0.4, 700)
    clean = pd.DataFrame(X, columns=list("abcd"))
    with pytest.warns(LeakingColumnDroppedWarning, match="'case'"):
        model = CalibratedPUClassifier(random_state=0).fit(
            clean.assign(case=leak(s, np.random.default_rng(0))), s
        )
    assert model.prior_ == pytest.approx(y[~s].mean(), abs=0.05)
    assert np.mean(model.predict(clean) == y) > 0.95  # New rows need not have the column.


def test_it_is_left_out_of_an_array_too_but_kept_if_its_type_is_declared():
    X, s, y = gaussians(5, 0.4, 700)
    with pytest.warns(LeakingColumnDroppedWarning):
        result = estimate_prior(np.c_[X, s], s, random_state=0)
    assert result.prior == pytest.approx(y[~s].mean(), abs=0.05)
    table = type_columns(pd.DataFrame(X, columns=list("abcd")).assign(case=s), {"case": "flag"})
    with pytest.warns(LabelLeakageWarning):
        result = estimate_prior(table, s, random_state=0)
    assert result.interval == (0, 1)
    assert not result.has_upper_bound


def test_a_strong_column_of_rare_positives_is_not_left_out():
    rng = np.random.default_rng(0)
    y = rng.random(8000) < 0.015
    s = y & (rng.random(8000) < 0.6)
    with pytest.warns(LabelLeakageWarning):
        result = estimate_prior(np.c_[y, rng.normal(size=8000)], s, random_state=0)
    assert average_precision_score(y[~s], result.posterior[~s]) > 0.95


def test_many_categories_are_told_apart_in_old_rows_and_new():
    rng = np.random.default_rng(0)
    shop = rng.integers(150, size=4000)
    y = rng.random(4000) < np.where(shop % 5 == 0, 0.9, 0.02)
    X, s = (
        pd.DataFrame({"shop": [f"s{k}" for k in shop], "z": rng.random(4000)}),
        y & (rng.random(4000) < 0.5),
    )
    with pytest.warns(PooledCategoriesWarning):
        model = CalibratedPUClassifier(random_state=0).fit(X[:3000], s[:3000])
    hidden = ~s[:3000]
    assert average_precision_score(y[:3000][hidden], model.result_.posterior[hidden]) > 0.7
    for scorer in (model, model.result_.estimator):
        assert average_precision_score(y[3000:], scorer.predict_proba(X[3000:])[:, 1]) > 0.8


@pytest.mark.parametrize("model", [PUClassifier(prior=0.2), CalibratedPUClassifier()])
def test_labels_that_were_recoded_upside_down_are_refused(model):
    X, s, _ = gaussians(5, 0.4, 300)
    with pytest.raises(PositiveLabelError, match="swapped"):
        model.fit(X, 1 - s)
