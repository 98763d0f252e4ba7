"""Which files an output may replace: never an input, and never one that holds verdicts."""

from __future__ import annotations

import os
import re
import sys
from argparse import Namespace
from collections.abc import Hashable, Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from pu_lib.cli.files import ReadOptions, Table
from pu_lib.cli.files.layout import distinct_names, find_column
from pu_lib.cli.files.parquet import read_parquet
from pu_lib.cli.files.reading import read_cells
from pu_lib.cli.files.roles import canonical
from pu_lib.cli.files.spreadsheet import check_fits, is_as_written
from pu_lib.cli.files.writing import TABLE_SUFFIXES, cell_texts, free_name, ranked_rows
from pu_lib.cli.sheets.sheet import NO, SHEET_SUFFIXES, YES
from pu_lib.inputs.texts import TEXT, plain

FIGURE_SUFFIXES = (".png", ".pdf", ".svg", ".jpg", ".jpeg")
SUFFIXES = {"output": TABLE_SUFFIXES, "plot": FIGURE_SUFFIXES, "draw": SHEET_SUFFIXES}
HEAD_BYTES = 1_000_000
# What a sheet or a ranked file shows in any encoding, and formats whose content cannot be seen:
# Parquet, zip (xlsx, ods), xls, PDF, gzip, bzip2, xz and zstd.
SUSPECT = re.compile(
    rb"(?i:verdict|posterior|source_row|pu_audit_code|pu\d+-[a-z2-7]{72})"
    rb"|^(?:PAR1|PK\x03\x04|\xd0\xcf\x11\xe0|%PDF|\x1f\x8b|BZh|\xfd7zXZ|\x28\xb5\x2f\xfd)"
)
# Matplotlib signs its figures, except JPEGs.
OUR_FIGURE = re.compile(rb"(?i)matplotlib (?:pdf backend )?v(?:ersion)?\d|^\xff\xd8\xff")


def check_paths(arguments: Namespace) -> None:
    """Refuse, before any work is done, outputs that cannot or must not be written."""
    for flag in ("rank", "explain"):
        if getattr(arguments, flag) and not arguments.output:
            raise ValueError(f"--{flag} is for the ranked file, so add --output ranked.csv.")
    paths = {flag: path for flag in SUFFIXES if (path := getattr(arguments, flag, None))}
    for flag, path in paths.items():
        check_destination(path, sources=_sources(arguments), suffixes=SUFFIXES[flag])
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise ValueError(f"{' and '.join(f'--{flag}' for flag in paths)} need different names.")
    if "draw" in paths and paths["draw"].exists():
        raise ValueError(f"{paths['draw']} exists, and may hold verdicts. Give --draw a new name.")
    if _may_be_precious(arguments.plot, arguments) and not OUR_FIGURE.search(
        arguments.plot.read_bytes()
    ):
        raise _refusal(arguments.plot, "plot", "it is not a figure that --plot drew")


def check_destination(path: Path, *, sources: Sequence[Path], suffixes: tuple[str, ...]) -> None:
    """Refuse a path that is one of the sources, or that cannot be written."""
    for source in sources:
        with suppress(OSError):  # One of the two does not exist.
            status = os.fstat(sys.stdin.fileno()) if str(source) == "-" else source.stat()
            if os.path.samestat(status, path.stat()):
                raise ValueError(f"{path} is the input file. Choose another name for the output.")
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is not a file. Give a file name.")
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"The name {path} must end in one of {', '.join(suffixes)}.")
    folder = path.resolve().parent
    if not folder.is_dir():
        raise ValueError(f"The folder {folder} does not exist.")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise ValueError(f"You have no permission to write {path}.")


def check_ranked_file(
    arguments: Namespace, table: Table, new: Table | None, verdicts: pd.Series | None = None
) -> None:
    """Refuse to replace the user's rows, unless they are a ranked file with nothing added.

    ``verdicts`` holds the audit's yes or no by source row. These are written again, and not lost.
    """
    path, listed = arguments.output, new or table
    if path and path.suffix.lower() == ".xlsx":
        check_fits(len(ranked_rows(listed, listed.labeled * 1)), listed.cells.shape[1] + 4)
    if not _may_be_precious(path, arguments, columns=list(table.cells)):
        return
    old = _read_ranked(path)
    ours = {
        n: free_name(n, listed.cells) for n in ("posterior", "source_row", "verdict", "reasons")
    }
    if list(old.columns[:2]) != [ours["posterior"], ours["source_row"]]:
        raise _refusal(path, "output", "it is not a ranked file as --output writes it")
    source_rows = pd.to_numeric(old.pop(ours["source_row"]), errors="coerce")
    old.index = pd.Index(source_rows.to_numpy(float, na_value=-1))
    del old[ours["posterior"]]
    if verdicts is not None and not new and ours["verdict"] in old:
        written = old[ours["verdict"]]
        old[ours["verdict"]] = written.mask(written == verdicts.reindex(old.index).fillna(""), "")
    if (reasons := old.get(ours["reasons"])) is not None:
        old[ours["reasons"]] = reasons.mask(reasons.str.contains(" is "), "")
    if name := _added_column(old, table, listed, arguments.label):
        raise _refusal(path, "output", f"its column {name!r} has entries that would be lost")


