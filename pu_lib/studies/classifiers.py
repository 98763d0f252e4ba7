"""The study of classifiers and corrected metrics: ``classifiers``, and ``downstream`` on UCI."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import metrics
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pu_lib.audit import plan_audit
from pu_lib.classify import CalibratedPUClassifier, PUClassifier, estimate_performance
from pu_lib.datasets import CURRENT_NAMES, load_dataset
from pu_lib.prior import AlphaMax, CorrectedPrior, LocalPrior, PriorResult, estimate_prior
from pu_lib.studies.peers import lbe_probabilities, pusb_scores, require_peers, usable_prior
from pu_lib.studies.runner import Study, plan_grid
from pu_lib.studies.sampling.protocols import Sample, biased_sample, seeded_stream
from pu_lib.studies.sampling.tables import (
    HELD_OUT_TABLES,
    outside_table,
    require_tables,
    require_uci,
)
from pu_lib.studies.sampling.tasks import REGIME_OF_SUITE, draw_halves, split_task
from pu_lib.studies.storage import Record

REVISION = 5
AUDITED_ROWS = 100


def classifiers_study(
    *, draws: int = 2, first_seed: int = 0, datasets: Sequence[str] = HELD_OUT_TABLES
) -> Study:
    """Plan the comparison of classifiers on balanced, rare, overlapping and weak tasks.

    A task has up to 6,000 rows. Half are for training, and the unlabeled rows of the other half
    for testing. The tables took no part in tuning the classifier or the estimator. The study needs
    the ``tables`` and ``rivals`` extras.

    Parameters
    ----------
    draws, first_seed, datasets
        As in :func:`uci_study`. By default there are two draws for each suite and kind of
        labeling, on each of six tables.

    Returns
    -------
    Study
        A trial gives a row for each ``method`` and ``measure``, with its ``value`` and the test
        rows' ``prior``. Every method has an ``auc`` and an ``error``. Our probabilities also have
        a ``brier`` score and their mean, ``share``, and ``conclusive`` is 1 if the data settled
        their prior. A share or a corrected metric has its ``true`` value, and a metric its
        ``naive`` value and the ``low`` and ``high`` ends of its interval.
    """
    require_peers()
    require_tables(held_out=datasets)
    factors = {"suite": tuple(REGIME_OF_SUITE), "bias": ("none", "clusters")}
    grid = plan_grid(REVISION, draws, first_seed, datasets, **factors)
    return Study("classifiers", *grid, run_trial)


def downstream_study(
    *, draws: int = 10, first_seed: int = 0, datasets: Sequence[str] = CURRENT_NAMES
) -> Study:
    """Plan the same study for ``PUClassifier`` and the metrics alone, on the paper's biased draws.

    Parameters
    ----------
    draws, first_seed, datasets
        As in :func:`uci_study`. By default there are ten draws on each data set but pima.

    Returns
    -------
    Study
        Its rows are as in :func:`classifiers_study`. Beside ``PUClassifier`` stands the same model
        with no weights, and with AlphaMax's prior, that of Algorithm 1, or the true one.
    """
    require_uci(datasets)
    return Study("downstream", *plan_grid(REVISION, draws, first_seed, datasets), run_trial)


def measured_performance(
    truth: ArrayLike, scores: ArrayLike, *, threshold: float = 0.5
) -> pd.Series:
    """Return precision, recall, F1 and ROC AUC against known classes.

    Parameters
    ----------
    truth : array of shape (n_rows,)
        The class of each row, 0 or 1.
    scores : array of shape (n_rows,)
        Higher for positive.
    threshold : float, default=0.5
        Rows that score above it are predicted positive.

    Returns
    -------
    Series
        Laid out like the result of :func:`~pu_lib.estimate_performance`.
    """
    predicted = (np.asarray(scores) > threshold).astype(int)
    *rates, _ = metrics.precision_recall_fscore_support(
        truth, predicted, average="binary", zero_division=np.nan
    )
    auc = metrics.roc_auc_score(truth, scores)
    return pd.Series([*rates, auc], ["precision", "recall", "f1", "roc_auc"])


def run_trial(dataset: str, seed: int, suite: str | None = None, bias: str = "") -> list[Record]:
    """Draw one task, and judge the methods on its held-out rows. UCI tables have no ``suite``."""
    with warnings.catch_warnings(action="ignore"):
        if suite is None:
            rng = seeded_stream(seed, f"downstream {dataset}")
            draw = partial(biased_sample, load_dataset(dataset), random_state=rng)
            train, test = draw_halves(draw)
            rows = _downstream_rows(train, test, seed)
        else:
            train, test = split_task(outside_table(dataset, seed), suite, bias, random_state=seed)
            rows = _our_rows(train, test, seed, bias == "none") + rivals_rows(train, test, seed)
    return [row | {"prior": round(test.prior, 4)} for row in rows]


def _our_rows(train: Sample, test: Sample, seed: int, is_scar: bool) -> list[Record]:
    """Judge our classifiers, the calibrated one also with each kind of help a user can give."""
    estimate = partial(estimate_prior, train.X, train.s, random_state=seed)
    result = estimate()
    audit = plan_audit(result, n_rows=AUDITED_ROWS, random_state=seed)
    audited = audit.conclude(train.y[audit.rows] == 1)
    results = {"calibrated": result, "calibrated, audited": audited}
    if is_scar:
        results["calibrated, told fair"] = estimate(fair_labels=True)
    rows, scores = [], _logistic_scores(train)
    for method, known in results.items():
        model = CalibratedPUClassifier(random_state=seed).fit(train.X, train.s, result=known)
        rows += _probability_rows(method, model, test)
        rows += [measure_row(method, "conclusive", value=known.conclusive)]
        rows += _metric_rows(method, train, known, scores)
        if known is result:
            positive = model.predict_proba(test.X)[:, 1]
            rows += judged("calibrated, true share", test, positive, _top(positive, test))
    rows += _probability_rows("scoring ensemble", result.estimator, test)
    return rows + linear_rows("PUClassifier", train, test, "auto", seed)


def _downstream_rows(train: Sample, test: Sample, seed: int) -> list[Record]:
    result = estimate_prior(train.X, train.s, random_state=seed)
    rows = _metric_rows("logistic regression", train, result, _logistic_scores(train))
    rows += [measure_row("PUClassifier", "conclusive", value=result.conclusive)]
    rows += linear_rows("PUClassifier", train, test, "auto", seed)
    priors = {
        "AlphaMax's prior": AlphaMax(random_state=seed).fit(train.X, train.s).prior_,
        "Algorithm 1's prior": CorrectedPrior(random_state=seed).fit(train.X, train.s).prior_,
        "the true prior": train.prior,
    }
    for method, prior in priors.items():
        rows += linear_rows(method, train, test, usable_prior(prior), seed)
    return rows


def rivals_rows(train: Sample, test: Sample, seed: int) -> list[Record]:
    """Judge the rivals. Those that estimate no prior are told the test rows' true share."""
    import pulearn

    def boosting() -> HistGradientBoostingClassifier:
        return HistGradientBoostingClassifier(random_state=seed)

    zeros = np.zeros(len(test.y))
    rows = judged("no positive", test, zeros, zeros)
    rows += judged("one class", test, zeros, zeros + (train.prior > 0.5))
    bagging = pulearn.BaggingPuClassifier(
        n_estimators=100,
        max_samples=int(np.bincount(train.s).min()),
        oob_score=False,
        random_state=seed,
    )
    for method, model in (("boosting", boosting()), ("bagging", bagging)):
        scores = model.fit(train.X, train.s).predict_proba(test.X)[:, 1]
        rows += judged(method, test, scores, _top(scores, test))
    scores = pusb_scores(train.X, train.s, test.X, prior=train.prior, seed=seed)
    rows += judged("PUSB", test, scores, _top(scores, test))
    scores, hidden_positive = lbe_probabilities(train.X, train.s, test.X)
    rows += judged("LBE", test, scores, hidden_positive > 0.5)
    rows += judged("LBE, true share", test, scores, _top(scores, test))

    # The last two give probabilities among all rows. An unlabeled row is less often positive.
    model = pulearn.ElkanotoPuClassifier(boosting(), hold_out_ratio=0.25, random_state=seed)
    labeled = model.fit(train.X, train.s).estimator.predict_proba(test.X)[:, 1]
    rows += judged(
        "Elkan-Noto", test, labeled, 2 * (1 - model.c) * labeled > model.c * (1 - labeled)
    )
    positive = boosting().fit(train.X, train.y).predict_proba(test.X)[:, 1]
    hidden = 1 - train.s.sum() / train.y.sum()
    return rows + judged("truth", test, positive, hidden * positive > 1 - positive)


