"""Check what a user gives to an audit or a review: sizes and scores."""

from __future__ import annotations

from numbers import Integral, Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special, stats

from pu_lib.inputs.checks import check_size
from pu_lib.inputs.rows import align_rows
from pu_lib.prior import PriorResult

# Scores that are no probabilities become a guess at some, by the normal quantiles of their ranks.
GUESSED_LEVEL, GUESSED_SLOPE = -3.0, 1.5


def result_of_scores(
    scores: ArrayLike, labeled: ArrayLike | None, negatives: ArrayLike | None
) -> PriorResult:
    """Return a result with no prior, whose posteriors are a guess in the order of the scores."""
    ranking = np.array(scores, dtype=float)
    if ranking.ndim != 1 or np.isnan(ranking).any():
        raise ValueError(
            "scores must hold one number for each row, and no missing value. From predict_proba, "
            "pass the second column."
        )
    check_size(len(ranking), 1)
    positive, negative = _mask(scores, labeled, "labeled"), _mask(scores, negatives, "negatives")
    if n_both := (positive & negative).sum():
        raise ValueError(f"{n_both:,} of the rows in negatives are also labeled as positives.")
    if (positive | negative).all():
        raise ValueError("No row is left to check: each is labeled or a known negative.")
    guess = ranking
    if not ((ranking >= 0) & (ranking <= 1)).all():
        guess = special.expit(GUESSED_LEVEL + GUESSED_SLOPE * normal_scores(ranking))
    guess = np.select([positive, negative], [1.0, 0.0], guess)
    return PriorResult(
        ranking=ranking,
        prior=np.nan,
        method="scores",
        labeled=positive,
        estimator=None,
        conclusive=False,
        interval=(0.0, float(np.mean(~negative[~positive]))),
        posterior=pd.Series(guess, scores.index) if isinstance(scores, pd.Series) else guess,
        negatives=None if negatives is None else negative,
    )


def checked_scores(result: PriorResult, scores: ArrayLike) -> np.ndarray:
    """Return a classifier's scores of a result's rows, in their order."""
    if not isinstance(result, PriorResult):
        raise TypeError(f"result must come from estimate_prior, but is a {type(result).__name__}.")
    scores = np.asarray(align_rows(result.posterior, scores, "scores"), dtype=float)
    if scores.shape != result.labeled.shape:
        raise ValueError(
            f"scores must hold one number for each of the {len(result.labeled):,} rows, but its "
            f"shape is {scores.shape}. From predict_proba, pass the second column."
        )
    if not np.isfinite(scores).all():
        raise ValueError("scores holds missing or infinite values.")
    return scores


def normal_scores(scores: np.ndarray) -> np.ndarray:
    """Return the normal quantiles of the scores' ranks."""
    return special.ndtri((stats.rankdata(scores) - 0.5) / len(scores))


def check_confidence(confidence: float) -> float:
    """Return a confidence level, if it is one."""
    if not isinstance(confidence, Real) or not 0 < confidence < 1:
        raise ValueError(f"confidence must lie between 0 and 1, such as 0.95, not {confidence!r}.")
    return float(confidence)


def check_n_rows(n_rows: object) -> None:
    """Refuse anything but a number of rows."""
    if isinstance(n_rows, bool) or not isinstance(n_rows, Integral) or int(n_rows) < 1:
        raise ValueError(f"n_rows must be a whole number of at least 1, but is {n_rows!r}.")


def _mask(scores: ArrayLike, values: ArrayLike | None, name: str) -> np.ndarray:
    if values is None:
        return np.zeros(np.shape(scores), bool)
    mask = np.asarray(align_rows(scores, values, name))
    if mask.shape != np.shape(scores) or not pd.Series(mask).isin([0, 1, False, True]).all():
        raise ValueError(f"{name} must be true or false for each of the {np.size(scores):,} rows.")
    return mask.astype(bool)
