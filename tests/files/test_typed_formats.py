import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from pu_lib.inputs import TableEncoder

ROWS = [
    ["rate", "day", "open", "text", "mark"],
    [1.234, datetime.date(2024, 2, 1), True, "2,5", 1],
    [2.5, datetime.date(2024, 4, 3), False, "3,5", None],
]


@pytest.fixture
def workbook(tmp_path):
    def write(edit=None, **sheets):
        path = tmp_path / "table.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 1, row)
            if edit:
                edit(sheet)
        return path

    return write


def test_a_workbook_with_a_cover_sheet_and_a_title(read, workbook):
    table = read(workbook(cover=[["Read me"]], blank=[], data=[["Cases"], [], *ROWS]))
    assert table.cells.loc[4].tolist() == ["1.234", "2024-02-01", "TRUE", "2,5", "1"]
    days = (datetime.date(2024, 2, 1) - datetime.date(1970, 1, 1)).days
    assert TableEncoder().fit_transform(table.features)[0].tolist() == [1.234, days, 1, 2.5]
    assert table.labeled.tolist() == [True, False]


def test_two_likely_sheets_need_the_flag(read, workbook):
    path = workbook(old=ROWS, new=[*ROWS, ROWS[2]])
    with pytest.raises(ValueError, match="--sheet from 'old', 'new'"):
        read(path)
    with pytest.raises(ValueError, match="no sheet 'newer'"):
        read(path, sheet="newer")
    assert len(read(path, sheet="new").cells) == 3


def test_a_merged_cell_counts_for_each_of_its_rows(read, workbook):
    path = workbook(lambda sheet: sheet.merge_range("E2:E3", "both"), data=ROWS)
    assert read(path).cells["text"].tolist() == ["both", "both"]


def test_a_stray_cell_in_the_far_corner_is_refused(read, workbook):
    with pytest.raises(ValueError, match="reaches to cell XFD1048576"):
        read(workbook(lambda sheet: sheet.write("XFD1048576", 1), data=ROWS))


@pytest.mark.parametrize("name", ["table.xlsx", "table.parquet"])
def test_a_damaged_file_is_refused(read, tmp_path, name):
    (tmp_path / name).write_text("x,mark\n1,1\n")
    with pytest.raises(ValueError, match="damaged"):
        read(tmp_path / name)


def test_parquet_keeps_its_types(read, tmp_path):
    columns = {
        "long": pd.array([2**60 + 1, None], "Int64"),
        "price": [Decimal("1.50"), Decimal("2.25")],
        "day": [datetime.date(1970, 1, 2), datetime.date(1970, 1, 4)],
        "tags": [["a"], ["b", "c"]],
        "mark": [True, None],
    }
    pd.DataFrame(columns).to_parquet(tmp_path / "table.parquet")
    table = read(tmp_path / "table.parquet")
    assert table.cells.loc[1, "long"] == 2**60 + 1
    assert table.labeled.tolist() == [True, False]
    Z = TableEncoder().fit_transform(table.features)
    np.testing.assert_array_equal(Z[:, 1:3], [[1.5, 1], [2.25, 3]])
