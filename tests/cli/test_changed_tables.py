"""Verdicts outlive changes to the table, or the error says what has changed."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

TABLE = "claims.csv --label fraud --scores risk"


@pytest.fixture(scope="module")
def first_rounds():
    """Each command's filled sheet and its report, which are the same in every test."""
    return {}


@pytest.fixture(params=["audit", "review"])
def command(request, run, claims, first_rounds):
    """A command whose first sheet is filled in. Its report is left in claims.before."""
    command, sheet = f"{request.param} {TABLE}", Path("sheet.csv")
    if command not in first_rounds:
        mix = "--random-share 0.2" if request.param == "review" else ""
        run(f"{command} --rows 60 {mix} --draw sheet.csv")
        claims.fill("sheet.csv")
        first_rounds[command] = sheet.read_bytes(), run(f"{command} --verdicts sheet.csv --json")
    filled, claims.before = first_rounds[command]
    sheet.write_bytes(filled)
    claims.drawn = claims.sheet("sheet.csv")["source_row"].astype(int).to_numpy() - 2
    claims.other = np.setdiff1d(np.flatnonzero(claims.table["fraud"] == "0"), claims.drawn)
    return command


def with_cells(table, rows, **values):
    table = table.copy()
    for name, value in values.items():
        table.loc[rows, name] = value
    return table


def resaved(table):
    """Lose zeros, round long numbers and respell dates, as a spreadsheet does."""
    days = pd.to_datetime(table["day"]).dt.strftime("%m/%d/%y")
    table = table.astype({"claim": int, "amount": float})
    return table.assign(day=days, card="4E+18")


def with_new_rows(table, at):
    new = table[:5].assign(claim=[f"{7 * row:06d}" for row in range(400, 405)], fraud="0")
    new = new.assign(card="1", day="2030-01-01")
    return pd.concat([table[:at], new, table[at:]])


HARMLESS = {
    "resaved": lambda c: resaved(c.table),
    "mended": lambda c: with_cells(c.table, [c.drawn[0], c.other[0]], town="Roma"),
    "mended ID": lambda c: with_cells(c.table, c.drawn[0], claim="X1"),
    "new column": lambda c: c.table.iloc[:, ::-1].assign(note="seen"),
    "sorted": lambda c: resaved(c.table).sort_values("amount"),
    "finds labeled": lambda c: with_cells(c.table, c.drawn[c.y[c.drawn]], fraud="1"),
}


@pytest.mark.parametrize("change", HARMLESS.values(), ids=HARMLESS)
def test_the_same_rows_give_the_same_count(run, claims, command, change):
    before = claims.before
    change(claims).to_csv("claims.csv", index=False)
    after = run(f"{command} --verdicts sheet.csv --output ranked.csv --json")
    assert (after["interval"], after["audit"]) == (before["interval"], before["audit"])
    checked = claims.sheet("ranked.csv").query("verdict != ''")
    truth = claims.table.loc[claims.drawn, "risk"].to_frame().assign(y=claims.y[claims.drawn])
    assert dict(zip(checked["risk"], checked["verdict"] == "yes", strict=True)) == dict(
        truth.values
    )


@pytest.mark.parametrize("at", [0, 150, 399, 400])
def test_added_rows_may_all_be_positive_and_later_rounds_draw_them(run, claims, command, at):
    def counts(report):
        return np.multiply(report["interval"], report["n_unlabeled"])

    with_new_rows(claims.table, at).to_csv("claims.csv", index=False)
    after = run(f"{command} --verdicts sheet.csv --rows 999 --draw rest.csv --json")
    assert counts(after) == pytest.approx(np.add(counts(claims.before), [0, 5]))
    assert any("5 new unlabeled rows" in warning for warning in after["warnings"])
    claims.y = np.r_[claims.y, [True] * 5]
    assert claims.fill("rest.csv")["claim"].is_unique
    census = run(f"{command} --verdicts rest.csv --json")
    assert counts(census) == pytest.approx([claims.hidden.sum() + 5] * 2)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda c: c.table.drop(index=c.drawn[0]), "is no longer in the table"),
        (lambda c: c.table.drop(index=c.other[0]), "had 400 in round 1, and now has 399"),
        (lambda c: with_new_rows(c.table.drop(index=c.other[0]), 399), "Rows were removed above"),
        (lambda c: with_new_rows(c.table, 0).drop(index=c.other[-1]), "Rows were removed"),
        (lambda c: with_new_rows(with_cells(c.table, c.other[0], fraud="1"), 0), "not drawn"),
        (lambda c: with_new_rows(with_cells(c.table, c.other[0], fraud="1"), 400), "not drawn"),
        (lambda c: with_cells(c.table, c.other[0], fraud="1"), "no row that was not drawn"),
        (lambda c: with_cells(c.table, c.drawn[~c.y[c.drawn]][0], fraud="1"), "contradicts"),
        (lambda c: c.table.assign(claim="a", card="b", day="c", amount="d"), "another table"),
    ],
)
def test_what_cannot_be_matched_is_named(refusal, claims, command, change, cause):
    change(claims).to_csv("claims.csv", index=False)
    assert cause in refusal(f"{command} --verdicts sheet.csv")


@pytest.mark.parametrize("at", [0, 400])
def test_new_rows_may_have_a_label_at_either_end(run, claims, command, at):
    table = with_new_rows(claims.table, at).reset_index(drop=True)
    with_cells(table, at, fraud="1").to_csv("claims.csv", index=False)
    after = run(f"{command} --verdicts sheet.csv --json")
    assert after["audit"] == claims.before["audit"]
    assert any("4 new unlabeled rows" in warning for warning in after["warnings"])


def test_finds_may_be_added_to_the_file_of_known_positives(run, claims):
    table = claims.table
    table[["claim", "amount"]].to_csv("claims.csv", index=False)
    known = table.loc[table["fraud"] == "1", "claim"]
    known.to_csv("known.csv", index=False)
    command = "review claims.csv --positives known.csv --key claim"
    run(f"{command} --draw sheet.csv")
    finds = claims.fill("sheet.csv").query("verdict == 'yes'")["claim"]
    pd.concat([known, finds]).to_csv("known.csv", index=False)
    report = run(f"{command} --verdicts sheet.csv --json")
    assert (report["n_labeled"], report["review"]["n_found"]) == (len(known), len(finds))


def test_a_typed_table_is_matched_through_a_workbook(run, claims):
    table = claims.table.astype({"card": int, "day": "datetime64[s]", "risk": float})
    table = table.assign(
        amount=table["amount"].astype(float) / 7, town=table["town"].astype("category")
    )
    table.to_parquet("claims.parquet")
    command = "review claims.parquet --label fraud --scores risk"
    run(f"{command} --draw sheet.xlsx")
    claims.fill("sheet.xlsx")
    before = run(f"{command} --verdicts sheet.xlsx --json")
    table.drop(columns="claim").sort_values("risk").to_parquet("claims.parquet", index=False)
    after = run(f"{command} --verdicts sheet.xlsx --output ranked.parquet --json")
    assert after["review"] == before["review"]
    checked = pd.read_parquet("ranked.parquet").dropna(subset="verdict")
    truth = pd.Series(claims.y, table["card"])[checked["card"]]
    assert (checked["verdict"] == "yes").tolist() == truth.tolist() and len(checked) == 60
