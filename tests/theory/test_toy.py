"""The toy problems, against closed forms."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from pu_lib.theory import Line, ToyProblem, pu_risk

TOY = ToyProblem()
SEPARABLE = ToyProblem(positives=stats.uniform(-3, 2), negatives=stats.uniform(1, 2))


def expected_hinge(mean, sd):
    """Return the mean hinge loss of a Gaussian margin."""
    z = (1 - mean) / sd
    return sd * (z * stats.norm.cdf(z) + stats.norm.pdf(z)) / 2


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.floats(0.01, 50), st.sampled_from([-1, 1]), st.floats(-5, 5), st.floats(0.01, 0.99))
def test_integrated_hinge_risk_matches_its_closed_form(size, sign, intercept, prior):
    line = Line(sign * size, intercept)
    expected = prior * (
        2 * expected_hinge(line(-3), size) + expected_hinge(-line(-3), size) - 1
    ) + (1 - prior) * expected_hinge(-line(3), size)
    assert TOY.pu_risk(line, prior=prior, loss="hinge") == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("prior", "hinge_threshold", "optimal_error", "hinge_error"),
    [
        (0.1, -1.1272, 0.00077, 0.00307),
        (0.3, -0.8201, 0.00123, 0.00444),
        (0.5, -0.5812, 0.00135, 0.00398),
        (0.7, -0.2691, 0.00123, 0.00237),
        (0.9, np.nan, 0.00077, 0.1),
    ],
)
def test_values_behind_figure_2(prior, hinge_threshold, optimal_error, hinge_error):
    optimal, hinge = TOY.best_line(prior=prior), TOY.best_line(prior=prior, loss="hinge")
    assert optimal.threshold == pytest.approx(np.log(prior / (1 - prior)) / 6, abs=1e-5)
    assert hinge.threshold == pytest.approx(hinge_threshold, abs=1e-4, nan_ok=True)
    assert TOY.true_risk(optimal, prior=prior) == pytest.approx(optimal_error, abs=1e-5)
    assert TOY.true_risk(hinge, prior=prior) == pytest.approx(hinge_error, abs=1e-5)


def test_ramp_threshold_tends_to_the_optimum_as_the_line_steepens():
    gentle, steep = (TOY.best_line(prior=0.9, loss="ramp", steepness=s) for s in (1, 100))
    assert gentle.threshold == pytest.approx(0.463, abs=1e-3)
    assert steep.threshold == pytest.approx(np.log(9) / 6, abs=1e-4)


def test_collapse_priors_match_their_closed_forms():
    def gap(prior):
        return prior * stats.norm.pdf(stats.norm.isf(1 / (2 * prior))) - 3 * (1 - prior)

    assert TOY.collapse_prior() == pytest.approx(optimize.brentq(gap, 0.6, 1))
    assert TOY.collapse_prior() == pytest.approx(0.8840, abs=1e-4)
    assert SEPARABLE.collapse_prior() == pytest.approx((3 + np.sqrt(17)) / 8)


@pytest.mark.parametrize("toy", [TOY, SEPARABLE])
def test_the_minimiser_turns_constant_at_the_collapse_prior(toy):
    collapse = toy.collapse_prior()
    assert toy.best_line(prior=collapse - 5e-4, loss="hinge").slope < 0
    assert toy.best_line(prior=collapse + 5e-4, loss="hinge") == Line(0, 1)


def test_samples_are_seeded_and_agree_with_the_integral():
    line = Line(-0.5, 0.2)
    labeled, unlabeled, y = TOY.sample(100_000, 100_000, prior=0.3, random_state=0)
    assert np.array_equal(TOY.sample(100_000, 100_000, prior=0.3, random_state=0)[1], unlabeled)
    assert unlabeled[y == 1].mean() == pytest.approx(-3, abs=0.03)
    assert pu_risk(line(labeled), line(unlabeled), prior=0.3, loss="hinge") == pytest.approx(
        TOY.pu_risk(line, prior=0.3, loss="hinge"), abs=0.01
    )


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="steepness"):
        TOY.best_line(prior=0.5, loss="ramp")
    with pytest.raises(ValueError, match="steepness"):
        TOY.best_line(prior=0.5, loss="ramp", steepness=-1)
    with pytest.raises(ValueError, match="left of"):
        ToyProblem(positives=stats.norm(4))
