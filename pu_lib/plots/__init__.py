"""Figures from results. These functions compute nothing, and draw on ``ax`` if given one."""

from pu_lib.plots.slider import Slider
from pu_lib.plots.style import COLORS
from pu_lib.plots.theory import plot_curves, plot_densities, plot_thresholds

__all__ = ["COLORS", "Slider", "plot_curves", "plot_densities", "plot_thresholds"]
