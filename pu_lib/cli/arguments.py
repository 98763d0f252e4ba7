"""The command's flags."""

from __future__ import annotations

import argparse
import math
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from pu_lib import __version__

# As in pu_lib.inputs.columns, which is too slow to import for --help.
TYPES = ("number", "category", "text", "date", "duration", "flag", "id", "list", "vector")
AUDIT_ROWS, REVIEW_ROWS = 120, 60
BOUND_CONFIDENCE, RECALL = 0.95, 0.9
ADDS: dict[str, Any] = {"action": "append", "default": []}  # Each occurrence adds a value.


class Once(argparse.Action):
    """Store a flag's value, and refuse a second one, which argparse would put in its place."""

    def __call__(self, parser: Any, namespace: Any, values: Any, flag: str | None = None) -> None:
        """Take the value of one occurrence."""
        if self.dest in (given := vars(namespace).setdefault("_given", set())):
            parser.error(f"{flag} is given twice, but takes only one value")
        given.add(self.dest)
        setattr(namespace, self.dest, values)


class Parser(argparse.ArgumentParser):
    """A parser whose errors take one line. A flag that does not add up may be given only once."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.register("action", None, Once)

    def error(self, message: str) -> NoReturn:
        """Print the mistake, and exit."""
        self.exit(2, f"pu-lib: error: {message}. See {self.prog} --help.\n")


def build_parser() -> Parser:
    """Return the parser of ``pu-lib``."""
    parser = Parser(prog="pu-lib", description="Learn from positive and unlabeled data.")
    parser.add_argument("--version", action="version", version=f"pu-lib {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    purposes = {
        "estimate": ("Count and rank the positives hidden in a table.", _add_estimate_flags),
        "audit": ("Draw rows to check, then count from their verdicts.", _add_audit_flags),
        "review": (
            "Find the hidden positives in rounds, and know when to stop.",
            _add_review_flags,
        ),
        "study": ("Run one of the book's studies, or resume it.", _add_study_flags),
    }
    for name, (purpose, add_flags) in purposes.items():
        # Abbreviations would break as soon as a new flag shared their letters.
        add_flags(commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False))
    return parser


def _add_estimate_flags(parser: argparse.ArgumentParser) -> None:
    _add_table_flags(parser)
    _add_result_flags(parser)
    _add_reading_flags(parser)


def _add_audit_flags(parser: argparse.ArgumentParser) -> None:
    _add_table_flags(parser, needs_labels=False)
    draw, conclude = _add_sheet_flags(parser)
    either = draw.add_mutually_exclusive_group().add_argument
    either("--rows", type=_whole(1), metavar="N", help=f"how many (default: {AUDIT_ROWS})")
    either("--width", type=_width, metavar="W", help="or enough for an interval this wide")
    # Unlike a review's, it takes no list, which would swallow FILE in "--verdicts SHEET FILE".
    conclude.add_argument(
        "--verdicts",
        type=Path,
        action="append",
        default=[],
        metavar="SHEET",
        help="a sheet, filled in with yes and no; repeat it for several",
    )
    _add_result_flags(parser)
    _add_reading_flags(parser)


def _add_review_flags(parser: argparse.ArgumentParser) -> None:
    _add_table_flags(parser, needs_labels=False)
    draw, conclude = _add_sheet_flags(parser)
    add = draw.add_argument
    add(
        "--rows",
        type=_whole(1),
        default=REVIEW_ROWS,
        metavar="N",
        help="how many (default: %(default)s)",
    )
    add(
        "--random-share",
        type=_share("the share of rows to draw at random", ends=(0, 1)),
        metavar="SHARE",
        help="to draw at random (default: whatever shows --recall with the fewest checks)",
    )
    add = conclude.add_argument
    add(
        "--verdicts",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="SHEET",
        help="the sheets, filled in with yes and no",
    )
    add(
        "--recall",
        type=_share("the share of the hidden positives to find", ends=(1,)),
        default=RECALL,
        metavar="SHARE",
        help="the share of the hidden positives to find (default: %(default)s)",
    )
    _add_result_flags(parser)
    _add_reading_flags(parser)


def _add_sheet_flags(parser: argparse.ArgumentParser) -> list[argparse._ArgumentGroup]:
    """Add the flags of both an audit and a review, and return the groups of the two steps."""
    add = parser.add_argument
    add(
        "--scores",
        metavar="COLUMN",
        help="rank by this column, with no model and no need of labels",
    )
    add("--confidence", type=_share("a level"), metavar="LEVEL", help="of intervals and bounds")
    titles = "step 1: draw the rows", "step 2: conclude (with --draw, also start a new round)"
    draw, conclude = map(parser.add_argument_group, titles)
    add = draw.add_argument
    add("--draw", type=Path, metavar="SHEET.xlsx", help="write the rows to check; also .csv")
    add(
        "--checkers", type=_whole(1, 999), metavar="N", help="how many share them, if not as before"
    )
    add = conclude.add_argument
    add("--skipped-at-random", action="store_true", help="skipped rows are like the checked ones")
    add("--cut", type=_number, metavar="SCORE", help="report precision and recall above this score")
    return [draw, conclude]


def _add_table_flags(parser: argparse.ArgumentParser, *, needs_labels: bool = True) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a CSV, TSV, Parquet or xlsx file, or -")
    either = parser.add_mutually_exclusive_group(required=needs_labels).add_argument
    either("--label", metavar="COLUMN", help="the column that labels the known positives")
    either("--positives", type=Path, metavar="FILE", help="a file of known positives", **ADDS)
    add("--key", metavar="COLUMN", help="a column by which --positives are found in FILE", **ADDS)
    add("--positive", metavar="VALUE", help="a known positive's label, if not obvious", **ADDS)
    add("--ignore", nargs="+", action="extend", default=[], metavar="COLUMN", help="do not use")
    add("--seed", type=_whole(0), default=0, metavar="N", help="the random seed (default: 0)")

    add = parser.add_argument_group("what you know").add_argument
    add("--negative", metavar="VALUE", help="a known negative's label", **ADDS)
    add(
        "--group",
        metavar="COLUMN",
        help="names the rows that belong together, such as a customer's",
    )
    add("--weight", metavar="COLUMN", help="how many of the population each row stands for")
    add(
        "--fair-labels",
        action="store_true",
        help="the labeled rows are a random sample of the positives",
    )
    add(
        "--prior",
        type=_prior,
        metavar="SHARE",
        help="the share of positives among the unlabeled rows",
    )


def _add_result_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("results").add_argument
    add("--output", type=Path, metavar="RANKED.csv", help="write the unlabeled rows, ranked")
    add("--rank", type=Path, metavar="FILE", help="write this second file's rows in their place")
    add("--explain", type=_whole(1), metavar="N", help="say what raised the top N rows' scores")
    add(
        "--plot", type=Path, metavar="FIGURE.png", help="draw the diagnosis, or a review's progress"
    )
    add("--json", action="store_true", help="print one JSON object in place of the report")


def _add_reading_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading the file (found out unless given)").add_argument
    add(
        "--type",
        dest="types",
        type=_declaration,
        metavar="COLUMN=TYPE",
        help=f"a column's type: {', '.join(TYPES)}",
        **ADDS,
    )
    add("--encoding", type=_encoding, metavar="E", help="such as utf-8, cp1250 or shift-jis")
    add("--separator", type=_separator, metavar="C", help="between cells: one character, or tab")
    add(
        "--quoting",
        choices=["doubled", "backslash", "none"],
        help="how a quote inside quotes is written, or none if cells are never quoted",
    )
    add("--decimal", choices=[".", ","], metavar="C", help="the decimal mark: . or ,")
    add("--date-order", choices=["dmy", "mdy"], help="whether 01/02/2024 starts with the day")
    add("--skip-rows", type=_whole(0), metavar="N", help="the number of rows above the header")
    add("--sheet", metavar="NAME", help="the workbook's sheet")


def _add_study_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", type=_study, metavar="NAME", help="the study, such as uci or usps")
    add("--output", type=Path, metavar="DIR", help="the results' folder (default: results/NAME)")
    add("--draws", type=_whole(1), metavar="N", help="draws per setting (default: the book's)")
    add("--first-seed", type=_whole(0), metavar="N", help="the first draw's seed (default: 0)")
    add("--datasets", nargs="+", action="extend", metavar="NAME", help="only these data sets")
    add("--jobs", type=_whole(1), metavar="N", help="worker processes (default: one per core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers")


def _study(name: str) -> str:
    from pu_lib.studies.registry import STUDIES  # Late, so that --help need not wait for it.

    if name not in STUDIES:
        raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(STUDIES)}")
    return name


def _whole(least: int, most: int = 2**31 - 1) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(
                f"{text!r} is not a whole number from {least} to {most}"
            )
        return int(text)

    return convert


def _share(meaning: str, *, ends: tuple[int, ...] = ()) -> Callable[[str], float]:
    span = f"{'from' if 0 in ends else 'above'} 0 and {'up to' if 1 in ends else 'below'} 1"

    def convert(text: str) -> float:
        with suppress(ValueError):
            number = float(text.removesuffix("%").replace(",", "."))
            if 0 < (share := number / 100 if text.endswith("%") else number) < 1 or share in ends:
                return share
        raise argparse.ArgumentTypeError(
            f"give {meaning}, {span}, such as 0.05 or 5%, not {text!r}"
        )

    return convert


_prior = _share("the share of positives among the unlabeled rows")
_width = _share("the distance between the ends of the prior's interval")


def _number(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(text.replace(",", "."))):
            return number
    raise argparse.ArgumentTypeError(f"{text!r} is not a number")


def _declaration(text: str) -> tuple[str, str]:
    column, _, kind = text.rpartition("=")
    if not column or kind.strip().lower() not in TYPES:
        raise argparse.ArgumentTypeError(f"give COLUMN=TYPE with one of {', '.join(TYPES)}")
    return column, kind.strip().lower()


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"there is no text encoding {name!r}") from None
    return name


def _separator(text: str) -> str:
    separator = "\t" if text in ("tab", r"\t") else text
    if len(separator) != 1 or separator in '"\r\n':
        raise argparse.ArgumentTypeError(f"give one character or the word tab, not {text!r}")
    return separator
