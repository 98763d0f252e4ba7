"""No number is changed by dropping a part of its cell."""

import numpy as np
import pandas as pd
import pytest

from pu_lib.exceptions import AssumedUnitWarning, CensoredValuesWarning, collect_warnings
from pu_lib.inputs import TableEncoder, type_columns

AMOUNTS = [1.5 * i for i in range(2, 60)]


def typed(cells):
    """Return the column if it is read as numbers, and the warnings."""
    with collect_warnings() as found:
        table = type_columns(pd.DataFrame({"x": cells, "other": 0.5}))
    return table.select_dtypes("number").get("x"), found


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ("{}", "1.2K"),
        ("${}", "¥900"),
        ("R$ {}", "$4"),
        ("{} €", "12€50"),
        ("{} €", "3 k€"),
        ("EUR {}", "JPY 900"),
        ("{} kg", "2 lb"),
        ("{} kg", "950"),
    ],
)
def test_a_cell_on_another_scale_is_missing_and_named(usual, odd):
    column, (warning,) = typed([odd, *map(usual.format, AMOUNTS)])
    np.testing.assert_array_equal(column, [np.nan, *AMOUNTS])
    assert repr(odd) in warning.cause


@pytest.mark.parametrize(
    "forms",
    [
        ["{}K", "{}K", "{}"],
        ["${}M"] * 19 + ["${}"],
        ["{} Mio", "{} Mio", "{}"],
        ["{}MB", "{}GB"],
        ["${}", "¥{}", "₩{}"],
        ["USD {}", "JPY {}"],
        ["{};.;0.8", "{};0.1"],
        [".|{}", "{}|1.5e-3|NA"],
    ],
    ids=lambda forms: forms[0],
)
def test_a_column_that_has_no_one_scale_is_not_read_as_numbers(forms):
    column, found = typed([forms[i % len(forms)].format(x) for i, x in enumerate(AMOUNTS)])
    assert column is None
    assert "'x' looks like numbers" in found[0].cause


@pytest.mark.parametrize("form", ["{} K", "{}m", "{}e0 kg", "US${}", "CHF {}", "{} µg/L"])
def test_one_unit_throughout_is_dropped(form):
    column, found = typed(["0", *map(form.format, AMOUNTS)])
    assert (column.tolist(), found) == ([0, *AMOUNTS], [])


def test_a_number_without_the_unit_is_kept_if_it_lies_among_the_others():
    column, (warning,) = typed(["70", *map("{} kg".format, AMOUNTS)])
    assert column.tolist() == [70, *AMOUNTS]
    assert isinstance(warning, AssumedUnitWarning)


@pytest.mark.parametrize(("then", "now"), [("{} kg", "5 lb"), ("${}", "¥5"), ("{}", "5K")])
def test_new_rows_must_be_on_the_fitted_scale(then, now):
    encoder = TableEncoder().fit(pd.DataFrame({"x": map(then.format, AMOUNTS)}))
    with collect_warnings() as found:
        assert encoder.transform(pd.DataFrame({"x": [now]}))[0, 0] != 5
    assert repr(now) in found[0].cause


@pytest.mark.parametrize("unit", ["", " mg/L"])
def test_a_lab_value_counts_as_its_limit(unit):
    cells = ["<0.5", "< 0.5", "≤1", "<=2", ">90", "≥ 95"] * 9 + AMOUNTS
    column, (warning,) = typed([f"{cell}{unit}" for cell in cells])
    assert column.tolist() == [0.5, 0.5, 1, 2, 90, 95] * 9 + AMOUNTS
    assert isinstance(warning, CensoredValuesWarning)


@pytest.mark.parametrize("levels", [["<=50K", ">50K"], ["0", "1", "2", ">2"]])
def test_levels_that_share_a_limit_stay_apart(levels):
    assert typed(levels * 10)[0] is None
