import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from pu_lib.prior import (
    Histograms,
    LikelihoodCurve,
    bin_scores,
    elbow_strength,
    find_elbow,
    likelihood_curve,
)


def curve_of(labeled, unlabeled):
    p, w = (np.array(counts) / np.sum(counts) for counts in (labeled, unlabeled))
    return likelihood_curve(Histograms(np.arange(len(p) - 1), p, w)), p, w


@pytest.mark.parametrize(
    ("labeled", "unlabeled"),
    [
        ([0, 1, 1, 1], [60, 20, 11, 9]),
        ([0, 5, 3, 2], [1, 7, 0, 2]),
        ([0, 1, 0, 9], [50, 1, 30, 1]),
        ([2, 1], [1, 2]),
    ],
)
def test_curve_matches_a_general_optimiser(labeled, unlabeled):
    curve, p, w = curve_of(labeled, unlabeled)
    p, w = p[w > 0], w[w > 0]
    for prior, value in zip(curve.priors[::14], curve.log_likelihood[::14], strict=True):
        best = minimize(
            lambda u, a=prior: -(w @ np.log(a * p + w - u + 1e-300) + p @ np.log(u / a)),
            prior * w,
            method="SLSQP",
            bounds=[(1e-12, share - 1e-12) for share in w],
            constraints={"type": "eq", "fun": lambda u, a=prior: u.sum() - a},
            options={"ftol": 1e-13, "maxiter": 500},
        )
        assert value == pytest.approx(-best.fun, abs=1e-6)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(st.integers(1, 1000), st.integers(1, 1000)), min_size=1, max_size=15))
def test_curve_is_flat_exactly_up_to_the_smallest_ratio(bins):
    curve, p, w = curve_of(*zip(*bins, strict=True))
    perfect_fit, largest = w @ np.log(w) + p @ np.log(p), min(w / p)
    assert np.allclose(curve.log_likelihood[curve.priors <= largest], perfect_fit, atol=1e-9)
    assert (curve.log_likelihood[curve.priors > largest + 0.01] < perfect_fit - 1e-10).all()


@pytest.mark.parametrize("prior", [0.0, 0.04, 0.3, 0.6, 0.85])
def test_elbow_finds_the_prior_of_exact_histograms(prior):
    positives, negatives = np.array([0, 1, 1, 1]) / 3, np.array([0.9, 0.1, 0, 0])
    curve, *_ = curve_of(positives, prior * positives + (1 - prior) * negatives + 1e-6)
    # The curve leaves its plateau smoothly, so the bend shows up to half a window late.
    assert prior <= find_elbow(curve) <= prior + 0.051


def test_elbow_is_the_first_of_two_bends():
    priors = np.arange(1, 100) / 100
    curve = LikelihoodCurve(priors, -np.maximum(priors - 0.3, 0) - 3 * np.maximum(priors - 0.7, 0))
    assert find_elbow(curve) == 0.3
    assert elbow_strength(curve)[69] > 0


def test_equal_histograms_give_one():
    assert find_elbow(curve_of([1, 2, 3], [1, 2, 3])[0]) == 1


def test_bins_hold_equal_shares_of_the_labeled_scores():
    scores = np.r_[np.arange(1000), np.arange(-500, 500)]
    histograms = bin_scores(scores, np.arange(2000) < 1000)
    assert histograms.labeled == pytest.approx([0] + [0.1] * 10, abs=0.002)
    assert histograms.unlabeled == pytest.approx([0.5] + [0.1] * 5 + [0] * 5, abs=0.002)


def test_bins_need_both_samples():
    with pytest.raises(ValueError, match="both labeled and unlabeled"):
        bin_scores([0.1, 0.2], [True, True])
