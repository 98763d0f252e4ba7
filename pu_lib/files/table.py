"""What the readers are given, and what they return."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. Each field is the flag of that name, and None means to find out."""

    label: str
    positive: str | None = None
    ignore: tuple[str, ...] = ()
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    skip_rows: int | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Table:
    """A user's file, as written and as understood.

    Attributes
    ----------
    cells : DataFrame
        Every column as the user wrote it, indexed by the row's number in the file.
    features : DataFrame
        The columns to learn from, with numbers and dates parsed.
    labeled : ndarray of bool
        The labeled rows.
    separator : str or None
        What separates the cells, in a text file.
    decimal : str
        The file's decimal mark.
    """

    cells: pd.DataFrame
    features: pd.DataFrame
    labeled: NDArray[np.bool_]
    separator: str | None
    decimal: str
