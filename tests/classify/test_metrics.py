import dataclasses

import numpy as np
import pandas as pd
import pytest

from pu_lib import PriorResult, PUWarning, estimate_performance
from pu_lib.studies import measured_performance


@pytest.fixture(scope="module")
def known():
    """The exact result for labels that favour high scores, and the true performance."""
    rng = np.random.default_rng(0)
    y = rng.random(40_000) < 0.4
    scores = rng.normal(size=len(y)) + 1.5 * y
    chance = np.where(scores > 1.5, 0.7, 0.2)
    s = y & (rng.random(len(y)) < chance)
    odds = s * (1 - chance) / chance
    result = PriorResult(
        prior=y[~s].mean(),
        method="local",
        labeled=s,
        estimator=None,
        weights=odds / odds[s].mean(),
        posterior=y.astype(float),
    )
    return result, scores, measured_performance(y[~s], scores[~s])


@pytest.mark.parametrize("posterior", ["known", None])
def test_exact_weights_give_the_true_performance(known, posterior):
    result, scores, truth = known
    result = result if posterior else dataclasses.replace(result, posterior=None)
    assert estimate_performance(result, scores).to_dict() == pytest.approx(
        truth.to_dict(), abs=0.015
    )


def test_without_weights_biased_labels_flatter_the_recall(known):
    result, scores, truth = known
    unweighted = dataclasses.replace(result, weights=None, posterior=None)
    assert estimate_performance(unweighted, scores)["recall"] > truth["recall"] + 0.1


def test_calling_every_row_positive_is_exposed(known):
    result, scores, _ = known
    figures = estimate_performance(result, np.ones(len(scores)))
    assert figures[["precision", "recall", "roc_auc"]].tolist() == pytest.approx(
        [result.prior, 1, 0.5]
    )


def test_bad_scores_name_their_cause(known):
    result, scores, _ = known
    with pytest.raises(ValueError, match="second column"):
        estimate_performance(result, np.c_[scores, scores])
    with pytest.raises(ValueError, match="missing or infinite"):
        estimate_performance(result, scores * np.nan)
    with pytest.raises(TypeError, match="estimate_prior"):
        estimate_performance(0.4, scores)
    with pytest.warns(PUWarning, match="Every score is above"):
        estimate_performance(result, 1 + (scores > 0))


def test_a_series_is_matched_by_its_index(known):
    result, scores, _ = known
    result = dataclasses.replace(result, posterior=pd.Series(result.posterior))
    backwards = estimate_performance(result, pd.Series(scores)[::-1])
    assert backwards.equals(estimate_performance(result, scores))
