"""The study of prior estimators: ``rivals`` on the paper's tables, and ``held_out`` on others."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import average_precision_score

from pu_lib.datasets import CURRENT_NAMES, load_dataset
from pu_lib.exceptions import collect_warnings
from pu_lib.prior import LocalPrior, cross_fitted_scores
from pu_lib.studies.peers import RIVALS, require_peers
from pu_lib.studies.runner import Study, plan_grid
from pu_lib.studies.sampling.protocols import Sample
from pu_lib.studies.sampling.tables import (
    HELD_OUT_TABLES,
    outside_table,
    require_tables,
    require_uci,
)
from pu_lib.studies.sampling.tasks import BIASES, REGIMES, TASK_BIASES, draw_task, sample_with_bias
from pu_lib.studies.storage import Record

REVISION = 5
HELD_OUT_METHODS = (
    *("local", "alphamax", "elkan-noto", "bbe", "dedpul", "corrected", "km2"),
    *("lbe", "lbe-from-bbe"),
)
RANKING_PEER = HistGradientBoostingClassifier(
    learning_rate=0.06, max_leaf_nodes=15, l2_regularization=1, early_stopping=False
)
MAX_ROWS, FEWEST_RANKED = 6000, 10


def rivals_study(
    *, draws: int = 10, first_seed: int = 0, datasets: Sequence[str] = CURRENT_NAMES
) -> Study:
    """Plan the comparison of twelve prior estimators under five kinds of labeling.

    It needs pulearn and pu-toolbox, from the ``rivals`` extra.

    Parameters
    ----------
    draws, first_seed, datasets
        As in :func:`uci_study`. By default there are ten draws for each kind of bias, on each data
        set but pima. Every method sees the same ones.

    Returns
    -------
    Study
        A trial gives one row, with the true ``prior`` and a ``method``'s ``estimate``. Rows of the
        default method also hold its interval, whether it was ``conclusive`` and ``flagged`` a
        bias, the share of unlabeled rows that its predictions ``misread``, and its ``fair``
        estimate.
    """
    require_peers()
    require_uci(datasets)
    grid = plan_grid(REVISION, draws, first_seed, datasets, bias=BIASES, method=("local", *RIVALS))
    return Study("rivals", *grid, run_trial)


def held_out_study(
    *, draws: int = 1, first_seed: int = 0, datasets: Sequence[str] = HELD_OUT_TABLES
) -> Study:
    """Plan the same comparison on tables that took no part in tuning or fitting.

    It has balanced, rare and whole-table tasks under six kinds of labeling, and needs the
    ``tables`` and ``rivals`` extras.

    Parameters
    ----------
    draws, first_seed, datasets
        As in :func:`uci_study`. By default there is one draw for each regime and kind of bias, on
        each of six tables.

    Returns
    -------
    Study
        Its rows are as in :func:`rivals_study`. Those of the default method also hold the average
        precision of its ``ranking`` and of plain ``boosting``, and the hit rates that were
        ``promised`` and ``found`` at the top of the list.
    """
    require_peers()
    require_tables(held_out=datasets)
    factors = {"regime": REGIMES, "bias": TASK_BIASES, "method": HELD_OUT_METHODS}
    grid = plan_grid(REVISION, draws, first_seed, datasets, **factors)
    return Study("held_out", *grid, run_trial)


def run_trial(
    dataset: str, bias: str, method: str, seed: int, regime: str | None = None
) -> list[Record]:
    """Estimate one sample's prior by one method. Only the held-out tables have a ``regime``."""
    if regime is None:
        sample = sample_with_bias(load_dataset(dataset), bias, random_state=seed)
    else:
        table = outside_table(dataset, seed)
        sample = draw_task(table, regime, bias, max_rows=MAX_ROWS, random_state=seed)
    figures = {"prior": sample.prior}
    with collect_warnings():
        if method == "local":
            model = LocalPrior(random_state=seed).fit(sample.X, sample.s)
            figures |= local_figures(model, sample)
            figures |= ranking_figures(model, sample, seed) if regime else {}
        else:
            figures["estimate"] = RIVALS[method](sample.X, sample.s, seed)
    return [{name: round(float(value), 4) for name, value in figures.items()}]


def local_figures(model: LocalPrior, sample: Sample) -> dict[str, float]:
    """Return what the default estimator claims, and how often its predictions err."""
    return {
        "estimate": model.prior_,
        "low": model.interval_[0],
        "high": model.interval_[1],
        "conclusive": model.conclusive_,
        "flagged": model.bias_detected_,
        "misread": np.mean(((model.posterior_ > 0.5) != sample.y)[sample.s == 0]),
        "fair": model.fair_prior_,
    }


def ranking_figures(model: LocalPrior, sample: Sample, seed: int) -> dict[str, float]:
    """Judge its ranking beside plain boosting, if enough positives are hidden."""
    unlabeled = sample.s == 0
    y, posterior = sample.y[unlabeled], model.posterior_[unlabeled]
    if not FEWEST_RANKED <= y.sum() < len(y):
        return {}
    boosted = cross_fitted_scores(RANKING_PEER, sample.X, ~unlabeled, n_folds=4, random_state=seed)
    top = np.argsort(-posterior, kind="stable")[: max(y.sum() // 4, FEWEST_RANKED)]
    return {
        "ranking": average_precision_score(y, posterior),
        "boosting": average_precision_score(y, boosted[unlabeled]),
        "promised": posterior[top].mean(),
        "found": y[top].mean(),
    }
