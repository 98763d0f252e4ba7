"""The figures of the study that compares prior estimators."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pu_lib.plots.style import COLORS, legend_above, new_axes


def plot_method_errors(errors: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Mark each method's mean error on a line for each kind of sample.

    Parameters
    ----------
    errors : DataFrame
        A row for each kind of sample, and a column for each method.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
        The axes drawn on.
    """
    ax = new_axes(ax, size=(6, 1.2 + 0.36 * len(errors)))
    for method, marker in zip(errors.columns, "osD^", strict=False):
        ax.plot(errors[method], errors.index, marker, color=COLORS[method], label=method)
    ax.set(xlabel="mean absolute error", ylabel=errors.index.name, xlim=(0, None))
    ax.set_ylim(len(errors) - 0.5, -0.5)
    ax.grid(axis="y", linewidth=0.5)
    ax.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, handletextpad=0)
    return ax


def plot_intervals(trials: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw each trial's interval above its true prior, and mark those that miss it.

    Parameters
    ----------
    trials : DataFrame
        With the columns ``prior``, ``estimate``, ``low`` and ``high``.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
        The axes drawn on.
    """
    ax = new_axes(ax, size=(6, 4.4))
    holds = np.asarray(trials["prior"].between(trials["low"], trials["high"]))
    for rows, label, color, marker in (
        (trials[holds], "holds the truth", COLORS["local"], "."),
        (trials[~holds], "misses", COLORS["truth"], "x"),
    ):
        ax.vlines(rows["prior"], rows["low"], rows["high"], color=color, linewidth=0.8, alpha=0.5)
        ax.plot(rows["prior"], rows["estimate"], marker, color=color, label=label)
    ax.axline((0, 0), slope=1, color=COLORS["truth"], linestyle=":")
    ax.set(xlabel="true prior", ylabel="estimate and 90% interval", xlim=(0, 1), ylim=(0, 1))
    legend_above(ax)
    return ax
