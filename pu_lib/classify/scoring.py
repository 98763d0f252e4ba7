"""Model selection with no negative labels."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils.validation import check_consistent_length

from pu_lib.inputs import check_prior, read_marks
from pu_lib.theory import pu_risk


def make_pu_scorer(*, prior: float, pos_label: Any = None) -> Callable[..., float]:
    """Make a scorer that estimates a classifier's error from labeled and unlabeled rows.

    Parameters
    ----------
    prior : float
        The share of positives among the unlabeled rows. All candidates are judged by this one
        prior, whichever they were trained with.
    pos_label : optional
        The mark that means labeled, if the marks are text.

    Returns
    -------
    callable
        For the ``scoring`` of ``GridSearchCV`` or ``cross_val_score``. It returns minus the
        zero-one PU risk, so greater is better. The classifier needs a ``decision_function``
        that is above zero for positives.
    """
    return partial(negative_pu_risk, prior=check_prior(prior), pos_label=pos_label)


def negative_pu_risk(
    estimator: Any, X: Any, y: Any, sample_weight: Any = None, *, prior: float, pos_label: Any
) -> float:
    """Return minus the zero-one PU risk of a fitted classifier, on rows with the marks ``y``."""
    g, labeled = estimator.decision_function(X), read_marks(y, pos_label=pos_label)
    weights = np.ones(len(g)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
    check_consistent_length(g, labeled, weights)
    return -pu_risk(
        g[labeled],
        g[~labeled],
        prior=prior,
        labeled_weight=weights[labeled],
        unlabeled_weight=weights[~labeled],
    )
