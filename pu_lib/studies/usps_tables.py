"""Table 1 of du Plessis et al. (2014): the published numbers, and the test behind its bold type."""

from __future__ import annotations

from importlib.resources import files

import pandas as pd
from scipy import stats

SIGNIFICANCE = 0.05


def published_usps_table() -> pd.DataFrame:
    """Load the paper's Table 1.

    Returns
    -------
    DataFrame
        The error of "ramp" and "hinge" in percent, indexed by the negative digit and the prior.
    """
    with (files(__package__) / "published/usps_table1.csv").open() as file:
        table = pd.read_csv(file)
    return table.rename(columns={"negative_digit": "digit"}).set_index(["digit", "prior"])


def best_by_t_test(errors: pd.DataFrame) -> pd.Series:
    """Find the method of least mean error, and those that a paired t-test cannot tell from it.

    Parameters
    ----------
    errors : DataFrame
        A row for each trial, and a column for each method.

    Returns
    -------
    Series of bool
        For each method, whether it is the best, or equal to it at the two-sided 5% level.
    """
    if len(errors) < 2:
        raise ValueError(f"A t-test takes at least two trials, not {len(errors)}.")
    behind = errors.sub(errors[errors.mean().idxmin()], axis=0)
    return behind.mean() <= stats.t.isf(SIGNIFICANCE / 2, len(errors) - 1) * behind.sem()
