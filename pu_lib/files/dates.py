"""Dates and times of day as people write them."""

from __future__ import annotations

import warnings

import pandas as pd

MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*\.?"
DAY = r"\d\d?(st|nd|rd|th|\.)?"
TIME = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?(?i:am|pm))?"
YEAR_LAST = r"\d\d?[-/.] ?\d\d?[-/.] ?\d\d(\d\d)?"
FORMS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d{4}-(0[1-9]|1[0-2])",
    YEAR_LAST,
    rf"({DAY}[- /]?)?{MONTH}[- /,]*\d\d(\d\d)?",
    rf"{MONTH} {DAY},? \d{{4}}",
)
WEEKDAY = r"([A-Za-z]+day,? |[A-Z][a-z]{2}, )"
DATE = rf"{WEEKDAY}?({'|'.join(FORMS)})((T|,? ){TIME} ?(Z|UTC|GMT|[-+][\d:]+)?)?"


def day_orders(texts: pd.Series) -> set[str]:
    """Return the orders, of "dmy" and "mdy", that some cell needs."""
    big = r"(1[3-9]|[23]\d)"
    needs = {"dmy": rf"{big}[-/.] ?(0?\d|1[0-2])[-/.]", "mdy": rf"(0?\d|1[0-2])[-/.] ?{big}[-/.]"}
    return {order for order, pattern in needs.items() if texts.str.match(pattern).any()}


def choose_order(name: str, texts: pd.Series, given: str | None, usual: str | None) -> str:
    """Return the order that the column's cells call for, or else the given or the usual one."""
    orders = day_orders(texts)
    if len(orders) == 1:
        return orders.pop()
    if given:
        return given
    doubtful = texts[texts.str.match(YEAR_LAST)]
    if orders or (usual is None and len(doubtful)):
        raise ValueError(
            f"In column {name!r}, row {doubtful.index[0]:,}, it is unclear whether "
            f"{doubtful.iloc[0]!r} starts with the day or the month. Pass --date-order dmy or mdy."
        )
    return usual or "dmy"


def parse_dates(texts: pd.Series, order: str) -> pd.Series:
    """Return the dates in UTC, with NaT for the cells that are none."""
    texts = texts.where(texts.str.fullmatch(DATE))
    year_last = texts.str.match(YEAR_LAST)
    # Apart, or pandas would take the day first in 2024-03-01 too.
    parts = _parse(texts[year_last], order == "dmy"), _parse(texts[~year_last], False)
    return pd.concat(parts).reindex(texts.index)


def parse_times(texts: pd.Series) -> pd.Series:
    """Return times of day as the time since midnight, with NaT for the cells that are none."""
    moments = _parse("2000-01-01 " + texts.where(texts.str.fullmatch(TIME)), False)
    return moments - moments.dt.normalize()


def _parse(texts: pd.Series, day_first: bool) -> pd.Series:
    codes, distinct = pd.factorize(texts, use_na_sentinel=False)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        # One format, that of the first cell, is fast. The cells that differ are read singly.
        dates = pd.Series(pd.to_datetime(distinct, dayfirst=day_first, errors="coerce", utc=True))
        dates = dates.dt.as_unit("us")
        rest = dates.isna().to_numpy()
        dates[rest] = pd.to_datetime(
            distinct[rest], format="mixed", dayfirst=day_first, errors="coerce", utc=True
        ).as_unit("us")
    return dates.iloc[codes].set_axis(texts.index)
