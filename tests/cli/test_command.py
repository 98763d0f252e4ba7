import json
import subprocess
import sys
import time
from argparse import ArgumentTypeError
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

from pu_lib import PUWarning, estimate_prior
from pu_lib.cli import main, progress
from pu_lib.cli.arguments import build_parser
from pu_lib.studies import read_results
from pu_lib.studies.registry import STUDIES

BOOK = Path(__file__).parents[2] / "book"
ESTIMATE = ["estimate", str(BOOK / "example.csv"), "--label", "fraud"]


def test_the_example_gives_a_report_a_ranked_file_and_a_figure(capsys):
    assert main([*ESTIMATE, "--output", "ranked.csv", "--plot", "figure.png"]) == 0
    text = capsys.readouterr().out
    assert main([*ESTIMATE, "--output", "again.csv", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)

    assert (report["n_labeled"], report["n_unlabeled"]) == (283, 2717)
    assert report["prior"] == pytest.approx(444 / 2717, abs=0.07)  # The generator's truth.
    claims = pd.read_csv(BOOK / "example.csv")
    with pytest.warns(PUWarning, match="claim_id"):
        direct = estimate_prior(claims.drop(columns="fraud"), claims["fraud"], random_state=0)
    assert [report["prior"], *report["interval"]] == pytest.approx([direct.prior, *direct.interval])
    assert "'claim_id'" in text and "2,717" in text
    assert all(f"`{key}`" in (BOOK / "command_line.md").read_text() for key in report)
    assert Path("figure.png").read_bytes().startswith(b"\x89PNG")
    assert Path("ranked.csv").read_bytes() == Path("again.csv").read_bytes()

    ranked, source = (pd.read_csv(p, dtype=str) for p in ("ranked.csv", BOOK / "example.csv"))
    assert ranked["posterior"].astype(float).is_monotonic_decreasing
    ranked.index = ranked["source_row"].astype(int) - 2
    expected = source[source["fraud"].isna()]
    assert ranked[source.columns].sort_index().fillna("").to_dict() == expected.fillna("").to_dict()


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ([], 2, "required"),
        (ESTIMATE[:2], 2, "--label"),
        ([*ESTIMATE, "--skip-rows", "-1"], 2, "--skip-rows"),
        ([*ESTIMATE, "--encoding", "klingon"], 2, "klingon"),
        ([*ESTIMATE, "--separator", "ab"], 2, "one character"),
        ([*ESTIMATE, "--type", "amount=money"], 2, "COLUMN=TYPE"),
        ([*ESTIMATE, "--type", "amuont=number"], 1, "no column 'amuont'"),
        ([*ESTIMATE, "--positives", "known.csv"], 2, "not allowed with"),
        ([*ESTIMATE, "--key", "claim_id"], 1, "--positives"),
        (["estimate", "absent.csv", "--label", "a"], 1, "absent.csv does not exist"),
        (["estimate", ".", "--label", "a"], 1, "is not a file"),
        ([*ESTIMATE[:3], "frod"], 1, "'fraud'"),
        ([*ESTIMATE[:3], "amount"], 1, "Column 'amount'"),
        ([*ESTIMATE, "--output", "absent/ranked.csv"], 1, "does not exist"),
        ([*ESTIMATE, "--output", "ranked.doc"], 1, ".csv, .tsv"),
        ([*ESTIMATE, "--plot", "figure"], 1, ".png"),
        ([*ESTIMATE, "--prior", "40"], 2, "among the unlabeled rows"),
        ([*ESTIMATE, "--prior", "nan"], 2, "among the unlabeled rows"),
        ([*ESTIMATE, "--weight", "age"], 1, "every row of 'age'"),
        ([*ESTIMATE, "--group", "witness"], 1, "finer groups"),
        ([*ESTIMATE, "--negative", "cleared"], 1, "the labels hold 'confirmed'"),
        ([*ESTIMATE, "--explain", "5"], 1, "add --output"),
        ([*ESTIMATE, "--rank", "next.csv"], 1, "add --output"),
        (["audit", *ESTIMATE[1:], "--width", "100"], 2, "--width"),
        (["audit", *ESTIMATE[1:], "--width", "0.1", "--rows", "9"], 2, "not allowed with"),
        (["study", "uci", "--draws", "0"], 2, "--draws"),
        (["study", "uci", "--datasets", "irises"], 1, "irises"),
        (["study", "usps", "--datasets", "wine"], 1, "datasets"),
        (["study", "mnist"], 2, "uci, usps"),
    ],
)
def test_a_mistake_gets_one_line(capsys, arguments, code, cause):
    with pytest.raises(SystemExit) as ended:
        sys.exit(main(arguments))
    out, err = capsys.readouterr()
    assert (ended.value.code, out, err.count("\n")) == (code, "", 1)
    assert cause in err
    assert not list(Path().iterdir())


