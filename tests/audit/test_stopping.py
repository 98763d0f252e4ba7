"""A review's bounds hold for any ranking, at any time of stopping."""

from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from pu_lib import Review, plan_audit
from pu_lib.audit.betting import ODDS_RATIOS, Bets
from pu_lib.audit.forecast import _log_growth
from pu_lib.exceptions import RecallOutOfReachWarning


def ranked_list(n_rows, share, shift, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.random(n_rows) < share
    return rng.normal(shift * y), y


def check(review, y, n_rows, random_share):
    rows = review.next_rows(n_rows, random_share=random_share)
    review.record(rows, y[rows])
    return rows


@pytest.mark.parametrize("n_positive", [1, 3, 5])
def test_over_all_orders_the_true_count_has_a_fair_stake_that_seldom_gets_high(n_positive):
    orders = np.array(sorted(set(permutations(np.arange(7) < n_positive))), float)
    bets = [Bets(y, 7 - np.arange(7), y.cumsum() - y) for y in orders]
    stakes = np.array([each.stakes(n_positive) for each in bets])
    assert stakes.mean(axis=0) == pytest.approx(np.ones(7))
    for risk in (0.2, 0.5, 0.8):
        assert (stakes.max(axis=1) >= 1 / risk).mean() <= risk
    assert (np.array([each.stakes(n_positive + 1) for each in bets]) >= stakes - 1e-12).all()


def test_the_bound_is_that_of_a_slow_bettor():
    scores, y = ranked_list(300, 0.15, 2)
    review = Review.from_scores(scores, random_state=0)
    for random_share in (0, 0.5, 1, 0.3):
        check(review, y, 30, random_share)
    lines = review.to_table().eval("at_random = selection == 'random'")
    lines = lines.sort_values(["round", "at_random", "place"])

    def survives(total):
        stakes, found = np.ones(len(ODDS_RATIOS)), 0
        for n_checked, line in enumerate(lines.itertuples()):
            if line.at_random:
                p, ratio = min((total - found) / (300 - n_checked), 1), ODDS_RATIOS.ravel()
                stakes *= (ratio if line.verdict else 1) / (1 - p + ratio * p)
            if stakes.mean() >= 20:
                return False
            found += line.verdict
        return True

    slow = max(filter(survives, range(review.n_found, 300))) - review.n_found
    assert 0 < review.most_remaining() == slow < 60
    assert review.least_recall() == review.n_found / (review.n_found + slow)
    assert review.most_remaining(confidence=0.5) < slow < review.most_remaining(confidence=0.999)


@pytest.mark.parametrize("shift", [2, -2], ids=["good", "reversed"])
def test_looking_after_every_round_fails_the_one_look_bound_but_not_ours(shift):
    scores, y = ranked_list(400, 0.2, shift)
    failures = []
    for seed in range(100):
        review = Review.from_scores(scores, random_state=seed)
        check(review, y, 40, 0)
        ours, one_look, before, hits = False, False, review.n_found, 0
        for n_drawn in range(20, 301, 20):
            hits += y[check(review, y, 20, 1)].sum()
            ours |= review.n_found + review.most_remaining(confidence=0.8) < y.sum()
            one_look |= stats.hypergeom.cdf(hits, 360, y.sum() - before, n_drawn) <= 0.2
        failures.append((ours, one_look))
    ours, one_look = np.mean(failures, axis=0)
    assert 0 < ours <= 0.2 < 0.3 < one_look


def test_skipping_the_positives_cannot_lower_the_bound():
    scores, y = ranked_list(1000, 0.1, 0)
    bounds = []
    for verdicts, trust in [(y, False), *((np.where(y, None, False), t) for t in (False, True))]:
        review = Review.from_scores(scores, skipped_at_random=trust, random_state=0)
        check(review, verdicts, 300, 1)
        bounds.append(review.n_found + review.most_remaining())
    complete, skipping, trusting = bounds
    assert trusting < y.sum() <= complete == skipping


def test_appended_rows_may_all_be_positive_until_they_are_drawn_from():
    scores, y = ranked_list(1200, 0.03, 1)
    first = Review.from_scores(scores[:1000], random_state=0)
    check(first, y, 400, 1)
    later = Review.from_scores(scores, table=first.to_table(), random_state=0)
    assert later.most_remaining() == first.most_remaining() + 200
    assert "200 new unlabeled rows" in later.result.warnings[0]
    assert (check(later, y, 300, 1) >= 1000).any()
    assert y.sum() - later.n_found <= later.most_remaining() < 100


def test_the_interval_covers_at_all_times_also_beside_an_audit(population):
    result, y = population(600, distort=lambda log_odds, rng: -log_odds)
    truth, held = y[~result.labeled].mean(), []
    for seed in range(40):
        review, intervals = Review.from_result(result, random_state=seed), []
        for _ in range(3):
            check(review, y, 60, 0.7)
            intervals.append(review.result.interval)
        audit = plan_audit(review.result, n_rows=100, random_state=seed)
        intervals.append(audit.conclude(y[audit.rows]).interval)
        held.append(all(low <= truth <= high for low, high in intervals))
    assert np.mean(held) >= 0.9
    assert np.ptp(intervals[-1]) < np.ptp(intervals[-2]) < 0.2


def test_ranked_rows_alone_prove_no_more_than_they_count():
    scores, y = ranked_list(500, 0.1, 4)
    review = Review.from_scores(scores)
    check(review, y, 200, 0)
    assert review.most_remaining() == 300
    assert review.result.interval == ((found := review.n_found) / 500, (found + 300) / 500)
    assert not review.result.conclusive and "not settle" in review.result.summary()
    check(review, y, 999, 0.2)
    assert (review.most_remaining(), review.least_recall(), review.n_left) == (0, 1, 0)
    assert review.result.conclusive and review.result.prior == pytest.approx(y.mean())
    assert not len(review.next_rows())


def test_the_forecast_is_about_the_real_cost(population):
    result, y = population(2000, prior=0.1, gap=3)
    ratios = []
    for seed in range(10):
        review = Review.from_result(result, random_state=seed)
        check(review, y, 100, 0.3)
        plan = review.checks_needed(0.8)
        assert plan.total < review.checks_needed(0.95).total
        check(review, y, plan.ranked, 0)
        while review.least_recall() < 0.8:
            check(review, y, 20, 1)
        ratios.append((review.n_checked - 100) / plan.total)
        assert review.checks_needed(0.8).total == 0
    assert 0.75 < np.median(ratios) < 1.33


def test_the_forecasts_closed_form_is_the_product_of_its_bets():
    steps, rate = np.arange(300), 0.02
    bets = Bets(np.full(300, rate), 1000 - steps, rate * steps)
    closed = _log_growth(np.array([300]), np.array([1000]), np.array([rate]), np.array([15]))
    assert closed.ravel() == pytest.approx(np.log(bets.factors(1000 * rate + 15)).sum(axis=1))


def run_to(recall, scores, verdicts, n_rows=40, seed=0, **options):
    review = Review.from_scores(scores, random_state=seed)
    while len(rows := review.next_rows(n_rows, recall=recall, **options)):
        review.record(rows, verdicts[rows])
    return review


@pytest.mark.parametrize(
    "distort", [lambda p: p, lambda p: p / 1e6, lambda p: 0.99 + p / 100], ids=["as is", "0", "1"]
)
def test_a_wanted_recall_costs_about_as_much_as_the_best_turn_to_random_rows(distort):
    scores, y = ranked_list(1500, 0.08, 3)

    def cost_of_turning_after(n_ranked, seed):
        review = Review.from_scores(scores, random_state=seed)
        check(review, y, n_ranked, 0)
        while review.least_recall() < 0.8:
            check(review, y, 40, 1)
        return review.n_checked

    best = min(np.mean([cost_of_turning_after(n, k) for k in range(3)]) for n in (120, 240, 400))
    reviews = [run_to(0.8, distort(stats.norm.cdf(scores - 2)), y, seed=k) for k in range(3)]
    assert all(review.least_recall() >= 0.8 for review in reviews)
    assert np.mean([review.n_checked for review in reviews]) < 1.3 * best


def test_rounds_of_one_row_do_as_well_as_large_ones():
    scores, y = ranked_list(400, 0.2, 4)
    assert run_to(0.7, scores, y, 1).n_checked <= 1.1 * run_to(0.7, scores, y, 30).n_checked
    review = Review.from_scores(scores, random_state=0)
    for _ in range(20):
        check(review, y, 1, None)
    assert (review.to_table()["selection"] == "random").sum() == 4


def test_the_loop_stops_at_the_first_round_that_shows_the_recall_with_its_confidence():
    review = run_to(0.8, *ranked_list(1000, 0.1, 3), random_share=0.5, confidence=0.99)
    before, after = review.history(confidence=0.99)["least_recall"][-2:]
    assert before < 0.8 <= after and review.n_left


def test_skipped_rows_end_the_loop_only_if_they_put_the_recall_out_of_reach():
    scores, y = ranked_list(1500, 0.1, 4)
    assert run_to(0.8, scores, np.where(np.arange(1500) % 100, y, np.nan)).least_recall() >= 0.8
    with pytest.warns(RecallOutOfReachWarning):
        review = run_to(0.8, scores, np.where(np.arange(1500) % 3, y, np.nan))
    assert review.n_left > 300 and review.n_found > 0.6 * y.sum()
    review.record(review.pending_rows, y[review.pending_rows])
    assert review.least_recall() >= 0.8 or len(review.next_rows(recall=0.8))


def test_the_ranked_rows_end_soon_after_a_perfect_ranking_runs_dry():
    y = np.arange(2500) < 1000
    assert run_to(0.9, -np.arange(2500), y, 50).n_checked <= 1250
