"""What an audit draws, what its result holds, and the table that carries it."""

import io
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pu_lib import estimate_performance, estimate_prior, plan_audit
from pu_lib.audit import conclude_table, rows_needed
from pu_lib.exceptions import FewVerdictsWarning, SkippedRowsWarning
from pu_lib.studies import measured_performance

skips_rows = pytest.mark.filterwarnings("ignore::pu_lib.exceptions.SkippedRowsWarning")


@pytest.fixture
def planned(population):
    result, y = population()
    return result, y, plan_audit(result, random_state=0)


def test_the_rows_are_unlabeled_seeded_and_in_no_telling_order(planned):
    result, _, audit = planned
    assert len(set(audit.rows)) == 120
    assert not result.labeled[audit.rows].any()
    assert np.array_equal(audit.rows, plan_audit(result, random_state=0).rows)
    orders = [plan_audit(result, random_state=seed).rows for seed in range(50)]
    for telling in (np.array(orders), result.posterior[orders]):
        trend = stats.spearmanr(np.tile(np.arange(120), 50), telling.ravel()).statistic
        assert abs(trend) < 0.04
    assert f"about {audit.expected_width:.3f} wide" in repr(audit).replace("\n", " ")


@pytest.mark.parametrize("first_round", [None, 50])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_census_is_exact(population, first_round, weighted):
    weight = np.random.default_rng(0).lognormal(0, 2, 300) if weighted else None
    result, y = population(300, sample_weight=weight)
    unlabeled, scores = ~result.labeled, result.posterior
    for n_rows in filter(None, (first_round, 10_000)):
        audit = plan_audit(result, n_rows=n_rows, random_state=0)
        result = audit.conclude(y[audit.rows])
    truth = np.average(y, weights=unlabeled * (weight if weighted else 1))
    assert result.interval == (result.prior, result.prior) == pytest.approx((truth, truth))
    assert np.array_equal(result.posterior, y)
    assert "exactly" in result.summary()
    figures = estimate_performance(result, scores)
    for name in ("precision", "recall", "f1", "roc_auc"):
        assert figures[f"{name}_low"] == pytest.approx(figures[f"{name}_high"])
    with pytest.raises(ValueError, match="No row is left"):
        plan_audit(result)


def test_known_negatives_and_weightless_rows_are_never_drawn(population):
    result, y = population(500)
    negatives, weight = ~y & (np.arange(500) < 250), (np.arange(500) < 450) * 1.0
    audit = plan_audit(replace(result, negatives=negatives, sample_weight=weight), n_rows=500)
    assert not negatives[audit.rows].any()
    assert weight[audit.rows].all()
    audited = audit.conclude(y[audit.rows])
    assert audited.prior == pytest.approx(y[:450][~result.labeled[:450]].mean())
    assert not audited.posterior[negatives].any()


@pytest.mark.parametrize(
    "distort", [lambda x, rng: 2 * x + 3, lambda x, rng: x - 2, lambda x, rng: -x]
)
def test_recalibrated_posteriors_keep_their_promise(population, distort):
    result, y = population(distort=distort)
    unlabeled, gaps = np.flatnonzero(~result.labeled), []
    for seed in range(20):
        audit = plan_audit(result, random_state=seed)
        audited = audit.conclude(y[audit.rows])
        assert np.array_equal(audited.posterior[audit.rows], y[audit.rows])
        assert audited.posterior[unlabeled].mean() == pytest.approx(audited.prior)
        tops = [unlabeled[np.argsort(-r.posterior[unlabeled])[:600]] for r in (result, audited)]
        gaps.append(
            [abs((r.posterior - y)[t].mean()) for r, t in zip((result, audited), tops, strict=True)]
        )
    before, after = np.mean(gaps, axis=0)
    assert after < 0.12 < 0.2 < before


@pytest.mark.parametrize("verdict", [False, True])
@pytest.mark.parametrize("n_rows", [1, 120])
def test_verdicts_that_are_all_alike_leave_doubt_and_the_ranking(population, verdict, n_rows):
    result, _ = population()
    audit = plan_audit(result, n_rows=n_rows, random_state=0)
    with pytest.warns(FewVerdictsWarning) as caught:
        audited = audit.conclude([verdict] * n_rows)
    assert tuple(str(warning.message) for warning in caught) == audited.warnings
    assert tuple(warning.message for warning in caught) == audited.findings
    assert audited.prior == pytest.approx(float(verdict))
    assert np.ptp(audited.interval) > 0.02
    rest = ~result.labeled & ~np.isin(np.arange(4000), audit.rows)
    assert stats.spearmanr(result.posterior[rest], audited.posterior[rest]).statistic > 0.999
    low, high = audited.interval
    assert low + 0.001 < audited.posterior[rest].mean() < high - 0.001


