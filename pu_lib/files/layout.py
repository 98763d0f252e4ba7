"""Find the table among a file's rows: its header, and the rows that hold data."""

from __future__ import annotations

import statistics
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain, islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from pu_lib.inputs.advice import advise, listing
from pu_lib.inputs.checks import check_size

HEAD_ROWS = 100
BATCH_CELLS = 200_000
MISSING = ["", "-", "--", "–", "—", "?", ".", "\\n", "na", "n/a", "n.a.", "<na>", "nan", "nat"]
MISSING += ["null", "none", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"]
TOTALS = r"(?i)\s*((grand |sub-?)?totals?|sum|summe|gesamt|average|mean)\s*:?\s*"


def plain(name: object) -> str:
    """Return a name without the differences of case and spacing that a reader overlooks."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def find_column(wanted: str, names: Iterable[str]) -> str:
    """Return the one column that the user means."""
    names = list(names)
    matches = [wanted] if wanted in names else [n for n in names if plain(n) == plain(wanted)]
    if not matches:
        raise ValueError(f"There is no column {wanted!r}. The columns: {listing(names, most=25)}.")
    if len(matches) > 1 or f"{matches[0]} (2)" in names:
        raise ValueError(f"More than one column is called {wanted!r}. Rename the others.")
    return matches[0]


def find_header(head: Sequence[Sequence[Any]], label: str) -> int | None:
    """Return the position of the first full row that names the label column."""
    filled = [_n_filled(row) for row in head]
    for position, row in enumerate(head):
        if 2 * filled[position] > max(filled) and plain(label) in map(plain, row):
            # Below a row as full as itself, this one is data that happens to hold the name.
            return position if filled[position] > max(filled[:position], default=0) else None
    return None


def frame_of(rows: Iterable[Sequence[Any]], label: str, skip_rows: int | None) -> pd.DataFrame:
    """Return the text of the cells below the header, indexed by the row's number in the file."""
    rows = islice(rows, skip_rows, None)
    head = list(islice(rows, HEAD_ROWS))
    if not any(map(_n_filled, head)):
        raise ValueError(f"The file is empty{' after --skip-rows' if skip_rows else ''}.")
    position = find_header(head, label)
    if position is None:
        filled = list(map(_n_filled, head))
        likely = next(row for row, n in zip(head, filled, strict=True) if 2 * n > max(filled))
        raise ValueError(
            f"There is no column {label!r} in the header: {listing(likely, most=25)}. "
            "If that is not the header, pass --skip-rows."
        )
    number = (skip_rows or 0) + position + 1
    if any(map(_n_filled, head[:position])):
        advise(f"The header is row {number}, and the rows above it are skipped.")
    header = [str(name).strip() for name in head[position]]
    cells = _body(chain(head[position + 1 :], rows), len(header), number + 1)
    used = [j for j, name in enumerate(header) if name or (cells[j].str.strip() != "").any()]
    header = [header[j] for j in used]
    cells = cells[used].set_axis(distinct_names(header), axis=1)
    return _data_rows(cells, header)


def distinct_names(header: Iterable[str]) -> list[str]:
    """Name the unnamed columns, and number those whose name is taken."""
    names: dict[str, None] = {}
    for position, written in enumerate(header, start=1):
        name, copy = written or f"column {position}", 1
        while (unique := name if copy == 1 else f"{name} ({copy})") in names:
            copy += 1
        names[unique] = None
    return list(names)


def _n_filled(row: Sequence[Any]) -> int:
    return sum(bool(str(cell).strip()) for cell in row)


def _body(rows: Iterable[Sequence[str]], width: int, first: int) -> pd.DataFrame:
    check_size(1, width)
    batches, start, short = [], first, []
    # In batches, since Python's strings take several times the memory of Arrow's.
    while batch := list(islice(rows, max(BATCH_CELLS // width, 2_000))):
        usual = statistics.mode(map(len, batch))
        for number, row in enumerate(batch, start=start):
            # An empty cell too many is harmless only if every row ends in a separator.
            if len(row) > width and _n_filled(row[width:] if len(row) == usual else row):
                raise ValueError(
                    f"Row {number:,} has {len(row)} cells, but the header has {width}. Put quotes "
                    "around cells that hold the separator, or pass --separator."
                )
            if len(row) < width and _n_filled(row) > 1:
                short.append(number)
        start += len(batch)
        check_size(start - first, width)
        columns = islice(zip_longest(*batch, [""] * width, fillvalue=""), width)
        batches.append(pd.DataFrame(dict(enumerate(pd.array(c[:-1], "str") for c in columns))))
    if not batches:
        raise ValueError("The file has a header, but no rows below it.")
    if short:
        advise(f"These rows end early, and their last cells count as empty: {listing(short)}.")
    return pd.concat(batches).set_axis(pd.RangeIndex(first, start))


def _data_rows(cells: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    """Drop empty rows, units, repeats of the header, and totals and notes at the foot."""
    filled, repeats = np.zeros(len(cells), dtype=int), np.ones(len(cells), dtype=bool)
    for name, (_, column) in zip(header, cells.items(), strict=True):
        text = column.str.strip()
        filled += (text != "").to_numpy()
        repeats &= (text == name).to_numpy()
    data = (filled > 0) & ~repeats
    if data.sum() > 1 and _starts_with_units(cells.iloc[np.flatnonzero(data)[:HEAD_ROWS]]):
        data[data.argmax()] = False
    sparse_table = np.mean(filled[data] == 1) > 0.2 if data.any() else True
    for position in np.flatnonzero(data)[::-1][:HEAD_ROWS]:
        row = cells.iloc[position]
        lead = row[row.str.strip() != ""].iloc[:1]
        is_total = lead.str.fullmatch(TOTALS).any() and (
            (cells[lead.index[0]] == lead.iloc[0]).sum() == 1
        )
        is_note = filled[position] == 1 and len(header) > 2 and not sparse_table
        if not (is_total or is_note):
            break
        data[position] = False
    if not data.any():
        raise ValueError("The file has a header, but no rows below it.")
    if len(skipped := cells.index[(filled > 0) & ~data]):
        advise(f"These rows are skipped as headers, units, totals or notes: {listing(skipped)}.")
    return cells if data.all() else cells[data]


def _starts_with_units(head: pd.DataFrame) -> bool:
    """Tell whether the first row has words, and no number, above columns of numbers."""
    numeric = np.char.isdigit(np.char.lstrip(head.to_numpy().astype("U8"), "+-$ ").astype("U1"))
    columns = numeric[1:].mean(axis=0) > 0.8
    units = {plain(cell) for cell in head.iloc[0, columns]} - set(MISSING)
    return bool(units) and columns.sum() > 1 and not numeric[0, columns].any()
