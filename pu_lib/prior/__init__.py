"""Scores, partitions and estimators of the class prior."""

from pu_lib.prior.corrected import CorrectedPrior
from pu_lib.prior.counting import hidden_per_labeled
from pu_lib.prior.estimate import estimate_prior
from pu_lib.prior.evidence import Evidence
from pu_lib.prior.likelihood import (
    Histograms,
    LikelihoodCurve,
    bin_scores,
    elbow_strength,
    find_elbow,
    likelihood_curve,
)
from pu_lib.prior.local import LocalPrior
from pu_lib.prior.networks import BaggedNetworks
from pu_lib.prior.partition import Partition, kmeans_partition
from pu_lib.prior.result import PriorResult
from pu_lib.prior.scores import cross_fitted_scores, score_rows
from pu_lib.prior.uncorrected import AlphaMax, ElkanNoto, mean_score_ratio

__all__ = [
    "AlphaMax",
    "BaggedNetworks",
    "CorrectedPrior",
    "ElkanNoto",
    "Evidence",
    "Histograms",
    "LikelihoodCurve",
    "LocalPrior",
    "Partition",
    "PriorResult",
    "bin_scores",
    "cross_fitted_scores",
    "elbow_strength",
    "estimate_prior",
    "find_elbow",
    "hidden_per_labeled",
    "kmeans_partition",
    "likelihood_curve",
    "mean_score_ratio",
    "score_rows",
]
