"""Files that quote their cells in other ways than a spreadsheet does, or not at all."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from pu_lib.cli.files import ReadOptions, limits
from pu_lib.cli.files.reading import read_cells


def records(n_rows=400):
    rng = np.random.default_rng(0)
    rows = {
        "depth": rng.gamma(2, 30, n_rows).round(1),
        "place": rng.choice(["reef edge", "lagoon", "sand flat"], n_rows),
        "basis": rng.choice(["seen", "caught"], n_rows),
        "mark": rng.integers(2, size=n_rows),
    }
    return pd.DataFrame(rows).astype(str)


def unquoted(rows, separator="\t"):
    return "".join(separator.join(row) + "\n" for row in [rows.columns, *rows.to_numpy()])


@pytest.mark.parametrize("separator", ["\t", "|", ","])
@pytest.mark.parametrize(("first", "last"), [(3, 4), (20, 90), (150, 399)])
def test_rows_between_two_stray_quotes_are_never_lost(read, separator, first, last):
    rows = records()
    rows.loc[[first, last], "place"] = ['"Long Reef', 'pipe of 6"']
    with pytest.raises(ValueError, match=f"line {first + 2} joins.*--quoting none"):
        read(unquoted(rows, separator))
    table = read(unquoted(rows, separator), quoting="none")
    assert table.cells.to_numpy().tolist() == rows.to_numpy().tolist()


def test_a_quoted_name_in_an_unquoted_file_names_the_flag(read):
    rows = records()
    rows.loc[7, "place"] = '"Blue Hole" north wall'
    with pytest.raises(ValueError, match=r"line 9 has a stray quote.*--quoting none"):
        read(unquoted(rows))
    assert read(unquoted(rows), quoting="none").cells.loc[9, "place"] == rows.loc[7, "place"]


def test_inches_inside_a_cell_need_no_flag(read):
    rows = records()
    rows.loc[[5, 300], "place"] = ['6" pipe', 'the "old" pier']
    assert read(unquoted(rows)).cells["place"].tolist() == rows["place"].tolist()


@pytest.mark.parametrize(
    "cell", ["4 Mill Lane, Flat 2, Leeds, UK\nc/o Reception, Desk 1, Hall B, UK", "a\nb\n\nc"]
)
def test_a_real_cell_of_several_lines_is_kept(read, cell):
    rows = records()
    rows.loc[[10, 200], "place"] = cell
    assert read(rows.to_csv(index=False)).cells["place"].tolist() == rows["place"].tolist()


def test_the_flag_keeps_a_cell_that_holds_rows_of_the_table(read):
    rows = records()
    rows.loc[10, "place"] = unquoted(rows[:5], ",").partition("\n")[2].strip()
    table = read(rows.to_csv(index=False), quoting="doubled")
    assert table.cells["place"].tolist() == rows["place"].tolist()


@pytest.mark.parametrize("item", ['"5\\" disk"', '"disk"'])
def test_mysqls_null_is_missing_with_or_without_escaped_quotes(read, item):
    smoker = ['"Y"', "\\N", '"N"']
    table = read(
        "smoker,item,mark\n" + "".join(f"{smoker[i % 3]},{item},{i % 2}\n" for i in range(9))
    )
    assert table.features["smoker"].isna().tolist() == [False, True, False] * 3
    assert set(table.cells["item"]) == {item[1:-1].replace("\\", "")}


def test_json_in_a_cell_keeps_its_backslashes(read):
    cells = ['{"path": "C:\\\\x", "say": "a \\"b\\" c"}', "{}"] * 5
    csv.writer(file := io.StringIO()).writerows(
        [["raw", "mark"], *zip(cells, "01" * 5, strict=True)]
    )
    assert read(file.getvalue()).cells["raw"].tolist() == cells


def test_so_does_a_single_column(tmp_path):
    (tmp_path / "t.csv").write_text('name\n"M\\""uller"\nBohr\n')
    cells, _ = read_cells(tmp_path / "t.csv", "name", ReadOptions())
    assert cells["name"].tolist() == ['M\\"uller', "Bohr"]


def test_a_long_quoted_cell_is_refused_for_its_size(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROW_BYTES", 1_000)
    with pytest.raises(ValueError, match=r"line 2 has a quoted cell that is too long"):
        read('mark,x\n1,"' + "word\n" * 300 + '"\n0,b\n')


@pytest.mark.parametrize(
    ("written", "usual", "quoting", "flagged"),
    [('"reef"', "reef", "none", '"reef"'), (r"\\nas\\x", r"\\nas\\x", "backslash", r"\nas\x")],
)
def test_a_cell_with_two_readings_follows_the_flag(read, written, usual, quoting, flagged):
    rows = records()
    rows.loc[7, "place"] = written
    assert read(unquoted(rows)).cells.loc[9, "place"] == usual
    assert read(unquoted(rows), quoting=quoting).cells.loc[9, "place"] == flagged


def test_no_backslash_is_dropped_without_a_word(read):
    rows = records()
    rows.loc[7, "place"] = 'M\\"uller Bank'
    assert read(unquoted(rows)).cells.loc[9, "place"] == 'M"uller Bank'
    assert "read as escapes" in read.notes and "--quoting" in read.notes
    assert read(unquoted(rows), quoting="none").cells.loc[9, "place"] == 'M\\"uller Bank'
    assert not read.notes
