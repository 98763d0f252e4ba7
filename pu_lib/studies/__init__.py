"""Seeded samples that carry their truth, the studies built on them, and one runner for all."""

from pu_lib.studies.protocols import (
    Sample,
    biased_sample,
    draw_sample,
    positive_clusters,
    unbiased_sample,
)
from pu_lib.studies.runner import Study, run_study
from pu_lib.studies.storage import StudyError, load_results, read_results
from pu_lib.studies.two_kinds import two_kinds_sample
from pu_lib.studies.uci import average_ranks, mean_errors, uci_study

__all__ = [
    "Sample",
    "Study",
    "StudyError",
    "average_ranks",
    "biased_sample",
    "draw_sample",
    "load_results",
    "mean_errors",
    "positive_clusters",
    "read_results",
    "run_study",
    "two_kinds_sample",
    "uci_study",
    "unbiased_sample",
]
