"""Sheets that earlier releases drew from files that are read otherwise today."""

import io
import json
import shutil
import sys
from pathlib import Path

import pytest

# Those releases wrote the sheets, and concluded the JSON files. Never write them again.
RELEASED = Path(__file__).with_name("released_sheets")
PRIORS = json.loads((RELEASED / "priors.json").read_text())
DIFFERENCES = {
    "void_keys": "5 are labeled only for this sheet, and 0 only today",
    "rounded_keys": "Today they are refused: rounded_known.csv: Keys such as",
    "verbatim_rows": "known positives added as rows, and today 0 are",
    "backslashes": "Some cells differ today",
    "swallowed_rows": "Today they are refused: A quote in line 32 joins 7 lines",
    "parquet_types": "Some cells differ today",
}


@pytest.fixture(autouse=True)
def released_files(in_scratch_folder):
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)


def conclude(name):
    return f"audit {PRIORS[name]['arguments']} --verdicts {name}.sheet.csv --json"


@pytest.mark.parametrize("name", PRIORS)
def test_a_released_sheet_concludes_as_it_did(run, name):
    report = run(conclude(name))
    for key in ("prior", "interval", "n_labeled", "n_unlabeled"):
        assert report[key] == pytest.approx(PRIORS[name][key], abs=1e-12)
    assert DIFFERENCES[name] in " ".join(report["warnings"])


def test_also_from_standard_input(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("void.csv").read_bytes())))
    report = run(conclude("void_keys").replace("void.csv", "-"))
    assert report["prior"] == pytest.approx(PRIORS["void_keys"]["prior"])


def test_other_known_positives_are_still_refused(refusal):
    known = Path("void_known.csv")
    known.write_text("".join(known.read_text().splitlines(keepends=True)[:-1]))
    assert "other labels" in refusal(conclude("void_keys"))


@pytest.mark.parametrize("table", ["errors.xlsx", "joined.csv"])
def test_a_sheet_in_format_2_finds_its_rows_as_they_were_read_then(run, table):
    # Rows repeat in these tables, so only their places tell them apart.
    then = json.loads(Path("format_2.json").read_text())[table]
    flags = f"{table} --label case --positive found --verdicts {Path(table).stem}.sheet.csv --json"
    report = run(f"audit {flags}")
    for key in ("prior", "interval", "n_labeled", "n_unlabeled"):
        assert report[key] == pytest.approx(then[key], abs=1e-12)
