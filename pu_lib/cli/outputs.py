"""The ranked file and the figure."""

from __future__ import annotations

import warnings
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd

from pu_lib import CalibratedPUClassifier, PriorResult, Review, explain_rows
from pu_lib.atomic import whole_file
from pu_lib.audit import AuditedResult
from pu_lib.classify.explain import shortened
from pu_lib.cli.arguments import BOUND_CONFIDENCE
from pu_lib.cli.destinations import check_ranked_file, stamp_ranked_file
from pu_lib.cli.files import Table, write_ranked
from pu_lib.cli.files.layout import find_column
from pu_lib.cli.files.writing import ranked_rows
from pu_lib.cli.progress import progress
from pu_lib.cli.sheets.sheet import spelled


def write(
    arguments: Namespace,
    table: Table,
    new: Table | None,
    result: PriorResult,
    review: Review | None = None,
) -> None:
    """Write the files asked for. Neither is put in place unless both could be made."""
    verdicts = by_source_row = None
    if isinstance(result, AuditedResult) and not new:
        checked = result.checked_rows
        verdicts = spelled(pd.Series(np.asarray(result.posterior)[checked], checked))
        by_source_row = verdicts.set_axis(table.cells.index[checked])
    with progress("Writing"), ExitStack() as files:
        if arguments.output:
            path = files.enter_context(whole_file(arguments.output))
            _rank(path, table, new, result, verdicts, arguments)
        if arguments.plot:
            path = files.enter_context(whole_file(arguments.plot))
            _draw(path, review or result, getattr(arguments, "confidence", None))
        check_ranked_file(arguments, table, new, by_source_row)  # Again, as it may have changed.
    if arguments.output:
        stamp_ranked_file(arguments.output, by_source_row)


def _new_rows_model(table: Table, result: PriorResult, seed: int) -> CalibratedPUClassifier:
    """Fit the model that scores new rows, as the README does in Python."""
    model = CalibratedPUClassifier(random_state=seed)
    return model.fit(table.features, table.labeled, result=result)


def _rank(
    path: Path,
    table: Table,
    new: Table | None,
    result: PriorResult,
    verdicts: pd.Series | None,
    arguments: Namespace,
) -> None:
    model: CalibratedPUClassifier | PriorResult = result
    listed, posterior, notes = table, np.asarray(result.posterior), {}
    if new:
        model = _new_rows_model(table, result, arguments.seed)
        listed, posterior = new, model.predict_proba(new.features)[:, 1]
    if verdicts is not None:
        notes["verdict"] = verdicts
    if arguments.explain:
        rows = ranked_rows(listed, posterior)
        rows = rows[~np.isin(rows, [] if verdicts is None else verdicts.index)][: arguments.explain]
        notes["reasons"] = _reasons(model, listed, rows, table)
    write_ranked(path, listed, posterior, **notes)


def _reasons(
    model: CalibratedPUClassifier | PriorResult, listed: Table, rows: np.ndarray, fitted: Table
) -> pd.Series:
    """Name the columns that raised each row's score, with their cells as the user wrote them."""
    reasons: dict[int, list[str]] = {}
    if len(rows):
        lines = explain_rows(model, listed.features, rows, background=fitted.features)
        for row, name, value in zip(lines["row"], lines["column"], lines["value"], strict=True):
            name = find_column(name, listed.cells)
            cell = " ".join(str(listed.cells[name].iloc[row]).split()).removesuffix(" 00:00:00")
            cell = "missing" if pd.isna(value) is True else shortened(cell)
            reasons.setdefault(row, []).append(f"{name} is {cell}")
    return pd.Series({row: "; ".join(parts) for row, parts in reasons.items()}, dtype=object)


def _draw(path: Path, subject: PriorResult | Review, confidence: float | None) -> None:
    import matplotlib
    from matplotlib import pyplot

    from pu_lib.plots import plot_report, plot_review

    matplotlib.use("agg")  # A file needs no display.
    # Dollar signs in a column's name are not TeX, and a letter that the font lacks is no error.
    with (
        matplotlib.rc_context({"text.parse_math": False}),
        warnings.catch_warnings(action="ignore"),
    ):
        if isinstance(subject, Review):
            plot_review(subject, confidence=confidence or BOUND_CONFIDENCE)
        else:
            plot_report(subject)
        pyplot.savefig(path, dpi=150)
        pyplot.close()
