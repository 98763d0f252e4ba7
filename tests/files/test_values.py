import numpy as np
import pandas as pd
import pytest


def tsv(**columns):
    table = pd.DataFrame(columns)
    return table.assign(mark=np.arange(len(table)) % 2).to_csv(sep="\t", index=False)


@pytest.mark.parametrize(
    "written",
    [
        ["1234.5", "-2", ".5"],
        ["1,234.50", "-2", "0.5"],
        ["1.234,50", "-2", "0,5"],
        ["1\u202f234,5", "−2", ",5"],
        ["1’234.5", "2-", "+0.5"],
        ["$1,234.50", "($2.00)", "$0.50"],
        ["1.234,50 €", "-2 €", "0,50 €"],
        ["CHF 1234.5", "CHF -2", "CHF 0.5"],
        ["1234.5 kg", "-2 kg", "0.5kg"],
        ["123450%", "-200 %", "50%"],
        ["1.2345E+03", "-2e0", "5e-1"],
        ['="1234.5"', "'-2", "０．５"],
    ],
    ids=lambda written: written[0],
)
def test_numbers_in_any_spelling(read, written):
    values = read(tsv(x=[*written, "", "N/A", "#DIV/0!"])).features["x"]
    np.testing.assert_array_equal(values, [1234.5, -2, 0.5, np.nan, np.nan, np.nan])


def test_a_doubtful_number_needs_the_flag_or_another_column(read):
    with pytest.raises(ValueError, match=r"'x', row 3, '1\.234'.*--decimal"):
        read(tsv(x=["7", "1.234"]))
    assert read(tsv(x=["7", "1.234"]), decimal=".").features["x"].tolist() == [7, 1.234]
    assert read(tsv(x=["7", "1.234"], z=["0,5", "1"])).features["x"].tolist() == [7, 1234]


def test_between_commas_a_comma_groups_thousands_unless_another_column_says_not(read):
    assert read('x,mark\n"1,234",1\n7,0\n').features["x"].tolist() == [1234, 7]
    assert "--decimal" in read.notes
    assert read('x,z,mark\n"1,234","0,5",1\n7,1,0\n').features["x"].tolist() == [1.234, 7]


def test_contradicting_decimal_marks_are_refused(read):
    with pytest.raises(ValueError, match=r"mixes decimal marks.*'0\.5', '0,7'"):
        read(tsv(x=["0.5", "0,7"]))
    with pytest.raises(ValueError, match=r"do not fit.*--decimal"):
        read(tsv(x=["0.5", "0.7"]), decimal=",")


def test_a_word_among_numbers_is_missing_and_reported(read):
    values = read(tsv(x=[*map(str, range(20)), "about 5", "12¹"])).features["x"]
    np.testing.assert_array_equal(values, [*range(20), np.nan, np.nan])
    assert "'about 5', '12¹', first in row 22" in read.notes


@pytest.mark.parametrize("codes", [["1kg", "2g"], ["A1", "A2"], ["1.2.3", "1.2.4"], ["1-5", "6-9"]])
def test_codes_are_not_taken_for_numbers(read, codes):
    assert read(tsv(x=codes)).features["x"].tolist() == codes


@pytest.mark.parametrize(
    "written",
    [
        ["2024-03-01", "2024-03-25"],
        ["2024/3/1", "2024/3/25"],
        ["01/03/2024", "25/03/2024"],
        ["3/1/24", "3/25/24"],
        ["1.3.2024", "25.3.2024"],
        ["1 Mar 2024", "25-Mar-24"],
        ["March 1, 2024", "Monday, March 25th, 2024"],
        ["2024-03-01T01:00:00+01:00", "2024-03-25T00:00:00Z"],
        ["3/1/2024 12:00 AM", "3/25/2024 12:00 AM"],
        ["2024-03-01", "25/03/2024"],
    ],
    ids=lambda written: written[1],
)
def test_dates_in_any_spelling(read, written):
    dates = read(tsv(x=[*written, ""])).features["x"]
    assert dates.tolist() == [*pd.to_datetime(["2024-03-01", "2024-03-25"], utc=True), pd.NaT]


def test_a_doubtful_date_needs_the_flag_or_another_column(read):
    written = ["01/02/2024", "03/04/2024"]
    with pytest.raises(ValueError, match=r"'01/02/2024'.*--date-order"):
        read(tsv(x=written))
    assert read(tsv(x=written), date_order="mdy").features["x"].dt.month.tolist() == [1, 3]
    assert read(tsv(x=written, z=["13/01/2024", ""])).features["x"].dt.month.tolist() == [2, 4]


def test_times_of_day(read):
    times = read(tsv(x=["9:30", "1:15 PM"])).features["x"]
    assert times.tolist() == [pd.Timedelta("9h30min"), pd.Timedelta("13h15min")]


def test_spellings_of_a_category_are_joined_but_short_codes_are_not(read):
    features = read(tsv(x=["web", "web", "WEB", "web."], z=list("aAbB"))).features
    assert features.to_dict("list") == {"x": ["web"] * 4, "z": list("aAbB")}
    assert "'WEB' as 'web', 'web.' as 'web'" in read.notes


@pytest.mark.parametrize(
    ("marks", "positive"),
    [
        (["1", "0"], None),
        (["1.0", "-1"], None),
        (["TRUE", "false"], None),
        (["x", "N/A"], None),
        (["0", "1"], "0"),
        (["Fraud", "open"], "fraud"),
    ],
)
def test_marks(read, marks, positive):
    table = read("x,mark\n1,{}\n2,{}\n".format(*marks), positive=positive)
    assert table.labeled.tolist() == [True, False]


@pytest.mark.parametrize("marks", [["sure", "Likely", "open", ""], ["2", "1", "0", "0"]])
def test_several_values_may_mean_labeled(read, marks):
    assert read(tsv(x=list("abab"), s=marks), label="s", positive=marks[:2]).labeled.tolist() == [
        *(True, True, False, False)
    ]


def test_padded_numbers_that_never_recur_are_pointed_out_as_ids(read):
    read("customer,x,mark\n" + "".join(f"{i**3:07d},1.5,{i % 2}\n" for i in range(60)))
    assert '--type "customer=id"' in read.notes