def _added_column(old: pd.DataFrame, table: Table, listed: Table, label: str | None) -> str | None:
    """Name a column of an old ranked file whose entries do not come from the user's table."""
    label = label and find_column(label, table.cells)
    columns = {_plain_cell(name): (str(name), t) for t in (table, listed) for name in t.cells}
    pairs = {}
    for name in old.columns:
        if (was := old[name][old[name] != ""]).empty:
            continue
        if name not in columns:
            return name
        written, source = columns[name]
        column = _plain_cells(source.cells[written])
        now = column.reindex(was.index).fillna("")
        if written == label or (column == "").all():
            # Verdicts get typed here, so these are checked even if the table has changed since.
            labeled = source.labeled[: len(column)]
            usual = set(map(canonical, column[~labeled].unique()))
            if set(map(canonical, was[was != now].unique())) - usual:
                return written
            # A row that has been labeled since is no loss.
            now = now.mask(was.index.isin(column.index[labeled]), was)
        if source is listed:
            pairs[written] = was[was != now], now[was != now]
    # If most columns differ, the file ranks another table, and its rows cannot be compared.
    if 2 * sum(was.empty for was, _ in pairs.values()) < len(pairs):
        return None
    return next((name for name, pair in pairs.items() if _was_typed(*pair)), None)


def _was_typed(was: pd.Series, now: pd.Series) -> bool:
    """Tell entries in an old ranked file from corrections that were made to the table since."""
    return any(
        not new or (canonical(old) in (*YES, *NO) and canonical(old) != canonical(new))
        for old, new in zip(was, now, strict=True)
    )


def _read_ranked(path: Path) -> pd.DataFrame:
    """Return a file's cells as text, or no cells if it is not in a format that we write."""
    try:
        if path.suffix.lower() == ".parquet":
            rows = read_parquet(path)
        elif path.suffix.lower() == ".xlsx":
            rows = (
                read_cells(path, None, ReadOptions())[0] if is_as_written(path) else pd.DataFrame()
            )
        elif separator := re.search(b"posterior([,;\t])", _head(path)):
            # With the header as a row, a row that has a cell more is an error.
            lines = pd.read_csv(
                path, sep=separator[1].decode(), header=None, dtype=TEXT, na_filter=False
            )
            rows = lines[1:].set_axis(distinct_names(lines.iloc[0]), axis=1)
        else:
            return pd.DataFrame()
    except ValueError:
        return pd.DataFrame()
    return pd.DataFrame({_plain_cell(name): _plain_cells(cells) for name, cells in rows.items()})


def _plain_cells(cells: pd.Series) -> pd.Series:
    """Undo what writing changes: apostrophes before formulas, and decimal commas."""
    return cell_texts(cells).str.replace("'", "").str.replace(",", ".").str.strip()


def _plain_cell(cell: object) -> str:
    return str(cell).replace("'", "").replace(",", ".").strip()


def _may_be_precious(
    path: Path | None, arguments: Namespace, *, columns: Sequence[Hashable] = ()
) -> bool:
    """Tell whether a file may be a sheet, a ranked file, or rows with most of these columns."""
    if not (path and path.exists() and path.stat().st_size):
        return False
    # Nothing tells which file a pipe was filled from.
    if Path("-") in _sources(arguments) or SUSPECT.search(head := _head(path)):
        return True
    cells = set(map(plain, re.split('[,;\t|"\r\n]', head.decode(errors="ignore"))))
    return 2 * len(cells & set(map(plain, columns))) > len(columns)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES).replace(b"\0", b"")  # UTF-16 and UTF-32 pad with zeros.


def _sources(arguments: Namespace) -> list[Path]:
    paths = (
        arguments.file,
        *arguments.positives,
        arguments.rank,
        *getattr(arguments, "verdicts", []),
    )
    return list(filter(None, paths))


def _refusal(path: Path, flag: str, reason: str) -> ValueError:
    return ValueError(
        f"{path} exists, and may hold verdicts or the input: {reason}. Give --{flag} a new name, "
        "or delete the file."
    )