def test_precision_and_recall_come_with_intervals_that_hold(population):
    result, y = population(distort=lambda x, rng: x + 2)
    scores, unlabeled = np.random.default_rng(1).normal(1.5 * y), ~result.labeled
    truth = measured_performance(y[unlabeled], scores[unlabeled], threshold=1)
    plans = (plan_audit(result, n_rows=200, random_state=seed) for seed in range(100))
    figures = pd.DataFrame(
        estimate_performance(plan.conclude(y[plan.rows]), scores, threshold=1) for plan in plans
    )
    for name, true in truth.items():
        low, high = figures[f"{name}_low"], figures[f"{name}_high"]
        assert figures[name].mean() == pytest.approx(true, abs=0.025)
        assert ((low <= true) & (true <= high)).mean() >= 0.85
        assert (high - low).mean() < 0.35


def test_precision_is_unknown_if_no_checked_row_is_predicted_positive(planned):
    _, y, audit = planned
    called = ~np.isin(np.arange(4000), audit.rows) & (np.arange(4000) < 20)
    figures = estimate_performance(audit.conclude(y[audit.rows]), called)
    assert np.isnan(figures["precision"])
    assert (figures["precision_low"], figures["precision_high"]) == (0, 1)


def test_a_sorted_table_concludes_alike_under_other_posteriors(planned, population):
    result, y, first = planned
    second = plan_audit(first.conclude(y[first.rows]), n_rows=50, random_state=0)
    table = pd.read_csv(io.StringIO(second.to_table().sort_values("row").to_csv(index=False)))
    assert table["verdict"].isna().sum() == 50
    refitted, _ = population(distort=lambda x, rng: rng.permutation(x))
    later = conclude_table(refitted, table.assign(verdict=y[table["row"]]))
    direct = pickle.loads(pickle.dumps(second)).conclude(y[second.rows])
    assert (later.prior, later.interval) == (direct.prior, direct.interval)
    pd.testing.assert_frame_equal(later.to_table(), direct.to_table())
    assert direct.unaudited.prior == result.prior


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda t: t.iloc[:-1], "missing or repeated"),
        (lambda t: t.iloc[:0], "missing or repeated"),
        (lambda t: pd.concat([t, t.iloc[:1]]), "missing or repeated"),
        (lambda t: t.drop(columns="stratum"), "lacks the columns 'stratum'"),
        (lambda t: t.assign(row=t["row"].where(t["place"] > 1)), "changed cells in 'row'"),
        (lambda t: t.assign(stratum_rows=np.sort(t["stratum_rows"])), "contradicts itself"),
        (lambda t: t.assign(row=t["row"] + 1), "other rows"),
        (lambda t: t.assign(verdict=None), "No row has a verdict"),
    ],
)
def test_a_damaged_table_is_refused(planned, damage, message):
    result, y, audit = planned
    with pytest.raises(ValueError, match=message):
        conclude_table(result, damage(audit.to_table().assign(verdict=y[audit.rows])))


def test_verdicts_may_come_in_any_container(planned):
    _, y, audit = planned
    verdicts = np.where(np.arange(120) == 5, None, y[audit.rows])
    forms = [
        list(verdicts),
        verdicts.astype(float),
        pd.Series(verdicts, dtype="boolean"),
        pd.Series(verdicts, audit.rows).sort_index(),
        np.ma.masked_array(y[audit.rows], np.arange(120) == 5),
    ]
    with pytest.warns(SkippedRowsWarning):
        assert len({audit.conclude(form).interval for form in forms}) == 1


def test_sorted_verdicts_are_matched_to_their_rows_or_refused(population):
    result, y = population()
    names = pd.Index([f"case {k}" for k in range(4000)])
    audit = plan_audit(
        replace(result, posterior=pd.Series(result.posterior, names)), random_state=0
    )
    for index in (names[audit.rows], audit.rows):
        audited = audit.conclude(pd.Series(y[audit.rows], index).sort_index())
        assert np.array_equal(audited.verdicts, y[audit.rows])
    sheet = audit.to_table().assign(verdict=y[audit.rows]).sort_values("row")
    with pytest.raises(ValueError, match="does not settle which row"):
        audit.conclude(sheet["verdict"])


