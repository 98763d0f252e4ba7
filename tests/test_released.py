"""A program written against a release keeps working, but for the breaks that are announced."""

import json
import re
import runpy
from pathlib import Path

import pytest

import pu_lib

TESTS = Path(__file__).parent
RELEASES = [json.loads(path.read_text()) for path in sorted(TESTS.glob("released/*.json"))]
# What went on purpose, and the words by which one entry of CHANGELOG.md must name it.
BREAKS = {
    "pu_lib.prior.Evidence.gap": ["Evidence.gap"],
    "pu_lib.prior.Evidence(counts)": ["Evidence", "counts"],
    "pu_lib.prior.Evidence(traits)": ["Evidence", "traits"],
    "pu_lib.Review.next_rows(random_share)": ["next_rows", "random_share"],
    "pu_lib.audit.AuditedResult.learned_scores": ["AuditedResult.learned_scores"],
    "pu_lib.audit.AuditedResult(learned_scores)": ["AuditedResult.learned_scores"],
    "pu_lib.audit.AuditedResult(estimator)": ["AuditedResult", "`estimator`"],
}


def released(part):
    entries = [entry for release in RELEASES for entry in release[part].items()]
    return pytest.mark.parametrize(("name", "then"), entries, ids=[name for name, _ in entries])


@pytest.fixture(scope="module")
def today():
    return runpy.run_path(str(TESTS / "tools/surface.py"))["surface"](only_documented=False)


def broken_parameters(now, then):
    """Yield those that went, moved, or changed their default, and new ones that are required."""
    by_name = {name: (kind, default) for name, kind, default in now}
    for position, (name, kind, default) in enumerate(then):
        positional = kind.startswith("POSITIONAL")
        moved = positional and [entry[:2] for entry in now[position:][:1]] != [[name, kind]]
        if name not in by_name or moved or default not in ("required", by_name[name][1]):
            yield name
    for name in by_name.keys() - {name for name, *_ in then}:
        if by_name[name][1] == "required" and not by_name[name][0].startswith("VAR"):
            yield name


def breaks(name, now, then):
    calls = {name: (now.get("parameters"), then.get("parameters"))}
    for member, parameters in then.get("members", {}).items():
        calls[f"{name}.{member}"] = now["members"].get(member), parameters
    has, had = ({*side.get("members", ()), *side.get("fitted", ())} for side in (now, then))
    return {f"{name}.{attribute}" for attribute in had - has} | {
        f"{called}({parameter})"
        for called, (new, old) in calls.items()
        for parameter in broken_parameters(new or [], old or [])
    }


@released("names")
def test_a_released_name_is_documented_and_takes_the_same_calls(today, name, then):
    assert breaks(name, today["names"][name], then) <= BREAKS.keys()


def test_each_kind_of_break_is_noticed():
    a, b, c = ([name, "POSITIONAL_OR_KEYWORD", "1"] for name in "abc")
    then = {"parameters": [a, b], "members": {"run": [a], "size": None}, "fitted": ["prior_"]}
    now = {"parameters": [b, a, [*c[:2], "required"]], "members": {"run": [[*a[:2], "2"]]}}
    assert breaks("f", now, then) == {"f(a)", "f(b)", "f(c)", "f.run(a)", "f.size", "f.prior_"}
    assert not breaks("f", then | {"parameters": [a, b, c]}, then)


@pytest.mark.parametrize("name", BREAKS)
def test_the_changelog_names_each_break(name):
    entries = re.split(r"\n(?=[-|#\n])", (TESTS.parent / "CHANGELOG.md").read_text("utf-8"))
    assert any(all(word in entry for word in BREAKS[name]) for entry in entries)


def test_the_citation_and_the_changelog_have_this_version():
    assert f"\nversion: {pu_lib.__version__}\n" in (TESTS.parent / "CITATION.cff").read_text()
    assert pu_lib.__version__ in (TESTS.parent / "CHANGELOG.md").read_text("utf-8")


@released("flags")
def test_a_released_flag_takes_the_same_values(today, name, then):
    now = today["flags"][name]
    assert now["nargs"] == then["nargs"]
    assert now["required"] <= then["required"]
    assert not now["choices"] or set(then["choices"]) <= set(now["choices"])


def test_no_released_command_needs_a_new_flag(today):
    for release in RELEASES:
        commands = {name.split()[0] for name in release["flags"]}
        needed = {name for name, flag in today["flags"].items() if flag["required"]}
        assert {name for name in needed if name.split()[0] in commands} <= release["flags"].keys()


@released("outputs")
def test_the_command_still_writes_each_released_key_and_column(today, name, then):
    assert set(then) <= set(today["outputs"][name])
