"""The audit in two steps, with a spreadsheet between them."""

import base64
import shutil
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pu_lib import estimate_prior, plan_audit
from pu_lib.cli.sheets.sheet import read_sheet

pytestmark = [
    pytest.mark.filterwarnings(f"ignore::pu_lib.exceptions.{kind}")
    for kind in ("IdColumnWarning", "FewLabeledWarning")
]
AUDIT = "audit visits.csv --label case"
# A table and its filled sheet, as users hold them. They must never be written again.
FORMAT_1 = Path(__file__).with_name("format_1")
RELEASED = Path(__file__).with_name("released_sheets")
STORED = f"{AUDIT} --negative cleared --weight stands_for"


def cells(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def fill(path, y):
    sheet = cells(path)
    rows = sheet["source_row"].astype(int).to_numpy() - 2
    sheet.assign(verdict=np.where(y[rows], "yes", "no")).to_csv(path, index=False)
    return rows


@pytest.fixture
def sheet():
    shutil.copytree(FORMAT_1, ".", dirs_exist_ok=True)
    return cells("sheet.csv")


def read_back(name="sheet.csv"):
    lines = read_sheet(Path(name)).lines.drop(columns=["sheet", "sheet_row"])
    return lines.sort_values("place", ignore_index=True)


def test_two_rounds_agree_with_the_library_and_end_in_the_exact_count(run, make_visits):
    visits, y = make_visits()
    visits = visits.assign(patient=np.arange(300) // 2, stands_for=1 + np.arange(300) % 3)
    visits.to_csv("visits.csv", index=False)
    audit, s = f"{AUDIT} --group patient --weight stands_for", visits["case"] == "found"
    planned = run(f"{audit} --rows 40 --draw one.csv --json")["plan"]
    assert set(cells("one.csv")["verdict"]) == {""} and "case" not in cells("one.csv")
    first = fill("one.csv", y)

    known = {"groups": visits["patient"], "sample_weight": visits["stands_for"]}
    result = estimate_prior(visits[["fee", "ward"]], s, **known, random_state=0)
    plan = plan_audit(result, n_rows=40, random_state=0)
    assert first.tolist() == plan.rows.tolist()
    assert planned["expected_width"] == pytest.approx(plan.expected_width)
    assert stats.spearmanr(np.arange(40), result.posterior[first]).pvalue > 0.01
    report = run(f"{audit} --verdicts one.csv --rows 999 --draw two.csv --output out.csv --json")
    assert report["interval"] == pytest.approx(plan.conclude(y[first]).interval)
    checked = cells("out.csv").query("verdict != ''")
    assert checked["posterior"].astype(float).tolist() == (checked["verdict"] == "yes").tolist()
    assert len(checked) == 40

    assert cells("two.csv")["verdict"][:41].tolist() == [*cells("one.csv")["verdict"], ""]
    assert sorted(fill("two.csv", y)) == np.flatnonzero(~s).tolist()
    text = run(f"{audit} --verdicts two.csv --plot figure.png")
    assert f"exactly {visits['stands_for'][y & ~s].sum()} of" in text and "in 2 rounds" in text
    assert Path("figure.png").stat().st_size


def test_a_wanted_width_gives_a_budget_and_no_file(run, make_visits):
    make_visits()[0].to_csv("visits.csv", index=False)
    wide, narrow = (run(f"{AUDIT} --width {width} --json")["plan"] for width in (0.2, "10%"))
    assert wide["n_rows"] < narrow["n_rows"] and 0.09 < narrow["expected_width"] <= 0.1
    assert [path.name for path in Path().iterdir()] == ["visits.csv"]


def test_format_1_concludes_from_its_own_design_whatever_the_scores(run, sheet):
    # Decoded as the book describes it.
    packed = (base64.b32decode(code[4:])[11:-4] for code in sheet["pu_audit_code"])
    *_, draws, weight = np.array([struct.unpack("<IIHIIId", line) for line in packed]).T
    visits = pd.read_csv("visits.csv")
    size = visits["stands_for"][visits["case"] != "found"].sum()
    prior = (weight / draws)[sheet["verdict"] == "yes"].sum() / size

    usual = run(f"{STORED} --verdicts sheet.csv --json")
    # The table may follow the sheet.
    moved = STORED.replace("audit", "audit --verdicts sheet.csv")
    useless = run(f"{moved} --ignore fee --seed 3 --json")
    assert usual["prior"] == useless["prior"] == pytest.approx(prior)
    assert usual["interval"] == useless["interval"]
    assert usual["audit"]["prior_before"] != useless["audit"]["prior_before"]
    assert usual["audit"]["n_checked"] == 30  # The known negatives are not among them.
    manual = (Path(__file__).parents[2] / "book/command_line.md").read_text()
    assert all(f"`{key}`" in manual for key in [*usual, *usual["audit"]])


@pytest.mark.parametrize(
    ("name", "dialect", "yes", "no"),
    [
        ("saved.csv", {"sep": ";", "encoding": "cp1252"}, "WAHR", "FALSCH"),
        ("saved.csv", {"encoding": "utf-8-sig", "lineterminator": "\r\n"}, " Yes", "N."),
        ("saved.txt", {"sep": "\t", "encoding": "utf-16"}, "1,0", "0"),
        ("saved.csv", {"quoting": 1}, "Positive", "negative"),
        ("saved.xlsx", {}, True, False),
        ("saved.xlsx", {"startrow": 2}, 1, 0),
        ("saved.xlsx", {}, "y", 0),
    ],
)
def test_a_spreadsheet_may_sort_and_save_it(sheet, name, dialect, yes, no):
    saved = sheet.assign(verdict=sheet["verdict"].map({"yes": yes, "no": no}), remark="seen")
    saved = saved.astype({"source_row": int}).sort_values("fee").iloc[:, ::-1]
    (saved.to_excel if name.endswith("xlsx") else saved.to_csv)(name, index=False, **dialect)
    pd.testing.assert_frame_equal(read_back(name), read_back())


def test_blank_verdicts_are_reported_and_never_count_as_negative(run, refusal, sheet):
    sheet.assign(verdict=sheet["verdict"].replace("no", "")).to_csv("sheet.csv", index=False)
    assert "write no for each negative" in refusal(f"{STORED} --verdicts sheet.csv")
    sheet.assign(verdict=sheet["verdict"].replace("no", "?")).to_csv("sheet.csv", index=False)
    report = run(f"{STORED} --verdicts sheet.csv --json")
    assert report["audit"]["n_unchecked"] == (sheet["verdict"] == "no").sum()
    assert report["prior"] > 0.6 and report["interval"][0] < 0.3
    assert any("Skipped and left unchecked" in warning for warning in report["warnings"])
    narrower = run(f"{STORED} --verdicts sheet.csv --skipped-at-random --json")
    assert narrower["interval"][0] > report["interval"][0]


def test_format_1_is_continued_by_an_audit_or_a_review(run, sheet):
    visits = cells("visits.csv")
    visits.assign(fee=visits["fee"].str.replace(",", "")).to_csv("visits.csv", index=False)
    first = run(f"{STORED} --verdicts sheet.csv --rows 10 --draw two.xlsx --json")
    assert run(f"{STORED} --verdicts two.xlsx --json")["prior"] == first["prior"]
    two = pd.read_excel("two.xlsx", engine="openpyxl")
    assert two["pu_audit_code"].str[:3].tolist() == ["pu1"] * 30 + ["pu2"] * 10
    two.fillna({"verdict": "no"}).to_excel("two.xlsx", index=False)
    second = run(f"{STORED} --verdicts two.xlsx --verdicts sheet.csv --json")
    assert second["audit"]["n_checked"] == 40 and second["prior"] < first["prior"]

    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)
    review = "review void.csv --positives void_known.csv --key key"
    before = run(f"{review} --verdicts void_keys.sheet.csv --rows 10 --draw next.csv --json")
    cells("next.csv").replace({"verdict": {"": "yes"}}).to_csv("next.csv", index=False)
    after = run(f"{review} --verdicts next.csv --json")
    assert after["review"]["n_found"] == before["review"]["n_found"] + 10
    assert after["n_unlabeled"] == before["n_unlabeled"]


def with_cell(sheet, column, value):
    return sheet.assign(**{column: sheet[column].mask(sheet.index == 5, value)})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda s: with_cell(s, "verdict", "maybe"), "In row 7, the verdict 'maybe'"),
        (lambda s: with_cell(s, "verdict", "x"), "In row 7, the verdict 'x'"),
        (lambda s: with_cell(s, "verdict", "2"), "In row 7, the verdict '2'"),
        (lambda s: s.assign(verdict=""), "No row has a verdict"),
        (lambda s: with_cell(s, "pu_audit_code", ""), "In row 7, pu_audit_code"),
        (lambda s: with_cell(s, "pu_audit_code", "pu3-AAAA"), "format 3"),
        (lambda s: s.assign(pu_audit_code=s["pu_audit_code"][::-1].values), "sort all the columns"),
        (lambda s: s.drop(columns="pu_audit_code"), "Give the sheet that --draw wrote"),
        (lambda s: s.drop(columns="verdict"), "no column 'verdict'"),
        (lambda s: s[:-1], "Lines are missing: the last ones"),
        (lambda s: s.drop(index=5), "those with the order 6"),
    ],
)
def test_a_damaged_sheet_is_refused(refusal, sheet, change, cause):
    change(sheet).to_csv("sheet.csv", index=False)
    error = refusal(f"{STORED} --verdicts sheet.csv")
    assert "sheet.csv: " in error and cause in error


