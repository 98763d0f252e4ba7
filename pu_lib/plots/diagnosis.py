"""Where the positives are labeled, and where they hide."""

from __future__ import annotations

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from pu_lib.plots.style import COLORS, new_axes
from pu_lib.prior import PriorResult


def plot_diagnosis(result: PriorResult, *, ax: Axes | None = None) -> Axes:
    """Draw each region's labeled and hidden positives, the least labeled region on top.

    Parameters
    ----------
    result : PriorResult
        From the default method of :func:`~pu_lib.estimate_prior`.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
        The axes drawn on.
    """
    _require_default_method(result)
    regions = result.regions[::-1]
    ax = new_axes(ax, size=(6.6, 1.7 + 0.62 * len(regions)))
    rows, labeled = range(len(regions)), regions["labeled"]
    ax.barh(rows, labeled, color=COLORS["labeled"], label="labeled")
    hidden = ax.barh(
        rows,
        regions["hidden"],
        left=labeled,
        color=COLORS["positive"],
        hatch="//",
        edgecolor="white",
        label="hidden (estimated)",
    )
    ax.bar_label(hidden, [f"{share:.0%} labeled" for share in regions["labeled_share"]], padding=4)
    names = [_wrapped(name) for name in regions["region"]]
    ax.set_yticks(rows, names, fontsize="small", parse_math=False)
    ax.set(xlabel="positives", ylabel="region", xlim=(0, 1.4 * (labeled + regions["hidden"]).max()))
    verdict = "The labels look biased" if result.bias_detected else "No labeling bias was detected"
    ax.set_title(verdict, loc="left", pad=24)
    ax.legend(loc="lower left", bbox_to_anchor=(-0.02, 0.97), ncols=2, frameon=False)
    return ax


def plot_posterior(X: Any, result: PriorResult, *, ax: Axes | None = None) -> Axes:
    """Scatter the first two columns of the unlabeled rows, coloured by their posterior.

    Parameters
    ----------
    X : array of shape (n_rows, n_columns)
        The rows that gave the result.
    result : PriorResult
        From the default method of :func:`~pu_lib.estimate_prior`.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
        The axes drawn on.
    """
    _require_default_method(result)
    ax = new_axes(ax)
    shades = LinearSegmentedColormap.from_list("", [COLORS["negative"], "0.85", COLORS["positive"]])
    rows, posterior = (np.asarray(values)[~result.labeled] for values in (X, result.posterior))
    dots = ax.scatter(rows[:, 0], rows[:, 1], s=6, c=posterior, cmap=shades, vmin=0, vmax=1)
    ax.figure.colorbar(dots, ax=ax, label="chance of being positive")
    ax.set(xlabel="$x_1$", ylabel="$x_2$")
    return ax


def _require_default_method(result: PriorResult) -> None:
    if result.regions is None:
        raise ValueError(f"The method {result.method!r} gives only a prior. Use the default one.")


def _wrapped(region: str) -> str:
    conditions = region.replace(" and ", "\nand ").splitlines()
    return "\n".join(textwrap.fill(condition, 32, max_lines=2) for condition in conditions)
