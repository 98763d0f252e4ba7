"""The text of a file's cells becomes features and marks."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pu_lib.files import dates
from pu_lib.files.layout import MISSING, plain
from pu_lib.files.numbers import Numbers, plain_numbers
from pu_lib.files.table import ReadOptions
from pu_lib.inputs import read_marks
from pu_lib.inputs.advice import advise, listing
from pu_lib.inputs.checks import sample_of
from pu_lib.inputs.columns import mostly

MAX_SPELLINGS = 10_000


def parse_features(
    cells: pd.DataFrame, options: ReadOptions, separator: str | None
) -> tuple[pd.DataFrame, str]:
    """Return the columns with their numbers and dates parsed, and the file's decimal mark."""
    columns: dict[str, pd.Series] = {}
    marks: set[str] = set()
    for name in cells.columns:
        values = plain_numbers(cells[name], options.decimal)
        columns[name] = _cleaned(cells[name]) if values is None else values
        if values is not None and "." not in marks and (values % 1 > 0).any():
            marks.add(".")
    kinds = {name: _kind(column) for name, column in columns.items()}
    numbers = {name: Numbers(columns[name]) for name in columns if kinds[name] == "number"}

    # A column that could be read either way follows the columns that could not.
    marks = marks.union(*(column.marks for column in numbers.values()))
    orders = set().union(*(dates.day_orders(columns[n]) for n in columns if kinds[n] == "date"))
    usual_mark = marks.pop() if len(marks) == 1 else None
    usual_order = orders.pop() if len(orders) == 1 else None

    for name, texts in columns.items():
        if kinds[name] == "number":
            column = numbers.pop(name)
            mark = options.decimal or column.choose_mark(name, usual_mark, separator)
            values = column.values(mark)
            if not mostly(texts.dropna(), values[texts.notna()].notna()):
                raise ValueError(
                    f"Column {name!r} holds numbers such as "
                    f"{listing(texts[values.isna()].dropna(), most=1)} that do not fit --decimal."
                )
        elif kinds[name] == "date":
            order = dates.choose_order(name, texts, options.date_order, usual_order)
            values = dates.parse_dates(texts, order)
        elif kinds[name] == "time":
            values = dates.parse_times(texts)
        else:
            columns[name] = _one_spelling(name, texts)
            continue
        if len(odd := texts[values.isna()].dropna()):
            advise(
                f"Column {name!r} holds {kinds[name]}s, so its other values count as missing: "
                f"{listing(odd.unique(), most=3)}, first in row {odd.index[0]:,}."
            )
        columns[name] = values
    if empty := [name for name, column in columns.items() if column.isna().all()]:
        advise(f"These columns are empty: {listing(empty)}.")
    return pd.DataFrame(columns, copy=False), options.decimal or usual_mark or "."


def parse_marks(column: pd.Series, positive: str | None) -> NDArray[np.bool_]:
    """Return the labeled rows. Case is ignored, and 1, 1.0 and TRUE are one mark."""
    codes, distinct = pd.factorize(_cleaned(column.astype("str")), use_na_sentinel=False)
    marks = np.array([_mark(text) for text in distinct], dtype=object)[codes]
    try:
        return read_marks(marks, pos_label=_mark(positive))
    except ValueError as error:
        cause = str(error).replace("pos_label", "--positive")
        raise ValueError(f"Column {column.name!r}: {cause}") from error


def _mark(text: Any) -> Any:
    if not isinstance(text, str):
        return None
    text = text.strip().casefold()
    with suppress(ValueError):
        number = float(text.replace(",", ".").replace("−", "-"))
        return int(number) if number.is_integer() else number
    return {"true": 1, "false": 0}.get(text, text)


def _cleaned(column: pd.Series) -> pd.Series:
    if not isinstance(column.dtype, pd.StringDtype):
        return column
    texts = column.astype("str").str.strip()
    if not texts.dropna().str.isascii().all():
        # Not NFKC throughout, which would turn a footnote's ¹ into a digit.
        wide = texts.str.contains("[\uff01-\uff5e]")
        texts = texts.str.normalize("NFC").mask(wide, texts[wide].str.normalize("NFKC"))
    return texts.mask(texts.str.lower().isin(MISSING))


def _one_spelling(name: str, texts: pd.Series) -> pd.Series:
    """Give categories that differ only in case, spacing or a full stop their usual spelling."""
    if not isinstance(texts.dtype, pd.StringDtype):
        return texts
    if len(counts := texts.value_counts()) > MAX_SPELLINGS:
        return texts
    usual: dict[str, str] = {}
    # In a short code, case may matter.
    spelled = {t: usual.setdefault(plain(t).rstrip("."), t) for t in counts.index if len(t) > 2}
    if not (changes := {text: meant for text, meant in spelled.items() if text != meant}):
        return texts
    pairs = ", ".join(f"{text!r} as {changes[text]!r}" for text in list(changes)[:3])
    advise(f"In column {name!r}, spellings are joined, such as {pairs}.")
    return texts.mask(texts.isin(changes), texts.map(changes))


def _kind(column: pd.Series) -> str | None:
    if not isinstance(column.dtype, pd.StringDtype) or column.isna().all():
        return None
    sample = sample_of(column.dropna())
    if mostly(sample, Numbers(sample).readable):
        return "number"
    for kind, pattern in (("date", dates.DATE), ("time", dates.TIME)):
        if mostly(sample, sample.str.fullmatch(pattern)):
            return kind
    return None
