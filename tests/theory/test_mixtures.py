"""Exact mixtures, against closed forms and against mixtures built from a known truth."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import norm

from pu_lib.theory import (
    cellwise_decomposition,
    equal_mass_cells,
    gaussian,
    ideal_score,
    irreducible_decomposition,
    largest_proportion,
    push_forward,
    remainder,
    valid_proportions,
)

seeded = settings(derandomize=True, deadline=None, max_examples=40)
generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)
priors = st.floats(0.01, 0.99)


@seeded
@given(generators)
def test_largest_proportion_is_where_the_remainder_turns_negative(rng):
    mixture, component = rng.dirichlet(np.ones(6), 2)
    largest = largest_proportion(mixture, component)
    assert remainder(mixture, component, largest).min() == 0
    assert remainder(mixture, component, largest * 0.99).min() > 0
    assert remainder(mixture, component, largest + (1 - largest) / 100).min() < 0
    assert remainder(mixture, component, largest / 2).sum() == pytest.approx(1)
    assert valid_proportions(mixture, component) == pytest.approx((0, largest))


@pytest.mark.parametrize("sd", [1.5, 2, 4])
def test_a_wide_gaussian_contains_a_narrow_one_in_the_ratio_of_their_widths(sd):
    grid = np.linspace(-40, 40, 4001)
    wide, narrow = gaussian(grid, 0, sd), gaussian(grid, 0)
    assert largest_proportion(wide, narrow) == pytest.approx(1 / sd)
    assert largest_proportion(narrow, wide) == pytest.approx(0)


def test_truncated_gaussian_keeps_its_left_end_only():
    assert_allclose(
        gaussian([-1, 0, 1, 2], 0, within=(-1, 2))[[0, 2, 3]], [0.274069] * 2 + [0], 1e-5
    )


@seeded
@given(generators, priors, st.integers(1, 4))
def test_three_routes_recover_the_truth_under_the_three_assumptions(rng, prior, n_components):
    cells = np.repeat(np.arange(n_components), 5)
    components = np.zeros((n_components, cells.size))
    components[cells, np.arange(cells.size)] = rng.dirichlet(np.ones(5), n_components).ravel()
    negatives = rng.random(cells.size) * (np.arange(cells.size) % 5 > 0)
    negatives /= negatives.sum()
    weights, biased = rng.dirichlet(np.ones(n_components), 2)
    mixture = prior * weights @ components + (1 - prior) * negatives

    assert valid_proportions(mixture, components)[1] == pytest.approx(prior)
    for found in (
        irreducible_decomposition(mixture, components),
        cellwise_decomposition(mixture, biased @ components, cells),
    ):
        assert found.prior == pytest.approx(prior)
        assert_allclose(found.weights, weights, atol=1e-9)
        assert_allclose(found.positives, weights @ components, atol=1e-9)
        assert_allclose(found.negatives, negatives, atol=1e-9)
    assert largest_proportion(mixture, biased @ components) == pytest.approx(
        prior * np.min(weights / biased)
    )


@seeded
@given(generators)
def test_peeling_leaves_irreducible_negatives_even_where_supports_overlap(rng):
    mixture = rng.dirichlet(np.ones(8))
    components = rng.random((3, 8)) * (np.abs(np.arange(8) - np.c_[[1, 3, 6]]) < 3)
    components /= components.sum(axis=1, keepdims=True)
    found = irreducible_decomposition(mixture, components)
    assert_allclose(found.prior * found.positives + (1 - found.prior) * found.negatives, mixture)
    assert [largest_proportion(found.negatives, each) for each in components] == [0, 0, 0]
    assert found.prior <= valid_proportions(mixture, components)[1] + 1e-7


def test_valid_proportions_heeds_the_far_tails():
    grid = np.linspace(-12, 12, 241)
    positives = gaussian(grid, 0)
    mixture = 0.3 * positives + 0.7 * gaussian(grid, 1)
    assert valid_proportions(mixture, positives)[1] == pytest.approx(0.3, abs=1e-5)


def test_a_mixture_of_components_alone_has_no_negatives():
    found = irreducible_decomposition([0.4, 0.6], [[1, 0], [0, 1], [0.5, 0.5]])
    assert found.prior == pytest.approx(1)
    assert not found.negatives.any()


def test_cells_that_lack_either_sample_add_nothing():
    found = cellwise_decomposition([0.5, 0.5, 0], [0.5, 0, 0.5], ["a", "b", "c"])
    assert found.prior == 0.5
    assert_allclose(found.cell_priors, [1, 0, 0])
    assert_allclose(found.cell_shares, [0.5, 0.5, 0])


@pytest.mark.parametrize("n_cells", [1, 4, 16])
def test_small_cells_overestimate_by_the_density_ratio_at_their_left_ends(n_cells):
    grid = np.linspace(-8, 10, 18001)
    positives = gaussian(grid, 0)
    mixture = 0.3 * positives + 0.7 * gaussian(grid, 2)
    found = cellwise_decomposition(mixture, positives, equal_mass_cells(positives, n_cells))
    left_ends = norm.ppf(np.arange(n_cells) / n_cells)
    assert found.prior == pytest.approx(0.3 + 0.7 * np.exp(2 * left_ends - 2).mean(), abs=1e-3)


@seeded
@given(generators)
def test_the_ideal_score_keeps_the_largest_proportion_and_no_score_lowers_it(rng):
    mixture, component = rng.dirichlet(np.ones(9), 2)

    def through(score):
        return largest_proportion(push_forward(mixture, score), push_forward(component, score))

    largest = largest_proportion(mixture, component)
    assert through(ideal_score(mixture, component)) == pytest.approx(largest)
    assert through(rng.integers(3, size=9)) >= largest - 1e-12


def test_scores_by_hand():
    assert_allclose(push_forward([0.1, 0.2, 0.7], [5, -1, 5]), [0.2, 0.8])
    assert_allclose(ideal_score([0.75, 0.25, 0], [0.25, 0.75, 0]), [0.25, 0.75, 0])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: largest_proportion([0.5, 0.6], [1, 0]), "sum to 1"),
        (lambda: largest_proportion([1.5, -0.5], [1, 0]), "negative"),
        (lambda: largest_proportion([np.nan, 1], [1, 0]), "missing"),
        (lambda: largest_proportion([1], [1, 0]), "cover 1 points"),
        (lambda: largest_proportion([[1]], [1]), "one-dimensional"),
        (lambda: remainder([1], [1], 1), "proportion"),
        (lambda: cellwise_decomposition([1], [1], [0, 1]), "cells"),
        (lambda: gaussian([0, 1], 0, 0), "sd"),
        (lambda: gaussian([0, 1], 0, within=(2, 3)), "No point"),
        (lambda: equal_mass_cells([1], 0), "n_cells"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
