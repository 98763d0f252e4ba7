import pandas as pd
import pytest

from pu_lib.cli.files import ReadOptions, read_new_rows, write_ranked
from pu_lib.inputs import TableEncoder

POPULATION = """id,paid,town,day
007,1.5,Bern,25/03/2024
008,2.5,Chur,01/03/2024
A9,3.5,Bern,02/03/2024
,4.5,Chur,03/03/2024
"""


@pytest.fixture
def with_positives(read, tmp_path):
    def with_positives(text, *, population=POPULATION, **options):
        (tmp_path / "known.csv").write_text(text)
        return read(population, label=None, positives=tmp_path / "known.csv", **options)

    return with_positives


@pytest.mark.parametrize("known", ["id\n007\nA9\n", "ID;found\n7;May\na9 ;June\n7;July\n"])
def test_a_list_of_keys_marks_the_population(with_positives, known):
    table = with_positives(known, key="id")
    assert table.labeled.tolist() == [True, False, True, False]
    assert list(table.features) == ["paid", "town", "day"]


def test_case_and_zeros_count_where_they_tell_keys_apart(with_positives):
    table = with_positives("id\nab\n", population="id,x\nab,1\naB,2\nab,3\n", key="id")
    assert table.labeled.tolist() == [True, False, True]


def test_positives_beyond_the_population_are_added_once(with_positives, read, tmp_path):
    known = "town;day;paid;id\nBern;25/03/2024;1,5;007\nSion;04/03/2024;9,5;B1\n"
    table = with_positives(known, key="id")
    assert table.labeled.tolist() == [True, False, False, False, True]
    assert table.features.iloc[-1].tolist() == [9.5, "Sion", pd.Timestamp("2024-03-04", tz="UTC")]
    assert "known.csv" in read.notes and "'B1'" in read.notes
    write_ranked(tmp_path / "out.csv", table, [1, 0.1, 0.3, 0.2, 1])
    assert pd.read_csv(tmp_path / "out.csv")["source_row"].tolist() == [4, 5, 3]


def test_keys_that_match_nothing_are_reported(with_positives, read):
    assert with_positives("id\n007\nZ1\n", key="id").labeled.sum() == 1
    assert "'Z1'" in read.notes and "left out" in read.notes
    with pytest.raises(ValueError, match=r"known\.csv.*'Z1'.*'007'"):
        with_positives("id\nZ1\n", key="id")


def test_without_a_key_the_files_are_stacked(with_positives, read):
    table = with_positives("paid;town;day\n9,5;Bern;04/03/2024\n", ignore=["id"])
    assert table.features["paid"][table.labeled].tolist() == [9.5]
    assert "--key" in read.notes
    with pytest.raises(ValueError, match=r"known\.csv: There is no column 'town'"):
        with_positives("paid,day\n9.5,04/03/2024\n", ignore=["id"])


def test_new_rows_are_typed_as_the_first_file_was(read, tmp_path):
    first = read("area,day,x,mark\n007,25/03/2024,1,1\n020,01/03/2024,2,0\n031,02/03/2024,4,0\n")
    (tmp_path / "new.csv").write_text("X;extra;day;area\n2,0;a;01/03/2024;20\n")
    new = read_new_rows(tmp_path / "new.csv", first, ReadOptions())
    encoder = TableEncoder().fit(first.features)
    assert (
        encoder.transform(new.features)[0].tolist() == encoder.transform(first.features)[1].tolist()
    )


def test_an_error_says_which_flags_do_not_apply_to_a_second_file(with_positives):
    with pytest.raises(ValueError, match="only to the first file"):
        with_positives("code\n007\n", key="id")


@pytest.mark.parametrize("key", ["id", None])
@pytest.mark.parametrize("units", [",EUR,,", ",-,,", "[text],[kg/m2],[name],", "text,$,name,d/m/y"])
def test_a_row_of_units_is_no_known_positive(with_positives, read, units, key):
    known = f"id,paid,town,day\n{units}\nB1,9.5,Sion,\nB2,,Bern,\nB3,8.5,Chur,14/03/2024\n"
    table = with_positives(known, key=key, ignore=[] if key else ["id"])
    assert table.features["town"][table.labeled].tolist() == ["Sion", "Bern", "Chur"]
    assert "known.csv: Row 2 is skipped as a row of units." in read.notes


@pytest.mark.parametrize("first", ["B0,unknown,Bern,unknown", "B0,,,", ",NA,Bern,", ",7,,"])
def test_a_first_known_positive_with_gaps_is_kept(with_positives, first):
    known = f"id,paid,town,day\n{first}\nB1,9.5,Sion,\nB2,,Bern,14/03/2024\n"
    assert with_positives(known, key="id").labeled.sum() == 3


def test_a_bare_list_of_keys_is_asked_for_a_header(with_positives):
    with pytest.raises(ValueError, match="no header, add a first line"):
        with_positives("007\nA9\n", key="id")


def test_empty_keys_are_counted_apart_from_unmatched_ones(with_positives, read):
    with_positives("id,found\n007,May\n,May\nZ1,June\n,July\n", key="id")
    assert "1 keys are not in the population, such as 'Z1', and 2 keys are empty" in read.notes


def test_several_files_of_known_positives_add_up(read, tmp_path):
    files = {
        "a.csv": "id,paid,town,day\n007,1.5,Bern,\nB1,9.5,Sion,\n",
        "b.csv": "id\nA9\n007\n",
        "c.csv": "id;paid;town;day\nB2;8,5;Chur;\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    table = read(POPULATION, label=None, positives=[tmp_path / name for name in files], key="id")
    assert table.features["paid"][table.labeled].tolist() == [1.5, 3.5, 9.5, 8.5]
