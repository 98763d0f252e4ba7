"""What a review offers, records and learns."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from pu_lib import CalibratedPUClassifier, Review, estimate_performance, estimate_prior, plan_audit
from pu_lib.audit import conclude_table
from pu_lib.exceptions import SkippedRowsWarning, VerdictLeakageError
from pu_lib.studies import measured_performance


def two_kinds(n_rows, seed):
    """Return rows with two kinds of positive, of which only the first is ever labeled."""
    rng = np.random.default_rng(seed)
    kind, X = rng.choice(3, n_rows, p=[0.75, 0.13, 0.12]), rng.normal(size=(n_rows, 4))
    X[:, :2] += 3 * (kind[:, None] == [1, 2])
    return X, (kind == 1) & (rng.random(n_rows) < 0.6), kind > 0


@pytest.fixture(scope="module")
def fitted():
    X, s, y = two_kinds(1500, 0)
    return X, s, y, estimate_prior(X, s, random_state=0)


def reviewed(result, y, *, n_rounds=1, n_rows=120, random_share=1.0, seed=0, **options):
    review = Review.from_result(result, random_state=seed, **options)
    for _ in range(n_rounds):
        rows = review.next_rows(n_rows, random_share=random_share)
        review.record(rows, y[rows])
    return review


@pytest.mark.parametrize("by", ["review", "audit"])
def test_verdicts_teach_a_kind_that_no_label_shows(fitted, by):
    _, s, y, first = fitted
    plans = (plan_audit(first, random_state=seed) for seed in range(20))
    results = [reviewed(first, y).result]
    if by == "audit":  # One audit's prior has a standard error of 0.03.
        results = [plan.conclude(y[plan.rows]) for plan in plans]
    result = results[0]
    rest = ~s & ~np.isin(np.arange(len(s)), result.checked_rows)
    before, after = (average_precision_score(y[rest], r.posterior[rest]) for r in (first, result))
    assert after > max(before + 0.15, 0.8)
    assert np.mean([r.prior for r in results]) == pytest.approx(y[~s].mean(), abs=0.05)
    new, labeled, truth = two_kinds(4000, 1)
    promised = result.estimator.predict_proba(new[~labeled])[:, 1]
    assert average_precision_score(truth[~labeled], promised) > after - 0.05
    assert promised.mean() == pytest.approx(result.prior, abs=0.03)


def test_rounds_find_more_than_the_first_ranking_and_keep_their_promise(fitted):
    _, s, y, first = fitted
    review = reviewed(first, y, n_rounds=6, n_rows=40, random_share=0.2)
    static = np.argsort(-np.where(s, -1, first.posterior))[:240]
    assert review.n_found > 1.3 * y[static].sum()
    posterior, rows = review.result.posterior, review.next_rows(60, random_share=0)
    assert posterior[rows].mean() == pytest.approx(y[rows].mean(), abs=0.15)
    assert (np.diff(posterior[rows]) <= 0).all()
    low, high = review.result.interval
    assert low <= y[~s].mean() <= high


def test_verdicts_that_are_noise_do_not_seem_to_be_learned(fitted):
    _, s, _, first = fitted
    coins = np.random.default_rng(1).random(len(s)) < 0.3
    result = reviewed(first, coins, n_rows=300).result
    rest = ~s & ~np.isin(np.arange(len(s)), result.checked_rows)
    assert np.sort(result.posterior[rest])[-100:].mean() < 0.5


def test_it_takes_the_options_of_estimate_prior_and_keeps_the_index():
    X, s, y = two_kinds(600, 2)
    X = pd.DataFrame(X, [f"case {k}" for k in range(600)], list("abcd"))
    negatives = ~y & (np.arange(600) < 200)
    review = Review(X, s, negatives=negatives, groups=np.arange(600) // 2, random_state=0)
    rows = review.next_rows(50)
    review.record(rows, pd.Series(y[rows], X.index[rows]).sort_index())
    posterior = review.result.posterior
    assert posterior.index.equals(X.index) and not posterior[negatives].any()
    assert np.array_equal(posterior.iloc[rows], y[rows])
    offered = np.r_[rows, review.next_rows(600)]
    assert sorted(offered) == np.flatnonzero(~s & ~negatives).tolist()


def test_unequal_weights_are_refused(population):
    with pytest.raises(ValueError, match="cannot honour weights"):
        Review.from_result(population(sample_weight=1.0 + np.arange(4000) % 2)[0])
    result, y = population(sample_weight=np.full(4000, 3.0))
    plain = reviewed(population()[0], y).result
    assert reviewed(result, y).result.interval == pytest.approx(plain.interval)


def test_given_scores_keep_their_order_and_get_calibrated():
    rng = np.random.default_rng(0)
    y = rng.random(2000) < 0.2
    scores = 500 + 100 * rng.normal(2 * y)
    review = Review.from_scores(scores, labeled=np.arange(2000) == scores.argmax(), random_state=0)
    assert "Scores alone" in review.result.summary()
    for start in (1, 31):
        rows = review.next_rows(30, random_share=0)
        assert np.array_equal(rows, np.argsort(-scores)[start : start + 30])
        review.record(rows, y[rows])
    rows = review.next_rows(200, random_share=1)
    review.record(rows, y[rows])
    assert review.result.prior == pytest.approx(y.mean(), abs=0.05)


def test_a_verdict_can_be_late_corrected_or_the_users_own(population):
    result, y = population()
    direct, late = reviewed(result, y), Review.from_result(result, random_state=0)
    rows = late.next_rows(120, random_share=1)
    late.record(rows[60:], ~y[rows[60:]])
    assert np.array_equal(late.pending_rows, rows[:60])
    assert isinstance(late.result.findings[0], SkippedRowsWarning)
    late.record(rows[::-1], y[rows[::-1]])
    late.record(rows[:5], [None] * 5)
    pd.testing.assert_frame_equal(late.to_table(), direct.to_table())
    assert late.most_remaining() == direct.most_remaining()

    own = np.setdiff1d(np.flatnonzero(y & ~result.labeled), rows)[:50]
    late.record(own, y[own])
    assert late.n_found == direct.n_found + 50
    assert late.most_remaining() == direct.most_remaining() - 50


def test_it_goes_on_alike_from_a_saved_table_or_a_pickle(fitted):
    _, _, y, first = fitted
    review = reviewed(first, y, n_rounds=2, n_rows=30, random_share=0.3)
    table = pd.read_csv(io.StringIO(review.to_table().sort_values("row").to_csv(index=False)))
    assert conclude_table(first, table).interval == review.result.interval
    others = [
        Review.from_result(first, table=table, random_state=0),
        Review.from_result(review.result, random_state=0),
        pickle.loads(pickle.dumps(review)),
    ]
    rows = review.next_rows()
    assert all(np.array_equal(other.next_rows(), rows) for other in others)


def test_it_continues_an_audit_whose_interval_still_counts(population):
    result, y = population()
    audit = plan_audit(result, random_state=0)
    audited = audit.conclude(y[audit.rows])
    review = reviewed(audited, y, random_share=0)
    assert review.n_checked == 240 and review.result.conclusive
    assert review.result.interval == pytest.approx(audited.interval)


def test_a_higher_confidence_widens_the_interval(population):
    result, y = population()
    widths = []
    for confidence in (0.8, 0.99):
        audit = plan_audit(result, confidence=confidence, random_state=0)
        both = audit.conclude(y[audit.rows]), reviewed(result, y, confidence=confidence).result
        assert all(f"{confidence:.0%} interval" in " ".join(r.summary().split()) for r in both)
        widths.append([np.ptp(r.interval) for r in both])
    assert (np.divide(widths[1], widths[0]) > 1.3).all()


def test_precision_and_recall_hold_though_the_top_was_checked_first(population):
    result, y = population(1500, prior=0.25)
    scores, unlabeled = np.random.default_rng(1).normal(1.5 * y), ~result.labeled
    truth = measured_performance(y[unlabeled], scores[unlabeled], threshold=1)
    reviews = (reviewed(result, y, n_rows=500, random_share=0.6, seed=k) for k in range(20))
    figures = pd.DataFrame(estimate_performance(r.result, scores, threshold=1) for r in reviews)
    for name in ("precision", "recall"):
        low, high = figures[f"{name}_low"], figures[f"{name}_high"]
        assert ((low <= truth[name]) & (truth[name] <= high)).mean() >= 0.9
        assert figures[name].mean() == pytest.approx(truth[name], abs=0.06)
        assert (high - low).mean() < 0.35


@pytest.mark.filterwarnings("ignore::pu_lib.exceptions.InconclusivePriorWarning")
def test_scores_that_learned_from_the_verdicts_are_not_judged_by_them(fitted):
    X, s, y, first = fitted
    result = reviewed(first, y).result
    model = CalibratedPUClassifier(random_state=0).fit(X, s, result=result)
    learned = [m.predict_proba(X)[:, 1] for m in (model, result.estimator)]
    again, continued = conclude_table(first, result.to_table()), reviewed(result, y).result
    for judge in (result, again, continued):
        for scores in (result.posterior, judge.posterior > 0.5, *learned):
            with pytest.raises(VerdictLeakageError):
                estimate_performance(judge, pd.Series(scores.tolist()))
    audit = plan_audit(first, random_state=1)
    assert estimate_performance(audit.conclude(y[audit.rows]), learned[0])["roc_auc"] > 0.9
    earlier = CalibratedPUClassifier(random_state=0).fit(X, s, result=first).predict_proba(X)[:, 1]
    assert estimate_performance(result, earlier)["roc_auc"] < 0.9
    assert 0 < estimate_performance(result, first.posterior, threshold=0.2)["recall"] < 0.6


def test_an_upper_bound_that_the_verdicts_refute_is_raised(fitted):
    _, _, y, first = fitted
    result = reviewed(first, y, n_rows=400).result
    assert first.upper_bound(0.5) < result.interval[0]
    assert result.upper_bound(0.5) == pytest.approx(result.interval[1])
    assert result.upper_bound(0.001) == first.upper_bound(0.001)


def test_new_rows_are_not_promised_what_only_the_cleared_top_holds():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 2))
    y = rng.random(4000) < np.where(X[:, 0] > 1, 0.6, 0.05)
    s, checked = y & (rng.random(4000) < 0.3), X[:, 0] > 1
    result = estimate_prior(X, s | (y & checked), negatives=~y & checked, random_state=0)
    new = rng.normal(size=(200, 2)) * [0.2, 1] + [2, 0]
    assert result.estimator.predict_proba(new)[:, 1].mean() < 0.7


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda review: review.next_rows(0), "n_rows must be"),
        (lambda review: review.next_rows(random_share=20), "random_share must be"),
        (lambda review: review.record([0], [True]), "take no verdict: 0"),
        (lambda review: review.record([4000], [True]), "none at 4000"),
        (lambda review: review.record(np.ones(4000, bool), [True]), "flatnonzero"),
        (lambda review: review.record([1, 2], [True]), "each of the 2 rows"),
        (lambda review: review.record([1, 1], [True, False]), "both positive and negative: 1"),
        (lambda review: review.record([1], ["yes"]), "These are not: 'yes'"),
        (lambda review: review.most_remaining(confidence=95), "confidence must"),
        (lambda review: review.next_rows(recall=90), "recall must"),
        (lambda review: review.checks_needed(90), "recall must"),
        (lambda review: Review.from_scores([0.1, np.nan]), "no missing value"),
        (lambda review: Review.from_scores(np.ones((5, 2))), "second column"),
        (lambda review: Review.from_scores([1, 2], labeled=[1, 0], negatives=[1, 0]), "also"),
    ],
)
def test_bad_input_is_named_and_nothing_is_recorded(population, call, message):
    review = Review.from_result(population()[0])
    with pytest.raises(ValueError, match=message):
        call(review)
    assert review.to_table().empty
