"""The one kind of warning that the library gives, and the wording that its messages share."""

from __future__ import annotations

import warnings
from collections.abc import Iterable

import numpy as np


class PUWarning(UserWarning):
    """Advice about the data, or about how far a result can be trusted."""


def advise(message: str) -> None:
    """Give the user a :class:`PUWarning`."""
    warnings.warn(message, PUWarning, stacklevel=2)


def listing(values: Iterable[object], *, most: int = 8) -> str:
    """Quote the first few values on one line, and count the rest."""
    values = list(values)
    quoted = [repr(v.item() if isinstance(v, np.generic) else v) for v in values[:most]]
    text = ", ".join(q if len(q) <= 60 else q[:57] + "..." for q in quoted)
    return text if len(values) <= most else f"{text} and {len(values) - most:,} more"
