"""From a few counts to the estimate, its interval and the verdict on bias."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

# An unlabeled row is doubtful if a first, rough posterior falls in this range.
DOUBTFUL = (0.15, 0.5)
OVERLAP_DISCOUNT = 0.7
# What each of Evidence.doubts adds below and above the estimate, and the cut for bias.
# tests/tools/calibrate.py fits them, on data other than the twelve UCI sets.
BELOW = (0.01, 0.4, 0.0, 0.5)
ABOVE = (0.02, 0.3, 0.3, 0.5)
BIAS_CUT = 0.08


@dataclass(frozen=True)
class Evidence:
    """What :class:`LocalPrior` counted. The first four are shares of the unlabeled rows.

    Attributes
    ----------
    pooled : float
        The hidden positives found with one cell, as if the labels were unbiased.
    local : float
        The hidden positives found cell by cell.
    strict : float
        The same, counted among each cell's top quarter of scores, which overlap inflates less.
    doubtful : float
        The rows that look neither negative nor more likely positive than not.
    n_labeled, n_unlabeled : int
        The numbers of rows.
    """

    pooled: float
    local: float
    strict: float
    doubtful: float
    n_labeled: int
    n_unlabeled: int

    @property
    def gap(self) -> float:
        """How much more the cells found than one cell did."""
        return max(self.local - self.pooled, 0.0)

    @property
    def prior(self) -> float:
        """The local count, moved down as far as doubtful rows exceed the gap, and up otherwise.

        Doubtful rows come from overlapping classes, which inflate the count, or from rarely
        labeled positives, which it misses. The gap says how many are of the second kind.
        """
        shift = OVERLAP_DISCOUNT * self.doubtful * (self.gap - self.doubtful)
        return float(np.clip(self.local + shift, 0, 1))

    @property
    def doubts(self) -> np.ndarray:
        """The sources of error that the interval adds up."""
        return np.array([1, self.doubtful, self.gap, self._noise * self.local])

    @property
    def interval(self) -> tuple[float, float]:
        """The 90% interval."""
        low, high = self.prior - self.doubts @ BELOW, self.prior + self.doubts @ ABOVE
        return max(float(low), 0.0), min(float(high), 1.0)

    @property
    def bias_strength(self) -> float:
        """The log ratio of the strict count to the pooled one, less two standard errors."""
        strict, pooled = (share * self.n_unlabeled + 2 for share in (self.strict, self.pooled))
        return math.log(strict / pooled) - 2 * self._noise

    @property
    def bias_detected(self) -> bool:
        """Whether even the strict count is higher than unbiased labels would explain."""
        return self.bias_strength > BIAS_CUT

    @property
    def _noise(self) -> float:
        # The relative standard error of a ratio of two counts.
        return math.sqrt(1 / (self.pooled * self.n_unlabeled + 2) + 1 / self.n_labeled)
