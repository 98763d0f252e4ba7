"""What each column of a DataFrame holds, and its values as numbers."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types
from sklearn.preprocessing import OneHotEncoder

from pu_lib.inputs.advice import advise, listing
from pu_lib.inputs.checks import sample_of

Kind = Literal["number", "flag", "date", "duration", "category", "left out"]

MAX_CATEGORIES = 40
MIN_ROWS_FOR_ID = 20
EPOCH = pd.Timestamp(0, unit="s", tz="UTC")
DAY = np.timedelta64(1, "D")
ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|uuid|rownum)$|^id[\W_]|^unnamed: 0$)|[a-z](Id|ID)$")
LOOKS_NUMERIC = r"[-+(<>$€£¥ ]*\d[\d.,' ]*[%)$€£¥ ]*( [A-Za-z]{1,3})?"


@dataclass(frozen=True)
class Column:
    """How one column is read. A category has one feature a level, and other kinds have one."""

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()

    @property
    def width(self) -> int:
        """The number of features, apart from the flag for missing values."""
        return {"category": len(self.levels), "left out": 0}.get(self.kind, 1)

    def encode(self, values: pd.Series) -> NDArray[np.float64]:
        """Return the features, with NaN in the rows whose value is missing."""
        if _typed_kind(values) and self.kind != "category":
            return _typed_numbers(values)[:, None]
        codes, texts = _distinct_texts(values, self.name)
        if self.kind == "category":
            one_hot = OneHotEncoder(
                categories=[list(self.levels)], handle_unknown="ignore", sparse_output=False
            )
            features = one_hot.fit_transform(texts.fillna("").to_numpy(dtype=object)[:, None])
            features[texts.isna().to_numpy()] = np.nan
        else:
            features = _parse(texts, self.kind)[:, None]
        return features[codes]


def read_column(name: str, values: pd.Series) -> Column:
    """Decide how to read a column, and tell the user of any doubt."""
    if types.is_complex_dtype(values):
        raise ValueError(f"Complex data not supported, in column {name!r}.")
    kind = _typed_kind(values)
    if kind is None:
        codes, texts = _distinct_texts(values, name)
        counts = np.bincount(codes % len(texts), minlength=len(texts))
        present = texts.notna().to_numpy()
        if not present.any():
            return Column(name, "number")
        if not isinstance(values.dtype, pd.CategoricalDtype):
            rows = codes[present[codes]]
            kind = _spelled_kind(name, texts.iloc[sample_of(rows)])
        if kind is None:
            return _categories(name, pd.Series(counts, index=texts).groupby(level=0).sum())
        if (odd := present & np.isnan(_parse(texts, kind))).any():
            advise(
                f"Column {name!r} holds {kind}s, so its other values count as missing: "
                f"{listing(texts[odd], most=3)} (in {counts[odd].sum():,} of its rows)."
            )
    column = Column(name, kind)
    if kind == "number" and _numbers_the_rows(name, column.encode(values)[:, 0]):
        return Column(name, "left out")
    return column


def mostly(texts: pd.Series, fits: Any) -> bool:
    """Tell whether so many texts fit a kind that the others must stand for missing values."""
    # One or two placeholders, such as "unknown", may be frequent in a column of many numbers.
    return bool(fits.mean() >= 0.9 or (texts[~fits].nunique() <= 2 and texts[fits].nunique() > 10))


def _typed_kind(values: pd.Series) -> Kind | None:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return None
    if isinstance(values.dtype, pd.PeriodDtype):
        return "date"
    kinds: dict[str, Kind] = {"b": "flag", "M": "date", "m": "duration"}
    return kinds.get(values.dtype.kind, "number" if types.is_numeric_dtype(values) else None)


def _typed_numbers(values: pd.Series) -> NDArray[np.float64]:
    """Dates become days since 1970, and durations days."""
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    if values.dtype.kind == "M":
        return np.asarray((pd.DatetimeIndex(pd.to_datetime(values, utc=True)) - EPOCH) / DAY)
    if values.dtype.kind == "m":
        return np.asarray(pd.TimedeltaIndex(values) / DAY)
    return values.to_numpy(dtype=float, na_value=np.nan)


def _distinct_texts(values: pd.Series, name: str) -> tuple[NDArray[np.intp], pd.Series]:
    """Return each row's place among the distinct texts. The last of those is a missing value."""
    try:
        codes, distinct = pd.factorize(values)
    except (TypeError, NotImplementedError) as error:
        raise TypeError(
            f"Column {name!r} holds lists or other containers. Each value in the argument must "
            "be a string, a date or a number."
        ) from error
    texts = pd.Series(distinct).astype("str").str.strip()
    if np.asarray(distinct).dtype.kind == "f":
        texts = texts.str.removesuffix(".0")  # One gap turns a column of whole codes into floats.
    return codes, texts.mask(texts == "").reindex(range(len(texts) + 1))


def _parse(texts: pd.Series, kind: Kind) -> NDArray[np.float64]:
    parsed: Any
    if kind == "date":
        dates = texts.where(texts.str.match(r"\d{4}-\d\d"))
        parsed = pd.to_datetime(dates, format="ISO8601", errors="coerce", utc=True)
    elif kind == "flag":
        parsed = texts.str.lower().map({"true": 1.0, "false": 0.0})
    else:
        parsed = pd.to_numeric(texts, errors="coerce")
    return _typed_numbers(parsed)


def _spelled_kind(name: str, sample: pd.Series) -> Kind | None:
    """Tell whether text spells numbers, dates or booleans."""
    kinds: tuple[Kind, ...] = ("number", "date", "flag")
    for kind in kinds:
        fits = ~np.isnan(_parse(sample, kind))
        if fits.all() if kind == "flag" else mostly(sample, fits):
            return kind
    numeric = sample.str.fullmatch(LOOKS_NUMERIC)
    if numeric.mean() > 0.5:
        odd = sample[np.isnan(_parse(sample, "number"))].unique()
        advise(
            f"Column {name!r} looks like numbers but is read as text, because of values such as "
            f"{listing(odd, most=3)}. If it is a quantity, write it in plain numbers."
        )
    return None


def _categories(name: str, counts: pd.Series) -> Column:
    n_rows, n_levels = counts.sum(), len(counts)
    if n_levels >= MIN_ROWS_FOR_ID and (
        n_levels == n_rows or (n_levels > MAX_CATEGORIES and 2 * n_levels >= n_rows)
    ):
        return Column(name, "left out")
    # The counts are sorted by name, so ties do not depend on the order of the rows.
    levels = sorted(counts.sort_values(ascending=False, kind="stable").index[:MAX_CATEGORIES])
    if n_levels > MAX_CATEGORIES:
        advise(
            f"Column {name!r} has {n_levels:,} categories. The {MAX_CATEGORIES} most common are "
            "told apart, and the rest are pooled."
        )
    return Column(name, "category", tuple(levels[1:] if n_levels == 2 else levels))


def _numbers_the_rows(name: str, numbers: NDArray[np.float64]) -> bool:
    """Distinct whole numbers are an ID if they leave few gaps, or if the name says so."""
    n_rows = len(numbers)
    if n_rows < MIN_ROWS_FOR_ID or not (np.isfinite(numbers) & (numbers == numbers.round())).all():
        return False
    if ID_NAME.search(name):
        return 2 * len(pd.unique(numbers)) >= n_rows
    return bool(np.ptp(numbers) < 2 * n_rows) and len(pd.unique(numbers)) == n_rows
