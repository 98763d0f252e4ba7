"""Excel workbooks, read with calamine."""

from __future__ import annotations

import re
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from pu_lib.files.layout import HEAD_ROWS, find_header, frame_of, plain
from pu_lib.files.table import ReadOptions
from pu_lib.inputs.advice import listing

MAX_UNPACKED_BYTES = 4_000_000_000
MAX_SHEET_CELLS = 200_000_000


def read_workbook(path: Path, options: ReadOptions) -> pd.DataFrame:
    """Return the cells of the sheet that holds the label column, as text."""
    try:
        _check_size(path)
        with CalamineWorkbook.from_path(path) as book:
            sheet = _choose_sheet(book, options)
            rows = sheet.to_python(skip_empty_area=False)
            merged = sheet.merged_cell_ranges or []
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"The file is damaged, locked with a password, or not an xlsx workbook ({error})."
        ) from error
    for (top, left), (bottom, right) in merged:
        # A cell merged downwards shows its value for each of its rows.
        for row in rows[top + 1 : bottom + 1] if left == right else []:
            row[left : left + 1] = rows[top][left : left + 1]
    texts = ([_text(cell, options.decimal or ".") for cell in row] for row in rows)
    return frame_of(texts, options.label, options.skip_rows)


def _check_size(path: Path) -> None:
    """Refuse what calamine, which holds each sheet as a full rectangle, has no memory for."""
    with zipfile.ZipFile(path) as archive:
        if (size := sum(part.file_size for part in archive.infolist())) > MAX_UNPACKED_BYTES:
            raise ValueError(
                f"The workbook unpacks to {size / 1e9:.1f} GB, and the limit is "
                f"{MAX_UNPACKED_BYTES / 1e9:g} GB. Save it as CSV."
            )
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as part:
                corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            if corner:
                width = sum((letter - 64) * 26**i for i, letter in enumerate(corner[1][::-1]))
                if width * int(corner[2]) > MAX_SHEET_CELLS:
                    raise ValueError(
                        f"A sheet reaches to cell {corner[1].decode()}{int(corner[2])}, and the "
                        f"limit is {MAX_SHEET_CELLS:,} cells. Save the table as CSV."
                    )


def _choose_sheet(book: CalamineWorkbook, options: ReadOptions) -> CalamineSheet:
    if options.sheet is not None:
        names = [name for name in book.sheet_names if plain(name) == plain(options.sheet)]
        if not names:
            raise ValueError(
                f"There is no sheet {options.sheet!r}. The sheets: {listing(book.sheet_names)}."
            )
    else:
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if len(names) == 1:
        return book.get_sheet_by_name(names[0])
    sheets = [sheet for sheet in map(book.get_sheet_by_name, names) if _has_label(sheet, options)]
    if len(sheets) != 1:
        raise ValueError(
            f"{'More than one' if sheets else 'No'} sheet has a column {options.label!r}. "
            f"Choose with --sheet from {listing([s.name for s in sheets] or names)}."
        )
    return sheets[0]


def _has_label(sheet: CalamineSheet, options: ReadOptions) -> bool:
    skipped = options.skip_rows or 0
    head = sheet.to_python(skip_empty_area=False, nrows=skipped + HEAD_ROWS)[skipped:]
    return find_header([[_text(c, ".") for c in row] for row in head], options.label) is not None


def _text(cell: Any, decimal: str) -> str:
    if isinstance(cell, float):
        # Fifteen digits are what a spreadsheet shows.
        return f"{cell:.15g}".replace(".", decimal) if cell % 1 else f"{cell:.0f}"
    return str(cell).upper() if isinstance(cell, bool) else str(cell)