@skips_rows
@pytest.mark.parametrize("at_random", [False, True])
def test_a_second_rounds_promised_width_allows_for_skipped_rows(planned, at_random):
    _, y, audit = planned
    verdicts = np.where(np.arange(120) % 3 == 0, np.nan, y[audit.rows])
    first = audit.conclude(verdicts, skipped_at_random=at_random)
    more = plan_audit(first, random_state=0)
    second = more.conclude(y[more.rows], skipped_at_random=at_random)
    assert np.ptp(second.interval) == pytest.approx(more.expected_width, rel=0.25)
    with pytest.raises(ValueError, match="earlier rounds have no verdict"):
        rows_needed(first, width=0)


def test_posteriors_that_differ_by_rounding_give_nearly_the_same_rows(planned, population):
    other, _ = population(distort=lambda x, rng: x + rng.normal(0, 0.01, len(x)))
    assert len(set(planned[2].rows) & set(plan_audit(other, random_state=0).rows)) >= 110


def test_a_tiny_prior_is_not_written_as_zero(population):
    result, _ = population(40_000)
    audit = plan_audit(result, n_rows=36_000, random_state=0)
    assert "0.000028" in audit.conclude(np.arange(36_000) == 0).summary()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda result, audit: audit.conclude([True] * 119), "each of the 120 rows"),
        (lambda result, audit: audit.conclude(["no"] * 120), "These are not: 'no'"),
        (lambda result, audit: audit.conclude([-1] * 120), "These are not: '-1'"),
        (lambda result, audit: plan_audit(result, n_rows=0), "n_rows must be"),
        (lambda result, audit: plan_audit(result, n_rows=0.1), "n_rows must be"),
        (lambda result, audit: plan_audit(audit), "must come from estimate_prior"),
        (lambda result, audit: rows_needed(result, width=5), "width must be"),
    ],
)
def test_bad_input_is_named(planned, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(planned[0], planned[2])


@pytest.mark.parametrize("method", ["local", "elkan-noto"])
def test_it_audits_a_fitted_dataframe(method):
    rng = np.random.default_rng(0)
    y = pd.Series(rng.random(800) < 0.3, [f"case {k}" for k in range(800)])
    X = pd.DataFrame(rng.normal(2 * y.to_numpy()[:, None], size=(800, 2)), y.index, ["a", "b"])
    s = y & (rng.random(800) < 0.4)
    result = estimate_prior(X, s, method=method, random_state=0)
    audit = plan_audit(result, random_state=0)
    audited = audit.conclude(y.iloc[audit.rows])
    assert audited.prior == pytest.approx(y[~s].mean(), abs=0.1)  # Three standard errors.
    assert "An audit checked 120" in audited._repr_html_()
    if method == "local":
        assert audit.conclude(y.iloc[audit.rows].sort_index()).interval == audited.interval
        assert audited.posterior.index.equals(X.index)
        assert audited.weights[s].mean() == pytest.approx(1)
        assert (audited.estimator.predict(X) == y)[~s].mean() > 0.85


@pytest.mark.parametrize("shift", [-3, -14], ids=["a low cautious prior", "one of nearly 0"])
def test_an_audit_settles_an_inconclusive_result_and_lifts_its_posteriors(population, shift):
    exact, _ = population()
    result, y = population(distort=lambda x, rng: x + shift, interval=(0, 0.4), conclusive=False)
    result = replace(result, prior=0.2, cautious_prior=result.prior)
    top = ~result.labeled & (exact.posterior > 0.7)
    plans = [plan_audit(result, random_state=seed) for seed in range(10)]
    audited, *others = (plan.conclude(y[plan.rows]) for plan in plans)
    assert np.mean([r.posterior[top] for r in (audited, *others)]) > 0.65
    assert audited.conclusive and audited.cautious_prior == audited.prior
    assert audited.before_audit is result
    assert "allowed a prior from 0.000 to 0.400" in audited.summary()


@pytest.mark.filterwarnings("ignore::pu_lib.exceptions.PositiveSortsFirstWarning")
def test_the_audited_estimator_finds_a_positive_class_that_sorts_first():
    rng = np.random.default_rng(0)
    y = rng.random(500) < 0.4
    X, s = rng.normal(3 * y[:, None], size=(500, 2)), y & (rng.random(500) < 0.5)
    result = estimate_prior(X, np.where(s, "fraud", "open"), pos_label="fraud", random_state=0)
    audit = plan_audit(result, random_state=0)
    model = audit.conclude(y[audit.rows]).estimator
    assert (list(model.classes_), model.positive_class_) == (["fraud", "open"], "fraud")
    predicted = model.predict(X) == "fraud"
    assert np.array_equal(predicted, model.predict_proba(X)[:, 0] > model.threshold_)
    assert model.threshold_ == 0.5 and (predicted == y).mean() > 0.9
