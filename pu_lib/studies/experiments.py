"""The studies that take a new method: how each draws a sample, asks the method, and scores it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pu_lib.classify.linear.classifier import LOSSES
from pu_lib.studies import uci, usps
from pu_lib.studies.sampling.protocols import Sample
from pu_lib.studies.sampling.tables import require_uci
from pu_lib.studies.storage import Record, load_results


@dataclass(frozen=True)
class Experiment:
    """What ``compare_methods`` needs to know of a study. To add a study, add one of these."""

    revision: int
    unit: str  # The column whose values count as independent, such as the data set.
    setting: str  # The column that names a trial, together with the unit and the seed.
    layout: tuple[str, ...]  # The columns by which the paper's table is split.
    stored: Callable[[], pd.DataFrame]  # The rivals' rows, with ``method`` and ``error``.
    published: Callable[[pd.DataFrame], pd.Series]  # The paper's errors, by layout and method.
    draw: Callable[..., Sample]  # From the trial's three columns.
    ask: Callable[[Callable[..., Any], Sample, Record], Any]  # Returns a valid answer, or raises.
    score: Callable[[Sample, Any], Record]  # The row for an answer, which is None after a failure.
    plot: Callable[..., Any]  # Draws results on ``ax``.
    unplotted: tuple[str, ...] = ()  # The rivals that the figure shows only on request.
    prepare: Callable[[pd.DataFrame], None] = lambda trials: None  # Fetches the data.


def _stored_uci() -> pd.DataFrame:
    rows = uci.with_errors(load_results("uci"))
    alphamax = rows["base"] == "alphamax"
    rows["method"] = rows["variant"].where(alphamax, rows["variant"] + " Elkan-Noto")
    return pd.concat([rows[alphamax], rows[~alphamax]])


def _published_uci(results: pd.DataFrame) -> pd.Series:
    return uci.published_errors(results).droplevel(1)


def _ask_prior(method: Callable[..., Any], sample: Sample, trial: Record) -> float:
    answer = method(sample.X.copy(), sample.s.copy())
    answer = getattr(answer, "prior_", getattr(answer, "prior", answer))
    estimate = np.asarray(answer).item() if np.size(answer) == 1 else answer
    if not (isinstance(estimate, Real) and 0 <= float(estimate) <= 1):
        raise ValueError(f"Expected a prior from 0 to 1, or a fitted prior_; got {answer!r}.")
    return float(estimate)


def _score_prior(sample: Sample, estimate: float | None) -> Record:
    prior, estimate = round(sample.prior, 4), np.nan if estimate is None else estimate
    sizes = {"n_labeled": int(sample.s.sum()), "n_unlabeled": int((sample.s == 0).sum())}
    error = float(uci.absolute_error(estimate, prior))
    return {"base": "own", **sizes, "prior": prior, "estimate": estimate, "error": error}


def _plot_uci(results: pd.DataFrame, ax: Any) -> Any:
    from pu_lib.plots import plot_error_boxes  # Late, so that workers need not load matplotlib.

    return plot_error_boxes(results[results["sampling"] == "biased"], ax=ax)


def _stored_usps() -> pd.DataFrame:
    rows = load_results("usps").query("features == 'pca'")
    return rows.melt(["features", "digit", "prior", "seed"], list(LOSSES), "method", "error")


def _draw_usps(digit: int, prior: float, seed: int) -> Sample:
    return usps.usps_sample(digit, prior=prior, random_state=seed)[0]


def _ask_classes(method: Callable[..., Any], sample: Sample, trial: Record) -> np.ndarray:
    unlabeled = sample.X[sample.s == 0]
    model = method(sample.X.copy(), sample.s.copy(), trial["prior"])
    predicted = np.ravel(model.predict(unlabeled))
    if len(predicted) != len(unlabeled) or not np.isin(predicted, (1, 0, -1)).all():
        raise ValueError("predict must give each row 1 if it is positive, and 0 or -1 if not.")
    return predicted == 1


def _score_classes(sample: Sample, positive: np.ndarray | None) -> Record:
    wrong = 1 if positive is None else np.mean(positive != sample.y[sample.s == 0])
    return {"features": "pca", "error": round(100.0 * wrong, 3)}


def _plot_usps(results: pd.DataFrame, ax: Any) -> Any:
    from pu_lib.plots import plot_error_curves

    return plot_error_curves(results, ax=ax)


EXPERIMENTS = {
    "uci": Experiment(
        uci.REVISION,
        unit="dataset",
        setting="sampling",
        layout=("sampling",),
        stored=_stored_uci,
        published=_published_uci,
        draw=uci.uci_sample,
        ask=_ask_prior,
        score=_score_prior,
        plot=_plot_uci,
        unplotted=("corrected* Elkan-Noto", "corrected Elkan-Noto", "uncorrected Elkan-Noto"),
        prepare=lambda trials: require_uci(trials["dataset"]),
    ),
    "usps": Experiment(
        usps.REVISION,
        unit="digit",
        setting="prior",
        layout=("digit", "prior"),
        stored=_stored_usps,
        published=lambda results: pd.Series(usps.published_usps_table().stack()),
        draw=_draw_usps,
        ask=_ask_classes,
        score=_score_classes,
        plot=_plot_usps,
    ),
}
