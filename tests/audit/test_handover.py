"""How verdicts take over from the labels: smoothly, by one rule, and into plain results."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from pu_lib import CalibratedPUClassifier, Review, estimate_prior, plan_audit
from pu_lib.exceptions import ImplausiblePriorWarning
from pu_lib.prior.conclusion import conclude

pytestmark = pytest.mark.filterwarnings(
    *(f"ignore::pu_lib.exceptions.{c}Warning" for c in ("FewVerdicts", "UnfinishedAudit"))
)


@pytest.fixture(scope="module")
def weak():
    rng = np.random.default_rng(0)
    y = rng.random(1200) < 0.35
    X, s = rng.normal(0.8 * y[:, None], size=(1200, 3)), y & (rng.random(1200) < 0.5)
    result = estimate_prior(X, s, random_state=0)
    assert not result.conclusive
    return X, s, y, result


def step_by_step(first, y, by, n_rows):
    """Yield the result after each verdict on a random row."""
    audit, review = plan_audit(first, random_state=0), Review.from_result(first, random_state=0)
    for n in range(n_rows):
        if by == "audit":
            yield audit.conclude(np.where(np.arange(120) <= n, y[audit.rows], np.nan))
        else:
            rows = review.next_rows(1, random_share=1)
            review.record(rows, y[rows])
            yield review.result


@pytest.mark.parametrize("by", ["audit", "review"])
def test_no_verdict_moves_the_probabilities_much_and_one_rule_concludes(population, by):
    first, y = population(1000, prior=0.3, distort=lambda x, rng: x - 1.5, conclusive=False)
    results = list(step_by_step(first, y, by, 60))
    rest = ~first.labeled & ~np.isin(np.arange(1000), results[-1].checked_rows)
    posteriors = np.array([r.posterior[rest] for r in (first, *results)])
    steps = abs(np.diff(posteriors, axis=0)).mean(axis=1)
    assert steps[0] <= 1 / 20 and steps.max() < 0.08 < abs(posteriors[-1] - posteriors[0]).mean()
    assert not results[0].conclusive and results[-1].conclusive
    for result in results:
        assert result.conclusive == conclude(0, result.interval, fallback=0).conclusive
        assert result.posterior[~first.labeled].mean() == pytest.approx(result.cautious_prior)


def test_the_first_verdict_starts_from_the_cautious_prior(weak):
    _, s, y, first = weak
    result = next(step_by_step(first, y, "review", 1))
    assert abs(result.posterior - first.posterior)[~s].mean() < 0.02
    assert f"use a prior of {result.cautious_prior:.3f}" in " ".join(result.summary().split())


def test_negatives_from_the_bottom_of_the_list_change_little(weak):
    _, _, y, first = weak
    review = Review.from_result(first)
    review.record(np.argsort(np.where(y, 2, first.posterior))[:30], np.zeros(30))
    assert review.result.prior == pytest.approx(first.cautious_prior, rel=0.2)


def test_a_given_prior_stays_until_verdicts_refute_it(population):
    first, y = population(prior=0.3, distort=lambda x, rng: x - 4, prior_was_given=True)
    first = replace(first, interval=(first.prior, first.prior))
    for result in step_by_step(first, y, "review", 3):
        assert result.prior == first.prior and result.prior_was_given
        assert result.posterior[~first.labeled].mean() == pytest.approx(first.prior)
    audit = plan_audit(first, n_rows=300, random_state=0)
    with pytest.warns(ImplausiblePriorWarning):
        refuted = audit.conclude(y[audit.rows])
    assert refuted.prior == pytest.approx(0.3, abs=0.06) and not refuted.prior_was_given


@pytest.mark.filterwarnings("ignore::pu_lib.exceptions.InconclusivePriorWarning")
def test_using_a_result_changes_nothing_in_it(weak):
    X, s, y, first = weak
    audit = plan_audit(first, random_state=0)
    result = audit.conclude(y[audit.rows])
    before = pickle.dumps(result)
    result.estimator.predict_proba(X)
    CalibratedPUClassifier(random_state=0).fit(X, s, result=result)
    assert pickle.dumps(result) == before


def test_scores_alone_have_no_prior(weak):
    X, s, _, _ = weak
    result = Review.from_scores(X[:, 0], labeled=s).result
    assert not result.has_prior and np.isnan(result.prior) and result.cautious_prior is None
    with pytest.raises(ValueError, match="only ranks"):
        CalibratedPUClassifier().fit(X, s, result=result)
