"""Find a sheet's rows in a table that was saved again, mended, sorted or added to."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from pu_lib.exceptions import listing
from pu_lib.inputs.texts import MISSING, as_text, plain

MOST_COLUMNS = 24
STABLE_SHARE = 0.8  # Of the lines, on which a column must agree to count as unchanged.
DATE = re.compile(r"(\d{1,4})([-/.])(\d{1,2})\2(\d{1,4})(?:[ t].*)?")
NUMBER = re.compile(r"[-+−($€£ ]*([\d.,]*\d[\d., ]*)(?:e[-+]?\d+)?[)%$€£ ]*")
SAME_WORDS = dict.fromkeys([*MISSING, "false"], "") | {"true": "1"}


def find_rows(shown: pd.DataFrame, then: np.ndarray, cells: pd.DataFrame) -> np.ndarray:
    """Return the position in ``cells`` of each row that a sheet shows, which was at ``then``.

    ``shown`` has plain column names, and is indexed by the row numbers to name in an error.
    """
    columns = {plain(name): name for name in cells.columns}
    shared = [name for name in shown.columns if name in columns]
    if not shared:
        raise ValueError("The table has changed, and the sheet shows none of its columns.")
    shared = sorted(shared, key=lambda name: -shown[name].nunique())[:MOST_COLUMNS]
    keys = np.column_stack([_keys(shown[name], cells[columns[name]]) for name in shared])
    wanted, held = keys[: len(shown)], keys[len(shown) :]
    counts = np.column_stack(
        [np.bincount(h, minlength=w.max() + 1)[w] for w, h in zip(wanted.T, held.T, strict=True)]
    )
    # A column whose values are mostly gone was rewritten as a whole, and tells nothing.
    usable = (counts > 0).mean(axis=0) >= 0.5
    names = np.array([columns[name] for name in shared], object)
    varies = np.ptp(wanted, axis=0) > 0
    _refuse_other_table(names[varies], usable[varies])

    # Agreement on a rare value counts for more than on a common one.
    evidence = np.log(len(held) / np.maximum(counts, 1))[:, usable] + 1e-6
    groups = pd.DataFrame(keys[:, usable]).groupby(list(range(usable.sum()))).ngroup().to_numpy()
    rows = np.empty(len(shown), int)
    for line, number in enumerate(shown.index):
        own = then[line]
        if own < len(held) and groups[line] == groups[len(shown) + own]:
            rows[line] = own
            continue
        best = np.flatnonzero(groups[len(shown) :] == groups[line])
        if not len(best):
            best = _nearest(held[:, usable] == wanted[line, usable], evidence[line], own)
        if len(best) != 1 or best[0] in rows[:line]:
            raise _lost(number, len(best), names[~usable])
        rows[line] = best[0]
    if (twice := pd.Index(rows).duplicated()).any():
        raise _lost(shown.index[twice][0], 2, names[~usable])
    _refuse_other_table(names[varies], (held[rows] == wanted).mean(axis=0)[varies] >= STABLE_SHARE)
    return rows


def _nearest(agrees: np.ndarray, evidence: np.ndarray, own: int) -> np.ndarray:
    """Return the rows that a mended one may be: those that agree best, if they agree enough."""
    score = agrees @ evidence
    best = np.flatnonzero(score >= score.max() - 1e-9)
    is_enough = score.max() >= evidence.sum() / 2
    if own in best and (is_enough or (~agrees[own]).sum() == 1 < len(evidence)):
        return np.array([own])
    return best if is_enough else best[:0]


def _keys(shown: pd.Series, held: pd.Series) -> np.ndarray:
    """Return codes for both columns, alike for values that saving can turn into each other."""
    codes, texts = pd.factorize(pd.concat([as_text(shown), as_text(held)]))
    return pd.factorize(np.array(list(map(_key, texts)), object))[0][codes]


def _key(text: str) -> str:
    text = plain(text).replace("'", "")
    if date := DATE.fullmatch(text):
        return str(sorted(int(part) % 100 for part in date.group(1, 3, 4)))
    if number := NUMBER.fullmatch(text):
        # A spreadsheet keeps 15 digits of a whole number, and shows fewer of a fraction.
        digits = re.sub(r"[.,]0*$", "", number[1].strip())
        return re.sub(r"\D", "", digits).lstrip("0")[: 14 if digits.isdigit() else 6].rstrip("0")
    return SAME_WORDS.get(text, text)


def _refuse_other_table(names: np.ndarray, is_unchanged: np.ndarray) -> None:
    if 2 * is_unchanged.sum() < len(names) or (len(names) > 2 and is_unchanged.sum() < 2):
        raise ValueError(
            "This seems to be another table: the sheet's rows have other values there in "
            f"{listing(names[~is_unchanged])}. Give the table from which the sheet was drawn."
        )


def _lost(number: int, n_candidates: int, rewritten: np.ndarray) -> ValueError:
    what = "is no longer in the table, or most of its cells have changed. Put it back"
    if n_candidates:
        what = "has moved, and cannot be told from others that are like it. Restore the rows' order"
    also = f" The values of {listing(rewritten)} have changed throughout." * bool(len(rewritten))
    return ValueError(f"The row with source_row {number} {what}.{also}")
