import datetime
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from pu_lib.cli.files import limits, write_ranked
from pu_lib.inputs import TableEncoder

ROWS = [
    ["rate", "day", "open", "text", "mark"],
    [1.234, datetime.date(2024, 2, 1), True, "2,5", 1],
    [2.5, datetime.date(2024, 4, 3), False, "3,5", None],
]


@pytest.fixture
def workbook(tmp_path):
    def write(edit=None, date_format="dd/mm/yy", **sheets):
        path = tmp_path / "table.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": date_format}) as book:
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
    assert table.cells.loc[4].tolist() == [1.234, pd.Timestamp("2024-02-01"), "TRUE", "2,5", 1]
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


@pytest.mark.parametrize("cell", ["XFD1048576", "GF1048576"])
def test_a_stray_cell_in_the_far_corner_is_refused(read, workbook, cell):
    with pytest.raises(ValueError, match=f"reaches to cell {cell}.*100,000,000 cells"):
        read(workbook(lambda sheet: sheet.write(cell, 1), data=ROWS))


def test_a_note_far_from_the_table_is_skipped_in_little_memory(read, workbook):
    expected = read(workbook(data=ROWS)).features
    path = workbook(lambda sheet: sheet.write("CP100000", "checked"), data=ROWS)
    tracemalloc.start()
    table = read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    pd.testing.assert_frame_equal(table.features, expected)
    assert "notes: 100000" in read.notes
    assert peak < 30e6  # The full rectangle takes 75 MB in pointers alone.


def test_colour_beyond_the_table_counts_for_nothing(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "table.xlsx") as book:
        sheet, yellow = book.add_worksheet(), book.add_format({"bg_color": "yellow"})
        for number, row in enumerate([["x", "mark"], [None, 1], [None, 0]]):
            sheet.write_row(number, 0, row)
        sheet.merge_range("A2:A3", "both")
        sheet.write_blank("XFD1048576", None, yellow)
    assert read(tmp_path / "table.xlsx").cells["x"].tolist() == ["both", "both"]
    assert not read.notes


def test_error_cells_are_shown_and_count_as_missing(read, workbook):
    def spoil(sheet):
        sheet.write_formula("B3", "=1/0", value="#DIV/0!")
        sheet.write_formula("B4", "=NA()", value="#N/A")  # Filled down beyond the table.

    table = read(workbook(spoil, data=ROWS))
    assert table.cells["rate"].tolist() == ["1.234", "#DIV/0!"]
    np.testing.assert_array_equal(table.features["rate"], [1.234, np.nan])
    assert "Column 'rate' holds '#DIV/0!', first in row 3." in read.notes


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_formulas_that_were_never_calculated_are_named(read, tmp_path, engine):
    table = pd.DataFrame({"x": [1, 2], "twice": ["=2*A2", "=2*A3"], "mark": [1, 0]})
    table.to_excel(path := tmp_path / "table.xlsx", index=False, engine=engine)
    read(path)
    assert "'twice' holds '#FORMULA WITHOUT RESULT', first in row 2. Open the" in read.notes
    with pytest.raises(ValueError, match=r"'twice' holds '#FORMULA.*recalculate"):
        read(path, label="twice")
    table[["twice"]].to_excel(path, index=False, engine=engine)
    with pytest.raises(ValueError, match="recalculate"):
        read(path, label="twice")


def test_a_formulas_result_is_read_though_it_is_zero(read, workbook):
    def calculate(sheet):
        sheet.write_formula("F2", "=1", value=1)
        sheet.write_formula("F3", "=0", value=0)

    assert read(workbook(calculate, data=ROWS)).labeled.tolist() == [True, False]
    assert not read.notes


def test_a_workbooks_durations_are_used(read, workbook):
    hours = [1.5 + 2 * i for i in range(30)]
    rows = [["wait", "mark"], *([datetime.timedelta(hours=h), i % 2] for i, h in enumerate(hours))]
    waits = read(workbook(data=rows, date_format="[h]:mm:ss")).features["wait"]
    assert (waits / pd.Timedelta("1h")).tolist() == hours


def test_a_workbooks_values_are_written_as_it_shows_them(read, workbook, tmp_path):
    rows = [["n", "day", "mark"], [None, ROWS[1][1], 1], [1200, ROWS[2][1], 0]]
    write_ranked(tmp_path / "out.csv", read(workbook(data=rows)), [1, 0.5])
    assert (tmp_path / "out.csv").read_text().splitlines()[1] == "0.5,3,1200,2024-04-03,0"


@pytest.mark.parametrize("name", ["table.xlsx", "table.parquet"])
def test_a_damaged_file_is_refused(read, tmp_path, name):
    (tmp_path / name).write_text("x,mark\n1,1\n")
    with pytest.raises(ValueError, match="damaged"):
        read(tmp_path / name)
    (tmp_path / name).write_text("")
    with pytest.raises(ValueError, match="is empty"):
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


def test_parquets_rarer_types_are_used_or_left_out_by_name(read, tmp_path):
    columns = {
        "blob": pa.array([b"\xff", b"\xfe"] * 15, pa.large_binary()),
        "uuid": pa.array([bytes([200 + i]) * 16 for i in range(30)], pa.binary(16)),
        "at": [datetime.time(9, i) for i in range(30)],
        "level": pa.array([7, 3] * 15).dictionary_encode(),
        "town": pa.array(["Bern", "Chur"] * 15).dictionary_encode(),
        "mark": [1, 0] * 15,
    }
    pq.write_table(pa.table(columns), tmp_path / "table.parquet")
    features = read(tmp_path / "table.parquet").features
    assert features.nunique().to_dict() == {"blob": 2, "at": 30, "level": 2, "town": 2}
    assert features["at"].iloc[-1] == pd.Timedelta("9h29min")
    assert "new value in most rows: 'uuid'" in read.notes


