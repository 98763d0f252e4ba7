"""The command's own warnings and errors, and its remedies for the library's."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from pu_lib import exceptions
from pu_lib.exceptions import Finding, InputError, PUWarning, collect_warnings, warn

SomeFinding = TypeVar("SomeFinding", bound=Finding)


class FileError(InputError):
    """A file that cannot be read. Its remedy is already worded for the command."""


class TableNotFoundError(FileError):
    """The sheet or the header is not where it was sought."""


class GuessedEncodingWarning(PUWarning):
    """A file is not in Unicode, so its encoding was guessed."""


class GuessedEscapesWarning(PUWarning):
    """Backslashes are taken for escapes, though they may be text."""


class NonDataRowsWarning(PUWarning):
    """Rows of a file hold no data, and were skipped."""


class RowNamesWarning(PUWarning):
    """The header is one name short."""


class ShortRowsWarning(PUWarning):
    """Rows have fewer cells than the header."""


class HollowSheetWarning(PUWarning):
    """A huge, nearly empty sheet was read without its merged cells."""


class ErrorCellsWarning(PUWarning):
    """A workbook's cells hold errors, or formulas that were never calculated."""


class FrequentKeysWarning(PUWarning):
    """A key is on so many rows that it is taken for a placeholder."""


class UnmatchedPositivesWarning(PUWarning):
    """Known positives were not found in the population."""


class AddedWithoutKeyWarning(PUWarning):
    """Known positives were added to a population that may hold them already."""


class MatchedByValuesWarning(PUWarning):
    """Known positives were found in the population by their values, and not by a key."""


class LongCellsWarning(PUWarning):
    """Texts are too long for the cells of a workbook."""


class NoNegativeVerdictWarning(PUWarning):
    """An audit sheet may have empty verdicts where it means no."""


class MigratedSheetWarning(PUWarning):
    """An audit sheet was drawn by a release that read the same files otherwise."""


class UnreadVerdictsWarning(PUWarning):
    """A checker's work may be missing from the record."""


class MovedRowsWarning(PUWarning):
    """A sheet's rows are no longer where they were in the table."""


class FindsLabeledWarning(PUWarning):
    """A sheet's rows have been labeled in the table since they were drawn."""


class PositiveMeansNoWarning(PUWarning):
    """The table's value for a positive would mean no in an audit sheet."""


REMEDIES: dict[type[Finding], str] = {
    exceptions.DateOrderError: "Pass --date-order dmy, or mdy.",
    exceptions.DecimalMarkError: "Give the right decimal mark with --decimal.",
    exceptions.GuessedTypeWarning: 'If that is wrong, pass --type "{column}={alternative}".',
    exceptions.LabelLeakageWarning: "Leave out such a column with --ignore.",
    exceptions.LeakingColumnDroppedWarning: "To keep a column, pass --type COLUMN=TYPE.",
    exceptions.ListedTwiceWarning: "To match known positives to their rows, pass --key.",
    exceptions.NearDuplicatesWarning: "If a column says which rows belong together, pass --group.",
    exceptions.PositiveLabelError: "Say which means labeled with --positive.",
    exceptions.RecallOutOfReachWarning: "Fill in the verdicts that are empty or ?.",
    exceptions.SwappedLabelsWarning: "Name the right value with --positive.",
    exceptions.ThousandsWarning: "If it has decimals, pass --decimal ,",
    exceptions.TooManyLabelsError: (
        "Use one value for labeled rows and one for the rest, or name a third with --negative."
    ),
    exceptions.UnevenWeightsWarning: "Check the column given to --weight.",
    exceptions.UnreadColumnWarning: "To use it, split it into columns, or pass --type COLUMN=TYPE.",
    exceptions.VerdictLeakageError: "Give --scores a column from before the checks.",
    AddedWithoutKeyWarning: "If the population holds them too, pass --key.",
    GuessedEncodingWarning: "If letters come out wrong, pass --encoding.",
    GuessedEscapesWarning: "If they are text, pass --quoting doubled, or none.",
    FrequentKeysWarning: "If they are real, pass their column to --group too.",
}


def for_command(finding: SomeFinding) -> SomeFinding:
    """Return a finding with the command's remedy, or with none, in place of the one for Python."""
    if isinstance(finding, FileError):
        return finding
    remedy = next((REMEDIES[kind] for kind in type(finding).mro() if kind in REMEDIES), "")
    return _rebuilt(finding, finding.cause, remedy.format_map(vars(finding)))


def shown(findings: Iterable[PUWarning]) -> tuple[PUWarning, ...]:
    """Return the warnings that the report lists. It says itself if the prior is inconclusive."""
    hidden = exceptions.InconclusivePriorWarning
    return tuple(for_command(finding) for finding in findings if not isinstance(finding, hidden))


@contextmanager
def about(subject: str, *, known: Iterable[PUWarning] = ()) -> Iterator[None]:
    """Name the subject of the block's errors and warnings, and drop the warnings already known."""
    try:
        with collect_warnings() as found:
            yield
    except InputError as error:
        raise _rebuilt(error, f"{subject}: {error.cause}", error.remedy) from error
    except ValueError as error:
        raise ValueError(f"{subject}: {error}") from error
    given = {(type(warning), warning.cause) for warning in known}
    for warning in found:
        if (type(warning), warning.cause) not in given:
            warn(_rebuilt(warning, f"{subject}: {warning.cause}", warning.remedy))


def _rebuilt(finding: SomeFinding, cause: str, remedy: str) -> SomeFinding:
    rebuilt = copy.copy(finding)
    Finding.__init__(rebuilt, cause, remedy=remedy)
    return rebuilt
