"""Scores, partitions and estimators of the class prior."""

from pu_lib.prior.corrected import CorrectedPrior
from pu_lib.prior.likelihood import (
    Histograms,
    LikelihoodCurve,
    bin_scores,
    elbow_strength,
    find_elbow,
    likelihood_curve,
)
from pu_lib.prior.networks import BaggedNetworks
from pu_lib.prior.partition import Partition, kmeans_partition
from pu_lib.prior.scores import cross_fitted_scores, score_rows
from pu_lib.prior.uncorrected import AlphaMax, ElkanNoto, mean_score_ratio

__all__ = [
    "AlphaMax",
    "BaggedNetworks",
    "CorrectedPrior",
    "ElkanNoto",
    "Histograms",
    "LikelihoodCurve",
    "Partition",
    "bin_scores",
    "cross_fitted_scores",
    "elbow_strength",
    "find_elbow",
    "kmeans_partition",
    "likelihood_curve",
    "mean_score_ratio",
    "score_rows",
]