@pytest.mark.parametrize("command", ["estimate", "audit", "review", "study"])
def test_no_flag_forgets_its_first_value(capsys, command):
    parser = build_parser()
    actions = parser._subparsers._group_actions[0].choices[command]._actions
    flags = [action for action in actions if action.option_strings and action.nargs != 0]
    assert len(flags) > 5
    for action in flags:
        flag = action.option_strings[0]
        for value in action.choices or ["1", "0.5", "a=id", "utf-8", "json:loads"]:
            with suppress(ArgumentTypeError):
                (action.type or str)(value)
                break
        needs_label = command != "study" and flag not in ("--label", "--positives")
        start = [command, "uci", *(["--label", "s"] if needs_label else [])]
        try:
            given = getattr(parser.parse_args([*start, flag, value, flag, value]), action.dest)
        except SystemExit:
            assert f"{flag} is given twice" in capsys.readouterr().err
        else:
            assert isinstance(given, list) and len(given) == 2, flag


def test_a_list_of_known_positives_gives_the_same_answer_as_a_label_column(capsys):
    claims = pd.read_csv(BOOK / "example.csv", dtype=str, nrows=600)
    claims.to_csv("one.csv", index=False)
    claims.drop(columns="fraud").to_csv("all.csv.gz", index=False)
    claims.loc[claims["fraud"].notna(), "claim_id"].to_csv("known.csv", index=False)
    two = ["estimate", "all.csv.gz", "--positives", "known.csv", "--key", "claim_id"]
    reports = []
    for arguments in (two, ["estimate", "one.csv", "--label", "fraud", "--ignore", "claim_id"]):
        assert main([*arguments, "--json"]) == 0
        reports.append(json.loads(capsys.readouterr().out))
    assert reports[0] == reports[1]
    assert main([*two, "--output", "known.csv"]) == 1
    assert "is the input file" in capsys.readouterr().err


def in_new_process(preamble, arguments):
    code = f"import sys; {preamble}; from pu_lib.cli import main; sys.exit(main({arguments}))"
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_help_needs_none_of_the_slow_imports():
    done = in_new_process("sys.modules.update(numpy=None, pyarrow=None)", ["estimate", "--help"])
    assert done.returncode == 0 and "--label" in done.stdout


def test_a_missing_extra_is_named():
    done = in_new_process("sys.modules.update(pyarrow=None)", ESTIMATE)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert 'pip install "pu-lib[cli]"' in done.stderr


@pytest.mark.parametrize("command", ["estimate", "audit", "review", "study"])
def test_every_flag_is_in_the_book(capsys, command):
    with pytest.raises(SystemExit):
        build_parser().parse_args([command, "--help"])
    flags = {word.strip("[](),") for word in capsys.readouterr().out.split() if "--" in word}
    manual = (BOOK / "command_line.md").read_text()
    assert {flag for flag in flags if f"`{flag}" not in manual} == {"--help"}


def test_every_study_is_in_the_book():
    manual = (BOOK / "command_line.md").read_text()
    assert [name for name in STUDIES if f"`{name}`" not in manual] == []


def test_long_work_shows_progress_and_short_work_does_not(capsys, monkeypatch):
    with progress.progress("Short"):
        pass
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    with progress.progress("Long"):
        while not (printed := capsys.readouterr()).err:
            time.sleep(0.01)
    assert printed.err.startswith("Long") and not printed.out


def test_a_study_runs_and_guards_its_folder(capsys):
    study = ["study", "uci", "--datasets", "housing", "--draws", "1", "--jobs", "1"]
    assert main([*study, "--first-seed", "7"]) == 0
    assert set(read_results("results/uci")["seed"]) == {7}
    assert main(study) == 1
    assert "other settings" in capsys.readouterr().err