def linear_rows(
    method: str, train: Sample, test: Sample, prior: float | Literal["auto"], seed: int
) -> list[Record]:
    """Judge ``PUClassifier`` with this prior."""
    model = PUClassifier(prior=prior, random_state=seed).fit(train.X, train.s == 1)
    return judged(method, test, model.decision_function(test.X), model.predict(test.X))


def _probability_rows(
    method: str, model: CalibratedPUClassifier | LocalPrior, test: Sample
) -> list[Record]:
    positive = model.predict_proba(test.X)[:, 1]
    return [
        *judged(method, test, positive, model.predict(test.X)),
        measure_row(method, "share", value=positive.mean(), true=test.prior),
        measure_row(method, "brier", value=metrics.brier_score_loss(test.y, positive)),
    ]


def _logistic_scores(train: Sample) -> np.ndarray:
    model = make_pipeline(StandardScaler(), LogisticRegression())
    return cross_val_predict(model, train.X, train.s, cv=3, method="decision_function")


def _metric_rows(
    method: str, train: Sample, result: PriorResult, scores: np.ndarray
) -> list[Record]:
    """Judge the corrected metrics of out-of-fold scores, cut at the true share of positives."""
    unlabeled = train.s == 0
    cut = float(np.quantile(scores[unlabeled], 1 - train.prior))
    corrected = estimate_performance(result, scores, threshold=cut, intervals=True)
    true = measured_performance(train.y[unlabeled], scores[unlabeled], threshold=cut)
    naive = measured_performance(train.s, scores, threshold=cut)
    return [
        measure_row(method, name, value=corrected[name], true=true[name], naive=naive[name])
        | measure_row(method, name, low=corrected[f"{name}_low"], high=corrected[f"{name}_high"])
        for name in true.index
    ]


def _top(scores: np.ndarray, test: Sample) -> np.ndarray:
    """Predict as many positives as there truly are."""
    return np.argsort(np.argsort(-scores, kind="stable")) < test.y.sum()


def judged(method: str, test: Sample, scores: np.ndarray, predicted: np.ndarray) -> list[Record]:
    """Return the rows of a method's AUC and error."""
    return [
        measure_row(method, "auc", value=metrics.roc_auc_score(test.y, scores)),
        measure_row(method, "error", value=np.mean(predicted != test.y)),
    ]


def measure_row(method: str, measure: str, **figures: float | np.floating) -> Record:
    """Return one row of results."""
    rounded = {name: round(float(figure), 4) for name, figure in figures.items()}
    return {"method": method, "measure": measure} | rounded
