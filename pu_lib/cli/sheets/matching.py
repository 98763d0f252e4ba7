"""Fit a sheet's record to the table as it is today, or say what has changed.

A round's random rows speak for the rows from which they were drawn. So those must all be there
still, and be unlabeled. Their cells and their order may have changed, and others may have come.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from pu_lib.cli.files import Table
from pu_lib.cli.findings import FindsLabeledWarning, MovedRowsWarning
from pu_lib.cli.sheets.code import cells_fingerprint, open_mask, roles_fingerprint
from pu_lib.cli.sheets.linkage import find_rows
from pu_lib.cli.sheets.sheet import Sheet
from pu_lib.exceptions import listing, warn

SAME_FLAGS = "Give the same --label, --positive, --negative, --positives, --key and --weight"
MOST_TRIED_LENGTHS = 100


def match(sheet: Sheet, table: Table) -> tuple[Table, pd.DataFrame]:
    """Return the table with its new rows last, and the lines with today's rows and row numbers."""
    lines, rows = sheet.lines, sheet.lines["row"].to_numpy(copy=True)
    if (changed := (lines["cells"] != cells_fingerprint(table.cells)).to_numpy()).any():
        shown = sheet.cells.set_axis(pd.Index(lines["source_row"]))
        rows[changed] = find_rows(shown[changed], rows[changed], table.cells)
    lines = lines.assign(now=rows)
    as_filed, table = table, _with_rows_open(table, rows)
    has_moved = np.array([_check_round(part, table) for _, part in lines.groupby("round")])
    _check_labels(as_filed, rows, lines["verdict"].to_numpy())
    has_grown = lines.groupby("round")["n_open"].first().to_numpy() < open_mask(table).sum()
    source_rows = table.cells.index[rows]
    if has_moved.any():
        cause = (
            "The rows have moved since they were drawn, and were found by their cells. The counts "
            "assume that no other row was removed or labeled."
        )
        warn(MovedRowsWarning(cause))
    if (has_moved & has_grown).any():
        # Nothing tells which rows are new. The counts need only their number, and are safe if
        # those that stand in for them have no verdict.
        table = reordered(table, np.r_[rows, np.setdiff1d(np.arange(len(table.cells)), rows)])
    # A round's rows end where the first open row starts that it could not draw.
    ends = np.append(np.flatnonzero(open_mask(table)), len(table.labeled))
    return table, lines.assign(
        row=table.cells.index.get_indexer(source_rows),
        source_row=source_rows,
        table_rows=ends[lines["n_open"]],
    )


def reordered(table: Table, order: np.ndarray) -> Table:
    """Return the table with the file's rows in this order."""
    rows = np.r_[order, len(order) : len(table.labeled)]
    by_row = {name: getattr(table, name) for name in ("labeled", "groups", "weights", "negatives")}
    return replace(
        table,
        cells=table.cells.iloc[order],
        features=table.features.take(rows).reset_index(drop=True),
        **{name: values[rows] for name, values in by_row.items() if values is not None},
    )


def _with_rows_open(table: Table, rows: np.ndarray) -> Table:
    """Take back the labels that drawn rows have got since, as when finds are entered there."""
    kept = ~np.isin(np.arange(len(table.labeled)), rows)
    negatives = None if table.negatives is None else table.negatives & kept
    return replace(table, labeled=table.labeled & kept, negatives=negatives)


def _check_labels(table: Table, rows: np.ndarray, verdicts: np.ndarray) -> None:
    positive = table.labeled[rows]
    negative = np.zeros_like(positive) if table.negatives is None else table.negatives[rows]
    if (disputed := rows[(positive & (verdicts == 0)) | (negative & (verdicts == 1))]).size:
        raise ValueError(
            f"The table's label contradicts the verdict on its row "
            f"{listing(table.cells.index[disputed])}. Make them agree."
        )
    if n_entered := (positive | negative).sum():
        cause = (
            f"Given a label since they were drawn: {n_entered:,} rows. They still count as "
            "unlabeled, and only their verdicts are used."
        )
        warn(FindsLabeledWarning(cause))


def _check_round(lines: pd.DataFrame, table: Table) -> bool:
    """Refuse a table that lacks rows from which the round drew. Tell whether its rows moved."""
    then, by_row = lines.iloc[0], lines.sort_values("row")
    is_open, shifts = open_mask(table), (by_row["now"] - by_row["row"]).to_numpy()
    n_added, more_open = len(is_open) - then["n_rows"], is_open.sum() - then["n_open"]
    sizes = f"{then['n_open']:,} rows of unknown class, and now has {is_open.sum():,}"
    if n_added < 0:
        raise ValueError(
            f"Rows were removed: the table had {then['n_rows']:,} in round {then['round']}, and "
            f"now has {len(is_open):,}. Put them back."
        )
    if by_row["now"].is_monotonic_increasing and (falls := np.diff(np.r_[0, shifts]) < 0).any():
        below = table.cells.index[by_row["now"].iloc[falls.argmax()]]
        raise ValueError(
            f"Rows were removed above row {below:,} of the table since round {then['round']}. Put "
            "them back."
        )
    has_moved = shifts.any() or not _has_same_roles(then, table)
    # Rows that were put in below the last drawn one shift no line. Format 1 cannot tell of those.
    may_have_moved = shifts.any() or (then["version"] > 1 and n_added > 0)
    if not 0 <= more_open <= n_added or (has_moved and not may_have_moved):
        raise ValueError(
            f"This sheet was drawn with other labels or weights: in round {then['round']}, the "
            f"table had {sizes}. {SAME_FLAGS} as then, and change the label of no row "
            "that was not drawn."
        )
    return bool(has_moved)


def _has_same_roles(then: pd.Series, table: Table) -> bool:
    lengths = [then["n_rows"]]
    if then["version"] == 1:  # The table ended somewhere before the first new open row.
        ends = np.append(np.flatnonzero(open_mask(table)), len(table.cells))
        last, first_new = ends[then["n_open"] - 1], ends[then["n_open"]]
        lengths = list(range(first_new, last, -1)[:MOST_TRIED_LENGTHS])
    return any(roles_fingerprint(table, n, then["version"]) == then["roles"] for n in lengths)
