"""A line finds its own row in a changed table, or none."""

import numpy as np
import pandas as pd
import pytest

from pu_lib.cli.sheets.linkage import find_rows

N = 1000
STEPS = np.arange(N + 1)
TOWNS = np.random.default_rng(0).choice(["Bern", "Graz", "Lyon"], N + 1)
DRAWN = np.random.default_rng(1).permutation(N)[:40]
ALIKE = {
    "long": [str(202401050000001000 + k) for k in STEPS],
    "times": pd.date_range("2024-01-05", periods=N + 1, freq="s").astype(str),
    "signs": [str((k // 2 + 1) * (-1) ** k) for k in STEPS],
    "tens": [f"{k // 4 * 10 + 1}{'0' * (k % 4)}" for k in STEPS],
    "fractions": [f"47.{1230000 + k}" for k in STEPS],
    "case": [f"{k // 2}{'aA'[k % 2]}" for k in STEPS],
    "days": pd.date_range("2001-01-01", periods=N + 1).strftime("%d/%m/%y"),
}


def found(table, changed, drawn=DRAWN):
    """Return the names of the rows that are found for the drawn ones."""
    lines = pd.DataFrame({"row": drawn, "source_row": drawn + 2, "cells": b""})
    return changed.index[find_rows(table.iloc[drawn], lines, changed)].tolist()


def on_top(table):
    return pd.concat([table[N:], table[:N]])


@pytest.mark.parametrize("ids", ALIKE.values(), ids=ALIKE)
def test_ids_that_only_look_alike_are_told_apart(ids):
    table = pd.DataFrame({"id": ids, "town": TOWNS})
    shuffled = table.sample(frac=1, random_state=0)
    for changed in (on_top(table), shuffled, shuffled[["id"]].assign(town="")):
        assert found(table, changed) == DRAWN.tolist()
    for row in DRAWN[:10]:
        with pytest.raises(ValueError, match=f"source_row {row + 2} "):
            found(table, shuffled.drop(index=row))


def test_ids_that_a_spreadsheet_has_rounded_settle_nothing():
    table = pd.DataFrame({"id": ALIKE["long"], "town": TOWNS})
    rounded = table.assign(id=table["id"].str[:15] + "000")
    assert found(table, on_top(rounded)) == DRAWN.tolist()  # The towns fit only one shift.
    for shown, changed in ((table, rounded.sort_values("town")), (table[["id"]], on_top(rounded))):
        with pytest.raises(ValueError, match="cannot be told from others"):
            found(shown, changed)


def test_a_column_that_counts_the_rows_anew_misleads_nothing():
    table = pd.DataFrame({"number": STEPS, "id": ALIKE["case"], "town": TOWNS})
    changed = on_top(table).assign(number=STEPS)
    assert found(table, changed) == DRAWN.tolist()
    with pytest.raises(ValueError, match="cannot be told from others"):
        found(table.drop(columns="town"), changed)


def test_a_new_row_does_not_inherit_the_verdict_of_a_removed_one_that_is_like_it():
    table = pd.DataFrame({"id": ALIKE["case"], "day": ALIKE["days"], "town": TOWNS})
    changed = pd.concat([table.drop(index=DRAWN[0]), table.loc[DRAWN[:1]].assign(id="new")])
    with pytest.raises(ValueError, match=f"source_row {DRAWN[0] + 2} "):
        found(table, changed)


def test_duplicates_are_placed_by_the_rows_around_them():
    table = pd.DataFrame({"id": np.where(STEPS % 5, STEPS, 0).astype(str), "town": TOWNS})
    assert not (DRAWN % 5).all()
    assert found(table, on_top(table)) == DRAWN.tolist()
    with pytest.raises(ValueError, match="cannot be told from others"):
        found(table, table.sort_values("id"))