def test_other_labels_or_weights_are_refused(refusal, sheet):
    for flags in ("--positive found --weight stands_for", "--negative cleared"):
        assert "other labels or weights" in refusal(f"{AUDIT} {flags} --verdicts sheet.csv")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--draw sheet.csv", "may hold verdicts"),
        ("--draw new.doc", ".csv, .tsv"),
        ("--output new.csv", "pass --draw"),
        ("--verdicts sheet.csv --output sheet.csv", "is the input file"),
        ("--verdicts sheet.csv --output new.csv --draw new.csv", "different names"),
    ],
)
def test_no_sheet_is_written_over(refusal, sheet, flags, cause):
    assert cause in refusal(f"{STORED} {flags}")
    assert cells("sheet.csv").equals(sheet) and len(list(Path().iterdir())) == 2


def test_the_users_columns_stay_text_and_apart_from_ours(run, make_visits):
    visits, y = make_visits()
    visits.assign(Verdict="=1+1", order="@A1").to_csv("visits.csv", index=False)
    assert "wide" in run(f"{AUDIT} --rows 20 --draw sheet.csv")
    theirs = cells("sheet.csv")[["Verdict (table)", "order (table)"]]
    assert theirs.drop_duplicates().to_numpy().tolist() == [["'=1+1", "'@A1"]]
    rows = fill("sheet.csv", y)
    assert f"found {y[rows].sum()} positive" in run(f"{AUDIT} --verdicts sheet.csv")


@pytest.mark.parametrize("name", ["visits.xlsx", "visits.parquet"])
def test_a_typed_table_with_its_positives_in_a_second_file(run, make_visits, name):
    visits, y = make_visits()
    visits.loc[visits.pop("case") == "found", "visit"].to_csv("known.csv", index=False)
    visits = visits.assign(day=pd.date_range("2024-01-01", periods=300), age=[np.nan, 1.5] * 150)
    (visits.to_excel if name.endswith("xlsx") else visits.to_parquet)(name, index=False)
    audit = f"audit {name} --positives known.csv --key visit"
    run(f"{audit} --rows 20 --draw sheet.tsv")
    sheet = pd.read_table("sheet.tsv")
    sheet["verdict"] = y[sheet["visit"].str.removeprefix("V0-").astype(int)]
    sheet.to_csv("sheet.tsv", sep="\t", index=False)
    report = run(f"{audit} --verdicts sheet.tsv --json")
    assert report["audit"]["n_positive"] == sheet["verdict"].sum()
