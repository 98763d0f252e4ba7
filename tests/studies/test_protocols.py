import numpy as np
import pytest
from scipy import stats

from pu_lib.datasets import Dataset
from pu_lib.studies import biased_sample, draw_sample, positive_clusters, unbiased_sample


def islands(name="islands", n_columns=10):
    """600 and 400 positives far apart, and 2,000 negatives. Every row is distinct."""
    centres = np.repeat([0, 20, 8], [600, 400, 2000])[:, None]
    X = centres + np.random.default_rng(0).normal(size=(3000, n_columns))
    return Dataset(name, X, (np.arange(3000) < 1000).astype(int))


ISLANDS = islands()


@pytest.mark.parametrize("protocol", [biased_sample, unbiased_sample])
def test_samples_are_disjoint_and_as_large_as_the_rows_allow(protocol):
    for seed in range(50):
        sample = protocol(ISLANDS, random_state=seed)
        assert len(np.unique(sample.X[:, 0])) == len(sample.X)
        assert sample.y[sample.s == 1].all()
        assert np.array_equal(np.isin(sample.X[:, 0], ISLANDS.X[:1000, 0]), sample.y)
        assert sample.s.sum() >= 20
        assert (sample.s == 0).sum() >= 50
        assert sample.y.sum() >= 999 or (sample.y == 0).sum() >= 1999


@pytest.mark.parametrize(("protocol", "correlation"), [(biased_sample, 0), (unbiased_sample, 1)])
def test_labeling_rates_and_the_prior_are_uniform(protocol, correlation):
    samples = [protocol(ISLANDS, random_state=seed) for seed in range(300)]
    rates = np.array([np.bincount(s.X[:, 0] > 10, weights=s.s) / [600, 400] for s in samples])
    assert np.corrcoef(rates.T)[0, 1] == pytest.approx(correlation, abs=0.15)
    for values in (*rates.T, [sample.prior for sample in samples]):
        assert stats.kstest(values, "uniform").pvalue > 0.001


@pytest.mark.parametrize("n_columns", [10, 80])
def test_clusters_are_found_with_and_without_the_projection(n_columns):
    assert positive_clusters(islands(n_columns=n_columns))[:1000].tolist() == [0] * 600 + [1] * 400


def test_a_seed_fixes_the_draw_on_one_data_set_only():
    first, again = (biased_sample(ISLANDS, random_state=1) for _ in range(2))
    assert np.array_equal(first.X, again.X)
    assert biased_sample(islands("other"), random_state=1).prior != first.prior


@pytest.mark.parametrize(("prior", "size"), [(0, 2000), (0.5, 1800), (0.75, 1200), (1, 900)])
def test_any_rule_can_label_at_a_given_prior(prior, size):
    sample = draw_sample(ISLANDS, lambda rng: np.arange(3000) < 100, prior=prior, random_state=0)
    assert (sample.prior, sample.s.sum(), len(sample.s)) == (prior, 100, 100 + size)


def test_the_unlabeled_sample_is_capped():
    large = Dataset("large", np.zeros((40_000, 1)), np.arange(40_000) % 2)
    sample = draw_sample(large, lambda rng: np.cumsum(large.y) * large.y % 100 == 1, prior=0.5)
    assert (sample.s == 0).sum() == 10_000


@pytest.mark.parametrize(("n_labeled", "message"), [(1500, "only positives"), (3, "too small")])
def test_impossible_rules_are_refused(n_labeled, message):
    with pytest.raises(ValueError, match=message):
        draw_sample(ISLANDS, lambda rng: np.arange(3000) < n_labeled)