def test_a_small_parquet_that_unpacks_beyond_the_limit_is_refused(read, tmp_path, monkeypatch):
    table = pa.table({"note": ["x" * 1000] * 1000, "mark": [0, 1] * 500})
    pq.write_table(table, tmp_path / "table.parquet")
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100_000)
    with pytest.raises(ValueError, match=r"Unpacked.*the limit is"):
        read(tmp_path / "table.parquet")


@pytest.mark.parametrize("name", ["table.csv", "table.parquet"])
def test_a_saved_index_is_left_out(read, tmp_path, name):
    parts = [pd.DataFrame({"x": np.arange(30) / 7, "mark": mark}) for mark in (1, 0, 0)]
    getattr(pd.concat(parts), f"to_{name[6:]}")(tmp_path / name)
    assert list(read(tmp_path / name).features) == ["x"]
    assert "Left out as IDs" in read.notes


def test_only_the_sheet_that_is_read_counts_towards_the_limit(read, workbook):
    path = workbook(lambda sheet: sheet.write("XFD1048576", "x"), data=ROWS, notes=[])
    assert len(read(path).cells) == len(read(path, sheet="data").cells) == 2


def test_a_chart_sheet_and_formats_down_to_the_last_row_are_passed_over(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "table.xlsx") as book:
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": "=data!$A$2:$A$3"})
        book.add_chartsheet("chart").set_chart(chart)
        sheet = book.add_worksheet("data")
        for number, row in enumerate([["x", "mark"], [1.5, 1], [2.5, 0]]):
            sheet.write_row(number, 0, row)
        sheet.write_blank(1_048_575, 1, None, book.add_format({"bold": True}))
    assert read(tmp_path / "table.xlsx").features["x"].tolist() == [1.5, 2.5]


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(500, 560, 2, name="claim"),
        pd.Index([f"C{i}" for i in range(30)], name="claim"),
        pd.MultiIndex.from_product([["a", "b"], range(15)], names=["site", "plot"]),
    ],
    ids=["range", "text", "two levels"],
)
def test_a_ranked_parquet_file_has_the_types_and_the_index_of_its_source(read, tmp_path, index):
    rng = np.random.default_rng(0)
    columns = {
        "ward": pd.Categorical([7, 3, 12] * 10),
        "grade": pd.Categorical(["low", "high"] * 15, ["low", "mid", "high"], ordered=True),
        "count": pd.array([1, None, 3] * 10, "Int16"),
        "small": rng.random(30).astype("float32"),
        "seen": pd.date_range("2024-03-30", periods=30, tz="Europe/Zurich"),
        "until": np.array(["9999-12-31", "1066-10-14"] * 15, "datetime64[us]"),
        "tags": [["a"], [], ["b", "c"]] * 10,
        "vector": list(rng.random((30, 4)).astype("float32")),
        "mark": [1] + [0] * 29,
    }
    pd.DataFrame(columns, index).to_parquet(tmp_path / "table.parquet")
    table = read(tmp_path / "table.parquet")
    assert table.features["ward"].dtype == "category"
    write_ranked(tmp_path / "ranked.parquet", table, np.linspace(1, 0, 30))
    source, ranked = (pd.read_parquet(tmp_path / f"{name}.parquet") for name in ("table", "ranked"))
    pd.testing.assert_frame_equal(ranked.iloc[:, 2:], source[1:])


def test_sparks_far_dates_keep_their_year(read, tmp_path):
    days = [datetime.datetime(9999, 12, 31), datetime.datetime(1500, 1, 1)]
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pq.write_table(pa.table({"until": days, "mark": [0, 1]}), tmp_path / "t.parquet", **options)
    table = read(tmp_path / "t.parquet")
    expected = [(day - datetime.datetime(1970, 1, 1)).days for day in days]
    assert TableEncoder().fit_transform(table.features)[:, 0].tolist() == expected
    write_ranked(tmp_path / "ranked.parquet", table, [0.5, 1])
    assert pq.read_table(tmp_path / "ranked.parquet")["until"].to_pylist() == days[:1]


@pytest.mark.parametrize("kind", [pa.date32(), pa.timestamp("us", "UTC")], ids=str)
def test_a_date_after_the_year_9999_is_read_and_written(read, tmp_path, kind):
    days = pa.array(np.array(["20210-01-05", "NaT", "2021-01-05"], "datetime64[us]")).cast(kind)
    pq.write_table(pa.table({"day": days, "mark": [0, 0, 1]}), tmp_path / "t.parquet")
    table = read(tmp_path / "t.parquet")
    for name in ("r.csv", "r.xlsx", "r.parquet"):
        write_ranked(tmp_path / name, table, [0.5, 0.4, 1])
    assert "20210-01-05" in (tmp_path / "r.csv").read_text()
    assert pd.read_excel(tmp_path / "r.xlsx", engine="openpyxl")["day"][0].startswith("20210-01-05")
    assert pq.read_table(tmp_path / "r.parquet")["day"].combine_chunks().equals(days[:2])
