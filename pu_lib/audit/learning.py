"""Learn a new ranking from the verdicts, however their rows were chosen.

Two forests score every row out of fold: one is fitted to the labels and the verdicts, and one to
the verdicts alone. A Bayesian logistic regression on the checked rows then weighs them against the
first ranking. Rows are chosen by their columns and by earlier verdicts, never by their own class,
so the choice does not bias that regression. Labels are biased, so they do not set its level.

An audit's rows are a random sample, where the forests add little, so it does without them.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import linalg, special
from sklearn import config_context
from sklearn.kernel_approximation import Nystroem
from sklearn.tree import ExtraTreeRegressor

from pu_lib.audit.design import posterior_of
from pu_lib.audit.record import Record
from pu_lib.prior import LocalPrior, PriorResult
from pu_lib.scoring.calibration import clipped_logit, offset_for_mean
from pu_lib.scoring.coordinates import batches
from pu_lib.scoring.folds import assign_folds, duplicate_groups, identical_rows
from pu_lib.scoring.learners import Learner, Member, gaussian_kernel, shrunken_values
from pu_lib.scoring.settings import ScoringSettings

# These were chosen on ten tables with simulated, biased labels.
N_FOLDS, FOLDS_LEFT_OUT, N_TREES = 24, 8, 48
TREE_ROWS = 2_000  # At most, of each: labeled rows, checked rows and the rest.
VERDICT_WEIGHT = 4.0
MARGIN = 0.005  # Keeps the forests' log odds finite.
TREES = ScoringSettings(shrinkage_rows=10.0, min_leaf_rows=2)
AUDIT_KERNEL = ScoringSettings(n_landmarks=40)  # Centred on checked rows, so few are enough.
# The regression's prior: the means and standard deviations of its coefficients.
SLOPES, SLOPE_SPREADS = (0.5, 0.35, 0.3), (0.3, 0.3, 0.3)
LONE_SLOPE_SPREAD = 0.7
LEVEL_SPREAD, LINEAR_SPREAD, KERNEL_SPREAD = 2.0, 0.6, 1.5
NEWTON_STEPS = 100


@dataclass(frozen=True)
class Terms:
    """What the regression sees of a row beside its first log odds."""

    forests: list[Learner]
    kernel: Nystroem

    def scores(self, points: np.ndarray, folds: np.ndarray | None = None) -> np.ndarray:
        """Return each forest's log odds. With ``folds``, they are out of fold."""
        shares = [forest.predict(points, folds) for forest in self.forests]
        return clipped_logit(np.hstack([points[:, :0], *shares]).clip(0, 1), MARGIN)

    def smooth(self, points: np.ndarray) -> np.ndarray:
        """Return linear and kernel features, scaled so that their coefficients have variance 1."""
        linear = LINEAR_SPREAD * points / np.sqrt(points.shape[1])
        return np.c_[linear, KERNEL_SPREAD * self.kernel.transform(points.astype(float))]

    def smooth_sum(self, points: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """Return ``smooth(points) @ coefficients``, several times as fast."""
        linear, curved = np.split(coefficients, [points.shape[1]])
        centres, gamma = self.kernel.components_, self.kernel.gamma
        # The Gaussian kernel is a product of three terms, of which only one needs both rows.
        weights = curved @ self.kernel.normalization_ * np.exp(-gamma * (centres**2).sum(axis=1))
        cross = points @ (2 * gamma * centres.T)
        sums = np.exp(cross, out=cross) @ weights * np.exp(-gamma * (points**2).sum(axis=1))
        return LINEAR_SPREAD * points @ linear / np.sqrt(points.shape[1]) + KERNEL_SPREAD * sums


@dataclass(frozen=True)
class Ranker:
    """From a row's first log odds, and its coordinates if it has any, to new log odds."""

    terms: Terms | None
    intercept: float
    slopes: np.ndarray
    coefficients: np.ndarray

    def __call__(self, first: np.ndarray, points: np.ndarray | None) -> np.ndarray:
        """Return the log odds of new rows."""
        if self.terms is None or points is None:
            return self.combine(first[:, None], None)
        return self.combine(np.c_[first, self.terms.scores(points)], points)

    def combine(self, scores: np.ndarray, points: np.ndarray | None) -> np.ndarray:
        """Return the log odds of rows that the forests have scored."""
        log_odds = self.intercept + scores @ self.slopes
        if self.terms is not None and points is not None:
            for batch in batches(len(points)):
                part = points[batch].astype(float)
                log_odds[batch] += self.terms.smooth_sum(part, self.coefficients)
        return log_odds


def fit_ranker(
    record: Record, first: np.ndarray, covariates: np.ndarray | None = None
) -> tuple[Ranker, np.ndarray]:
    """Return the ranker, and each row's new log odds. Without coordinates, it only calibrates.

    With further ``covariates``, the ranker cannot score new rows.
    """
    result, known, rows = record.result, record.known, record.design.row[record.seen]
    points = result.estimator.points_ if isinstance(result.estimator, LocalPrior) else None
    terms, scores, smooth = None, first[:, None], np.empty((len(rows), 0))
    slopes, spreads = np.ones(1), np.full(1, LONE_SLOPE_SPREAD)
    if points is not None and record.is_audit:
        terms = Terms([], gaussian_kernel(points[rows], AUDIT_KERNEL, 0))
        smooth = terms.smooth(points[rows])
    elif points is not None:
        terms, folds = _fit_terms(result, points, known, rows)
        scores, smooth = np.c_[first, terms.scores(points, folds)], terms.smooth(points[rows])
        slopes, spreads = np.array(SLOPES), np.array(SLOPE_SPREADS)
    if covariates is not None:
        scores, unknown = np.c_[scores, covariates], np.ones(covariates.shape[1])
        slopes, spreads = np.r_[slopes, 0 * unknown], np.r_[spreads, LEVEL_SPREAD * unknown]

    # Before any verdict, the unlabeled rows are expected to keep their mean posterior.
    some = np.flatnonzero(~result.labeled)[:: 1 + result.n_unlabeled // 5_000]
    mean = np.clip(posterior_of(result)[~result.labeled].mean(), 0.01, 0.9)
    level = offset_for_mean(scores[some] @ slopes, np.ones(len(some)), mean)
    centre = scores[some].mean(axis=0)
    features = np.c_[np.full(len(rows), LEVEL_SPREAD), (scores[rows] - centre) * spreads, smooth]
    fitted = _posterior_mode(features, known[rows], level + scores[rows] @ slopes)
    change = fitted[1 : 1 + len(slopes)] * spreads
    intercept = level + LEVEL_SPREAD * fitted[0] - centre @ change
    ranker = Ranker(terms, intercept, slopes + change, fitted[1 + len(slopes) :])
    return ranker, ranker.combine(scores, points)


def _fit_terms(
    result: PriorResult, points: np.ndarray, known: np.ndarray, rows: np.ndarray
) -> tuple[Terms, np.ndarray]:
    """Return the forests and the kernel, and each row's fold."""
    rng = np.random.RandomState(0)  # The same verdicts give the same ranking in any process.
    groups = duplicate_groups(identical_rows(points)) if result.groups is None else result.groups
    folds = assign_folds(groups, known == 1, N_FOLDS, rng)
    # Each fold is left out by equally many trees.
    n_parts = N_FOLDS // FOLDS_LEFT_OUT
    parts = [rng.permutation(N_FOLDS) % n_parts for _ in range(N_TREES // n_parts)]
    left_out = np.array([part == k for part in parts for k in range(n_parts)])
    checked = np.isin(np.arange(len(known)), rows)
    kind = np.select([checked, result.labeled], [2, 1], 0)
    inclusion = np.minimum(TREE_ROWS / np.bincount(kind)[kind], 1)
    weight = np.where(np.isnan(known) | result.labeled, 1, VERDICT_WEIGHT) / inclusion
    target = np.nan_to_num(known)
    inclusion *= result.row_weights > 0

    def forest(inclusion: np.ndarray) -> Learner:
        members = []
        pool = np.flatnonzero(inclusion)
        for out in left_out:
            bag = pool[(rng.random_sample(len(pool)) < inclusion[pool]) & ~out[folds[pool]]]
            members.append(_grow_tree(points[bag], target[bag], weight[bag], rng))
        return Learner(members, left_out)

    with config_context(assume_finite=True, skip_parameter_validation=True):
        forests = [forest(inclusion), forest(inclusion * checked)]
        kernel = gaussian_kernel(points[:: 1 + len(points) // 5_000], TREES, 0)
    return Terms(forests, kernel), folds


def _grow_tree(
    points: np.ndarray, target: np.ndarray, weight: np.ndarray, rng: np.random.RandomState
) -> Member:
    if not len(target):  # All the checked rows may lie in the folds that this tree leaves out.
        points, target, weight = np.zeros((1, points.shape[1]), "f4"), np.full(1, 0.5), np.ones(1)
    n_columns = min(np.ceil(TREES.split_column_share * points.shape[1]), TREES.max_split_columns)
    model = ExtraTreeRegressor(
        min_samples_leaf=TREES.min_leaf_rows, max_features=int(n_columns), random_state=rng
    )
    tree = model.fit(np.asfortranarray(points), target, weight, check_input=False).tree_
    return partial(_leaf_values, tree, shrunken_values(tree, TREES))


def _leaf_values(tree: Any, values: np.ndarray, points: np.ndarray) -> np.ndarray:
    return values[tree.apply(points), None]


def _posterior_mode(features: np.ndarray, verdicts: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """Fit a logistic regression whose coefficients have a standard normal prior.

    scikit-learn's takes no offset, and refuses verdicts that are all alike.
    """

    def loss(coefficients: np.ndarray) -> float:
        margins = (2 * verdicts - 1) * (offset + features @ coefficients)
        return coefficients @ coefficients / 2 - special.log_expit(margins).sum()

    coefficients = np.zeros(features.shape[1])
    for _ in range(NEWTON_STEPS):
        fitted = special.expit(offset + features @ coefficients)
        gradient = (fitted - verdicts) @ features + coefficients
        hessian = (features.T * fitted * (1 - fitted)) @ features + np.eye(len(coefficients))
        step = linalg.cho_solve(linalg.cho_factor(hessian), gradient)
        if gradient @ step < 1e-6:
            break
        while loss(coefficients - step) > loss(coefficients):
            step /= 2
        coefficients = coefficients - step
    return coefficients
