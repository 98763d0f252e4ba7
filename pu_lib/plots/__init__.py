"""Figures from results. These functions compute nothing, and draw on ``ax`` if given one."""

from pu_lib.plots.slider import Slider
from pu_lib.plots.style import COLORS

__all__ = ["COLORS", "Slider"]
