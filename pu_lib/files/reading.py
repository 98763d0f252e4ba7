"""Read a file of any supported format."""

from __future__ import annotations

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pu_lib.files.delimited import read_delimited
from pu_lib.files.layout import distinct_names, find_column
from pu_lib.files.table import ReadOptions, Table
from pu_lib.files.values import parse_features, parse_marks
from pu_lib.files.workbook import read_workbook
from pu_lib.inputs.checks import check_size

MAX_FILE_BYTES = 2_000_000_000


def read_table(path: Path, options: ReadOptions) -> Table:
    """Read a CSV, TSV, Parquet or xlsx file.

    Parameters
    ----------
    path : Path
        The file. It is read as text unless its name ends in ``.parquet`` or ``.xlsx``.
    options : ReadOptions
        The label column, and whatever the user has said about the file.

    Returns
    -------
    Table
        The cells, the features and the marks.

    Raises
    ------
    ValueError
        If the file is broken, too large or ambiguous. The message names the flag that helps.
    """
    if not path.is_file():
        raise ValueError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise ValueError(
            f"The file has {size / 1e9:.2f} GB, and the limit is {MAX_FILE_BYTES / 1e9:g} GB."
        )
    suffix, separator = path.suffix.lower(), None
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise ValueError(f"{suffix} files are not read. Save the table as xlsx or CSV.")
    if suffix in (".parquet", ".pq"):
        cells = _read_parquet(path)
    elif suffix in (".xlsx", ".xlsm"):
        cells = read_workbook(path, options)
    else:
        cells, separator = read_delimited(path, options)

    label = find_column(options.label, cells.columns)
    unused = {label, *(find_column(name, cells.columns) for name in options.ignore)}
    if len(unused) == cells.shape[1]:
        raise ValueError(
            f"There is no column to learn from besides {label!r}. Check --separator and --ignore."
        )
    labeled = parse_marks(cells[label], options.positive)
    features, decimal = parse_features(cells.drop(columns=list(unused)), options, separator)
    pa.default_memory_pool().release_unused()  # NumPy cannot reuse what Arrow holds back.
    return Table(cells, features, labeled, separator, decimal)


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        with pq.ParquetFile(path) as file:
            check_size(file.metadata.num_rows, file.metadata.num_columns)
            table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"The file is damaged, or not Parquet ({error}).") from error
    table = table.rename_columns(distinct_names(table.column_names))
    # With Arrow's integers, a long ID keeps its digits in a column that has gaps.
    cells = table.to_pandas(
        ignore_metadata=True,
        types_mapper=lambda kind: pd.ArrowDtype(kind) if pa.types.is_integer(kind) else None,
    )
    for field in table.schema:
        if pa.types.is_nested(field.type) or pa.types.is_binary(field.type):
            cells[field.name] = cells[field.name].map(str, na_action="ignore").astype("str")
    return cells.set_axis(pd.RangeIndex(1, len(cells) + 1))
