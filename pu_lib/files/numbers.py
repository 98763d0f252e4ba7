"""Numbers as people write them: with either decimal mark, grouped digits and units."""

from __future__ import annotations

import pandas as pd

from pu_lib.inputs.advice import advise, listing

CURRENCY = "[$€£¥₹₩₽]"
PLAIN = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
SIGNS = {
    "−|–": "-",
    "[\u00a0\u202f\u2009]": " ",
    "’": "'",
    r'^="(.*)"$': r"\1",  # How exports keep a spreadsheet from reformatting a cell.
    "^'": "",
    rf" ?(US|R)?{CURRENCY} ?": "",
    r"^\((.*)\)$": r"-\1",
    r"^([\d., ']+)-$": r"-\1",
    r"^([-+]) ": r"\1",
}
UNIT = r"^[A-Z]{3} | ?[A-Za-z°µ][A-Za-z°²³/]{0,5}$"


def _pattern(decimal: str) -> str:
    group = "[, ']" if decimal == "." else "[. ']"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{2,3}})*{group}\d{{3}})"
    return rf"[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?( ?%)?|[-+]?(?i:inf)"


def plain_numbers(column: pd.Series, decimal: str | None) -> pd.Series | None:
    """Read the usual column quickly: plain numbers, none in doubt. For any other, return None."""
    if not isinstance(column.dtype, pd.StringDtype):
        return None
    texts = column.mask(column == "")
    cells = texts.dropna()
    if cells.empty or not cells.str.fullmatch(PLAIN).all():
        return None
    dotted = cells[cells.str.contains(".", regex=False)]
    if len(dotted) and (decimal == "," or dotted.str.fullmatch(r"[-+]?[1-9]\d{0,2}\.\d{3}").all()):
        return None
    return texts.astype("float64[pyarrow]").astype(float)


class Numbers:
    """A column of text, and the cells in it that are numbers under each decimal mark."""

    def __init__(self, texts: pd.Series) -> None:
        if not texts.dropna().str.fullmatch(PLAIN).all():
            for written, meant in SIGNS.items():
                texts = texts.str.replace(written, meant, regex=True)
            # A unit says nothing if it is the same throughout. Otherwise it matters.
            quantities = texts[texts.str.contains(r"\d") & texts.str.contains(UNIT)]
            units = quantities.str.replace(r"[-+\d.,' ]", "", regex=True)
            if units.nunique() == 1 and 2 * len(units) > texts.count():
                texts = texts.str.replace(UNIT, "", regex=True)
        self.texts = texts
        self.fits = {mark: texts.str.fullmatch(_pattern(mark)) for mark in ".,"}

    @property
    def readable(self) -> pd.Series:
        """The cells that are numbers under either mark."""
        return self.fits["."] | self.fits[","]

    @property
    def marks(self) -> set[str]:
        """The decimal marks that some cell needs."""
        return {mark for mark in ".," if (self.readable & ~self.fits[_other(mark)]).any()}

    @property
    def doubtful(self) -> pd.Series:
        """The cells, such as 1.234, whose value depends on the mark."""
        return self.texts[self.fits["."] & self.fits[","] & self.texts.str.contains("[.,]")]

    def choose_mark(self, name: str, usual: str | None, separator: str | None) -> str:
        """Return the mark that the column's cells call for, or else the file's usual one."""
        marks, doubtful = self.marks, self.doubtful
        if len(marks) == 2:
            examples = [self.texts[self.readable & ~self.fits[m]].iloc[0] for m in ",."]
            raise ValueError(
                f"Column {name!r} mixes decimal marks, as in {listing(examples)}. Mend it, or "
                "pass --decimal to count the other kind as missing."
            )
        if marks or doubtful.empty:
            return marks.pop() if marks else "."
        has_commas = doubtful.str.contains(",").any()
        if separator is None and not has_commas:
            return "."  # A workbook's own numbers arrive with a point.
        if usual:
            return usual
        doubt = f"In column {name!r}, row {doubtful.index[0]:,}, {doubtful.iloc[0]!r}"
        if separator != ",":
            raise ValueError(
                f"{doubt} could have decimals or thousands. Give the decimal mark with --decimal."
            )
        if has_commas:
            advise(f"{doubt} is read as thousands. If it has decimals, pass --decimal ,")
        return "."

    def values(self, mark: str) -> pd.Series:
        """Return the numbers, with NaN for the cells that are none under this mark."""
        texts = self.texts.where(self.fits[mark])
        digits = texts.str.replace(f"[{_other(mark)} '%]", "", regex=True).str.replace(",", ".")
        numbers = digits.astype("float64[pyarrow]").astype(float)
        return numbers.mask(texts.str.endswith("%"), numbers / 100)


def _other(mark: str) -> str:
    return "," if mark == "." else "."
