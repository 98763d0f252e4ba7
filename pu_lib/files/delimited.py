"""CSV and TSV files. charset-normalizer finds the encoding, and DuckDB the dialect."""

from __future__ import annotations

import csv
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import charset_normalizer
import duckdb
import pandas as pd

from pu_lib.files.layout import HEAD_ROWS, find_header, frame_of, plain
from pu_lib.files.table import ReadOptions
from pu_lib.inputs.advice import advise
from pu_lib.inputs.checks import MAX_ROWS

# A table holds too little prose to tell the other code pages apart, so they need --encoding.
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
MAX_CELL_CHARACTERS = 10_000_000


def read_delimited(path: Path, options: ReadOptions) -> tuple[pd.DataFrame, str]:
    """Return the cells of a text file, and its separator."""
    encoding = _encoding(path, options.encoding)
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    try:
        with path.open(encoding=encoding) as file:
            head = list(islice(islice(_lines(file), options.skip_rows, None), HEAD_ROWS))
        if not "".join(head).strip():
            raise ValueError(
                f"The file is empty{' after --skip-rows' if options.skip_rows else ''}."
            )
        if "\0" in head[0]:
            raise ValueError("The file is not text. If it is, pass its --encoding.")
        dialect = _dialect(head, options)
        with path.open(encoding=encoding, newline="") as file:
            rows = _rows(file, dialect)
            return frame_of(rows, options.label, options.skip_rows), dialect["delimiter"]
    except UnicodeError as error:
        raise ValueError(f"The file is not in {encoding}. Pass another --encoding.") from error


def _encoding(path: Path, given: str | None) -> str:
    content = path.read_bytes()
    if (n_lines := content.count(b"\n")) > MAX_ROWS + HEAD_ROWS:
        raise ValueError(f"The file has {n_lines:,} lines, and the limit is {MAX_ROWS:,} rows.")
    if given:
        return given
    match = charset_normalizer.from_bytes(
        content, cp_isolation=ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None:
        raise ValueError(
            "The file's encoding is unclear, or it is not text. Pass --encoding (such as cp1252, "
            "cp1251 or shift-jis), or give a CSV, TSV, .parquet or .xlsx file."
        )
    if match.encoding == "cp1252":
        advise("The file is read as Windows-1252. If letters come out wrong, pass --encoding.")
    return match.encoding


def _lines(file: TextIO) -> Iterator[str]:
    yield file.readline().removeprefix("\ufeff")
    yield from file


def _dialect(head: list[str], options: ReadOptions) -> dict[str, Any]:
    """Sniff from the header down, since the title rows above it have a dialect of their own."""
    starts = [i for i, line in enumerate(head) if plain(options.label) in plain(line)][:5]
    # The header alone will do where the sample is broken, or ends inside a quoted cell.
    for start, stop in [(i, stop) for i in starts for stop in (None, i + 1)]:
        dialect = _sniff(head[start:stop], options.separator)
        if dialect and find_header(list(csv.reader(head[start:], **dialect)), options.label) == 0:
            return dialect
    # The label column was not found. Read on all the same, to tell the user what is there.
    dialect = _sniff([line for line in head if line.strip()][-2:], options.separator)
    if not dialect or (starts and max(map(len, csv.reader(head, **dialect))) < 2):
        raise ValueError(
            f"No header with a column {options.label!r} was found. Check --label, or pass "
            "--separator."
        )
    return dialect


def _sniff(lines: list[str], separator: str | None) -> dict[str, Any] | None:
    with tempfile.TemporaryDirectory() as folder:
        sample = Path(folder, "sample.csv")
        sample.write_text("".join(lines), encoding="utf-8")
        query = (
            "SELECT Delimiter, Escape FROM sniff_csv(?, all_varchar = true, header = true, "
            "ignore_errors = true, comment = '', quote = '\"')"
        )
        try:
            found, escape = duckdb.execute(query, [str(sample)]).fetchall()[0]
        except duckdb.Error:
            found = escape = None
    if not (separator := separator or found):
        return None
    return {
        "delimiter": separator,
        "escapechar": escape if escape == "\\" else None,
        "skipinitialspace": f"{separator} " in lines[0],
    }


def _rows(file: TextIO, dialect: dict[str, Any]) -> Iterator[list[str]]:
    # Strict, or a stray quote would swallow the rows after it without a word.
    reader = csv.reader(_lines(file), strict=True, **dialect)
    line = 0
    try:
        for row in reader:
            yield row
            line = reader.line_num
    except csv.Error as error:
        raise ValueError(
            f"The row at line {line + 1:,} has a stray quote ({error}). Mend it, or if the "
            f"separator is not {dialect['delimiter']!r}, pass --separator."
        ) from error
