"""Checked figures and verdicts, as the book's chapters print them."""

from __future__ import annotations

__all__ = ["about", "verdict"]


def about(value: float, *, recorded: float, within: float, spec: str = ".3f") -> str:
    """Check a figure that varies between processors, and format it as approximate.

    Network training and k-means amplify rounding. The book's tests therefore mask whatever
    follows "≈", and rely on this check in its place.

    Parameters
    ----------
    value : float
        The figure just computed.
    recorded : float
        The figure on record.
    within : float
        The largest absolute difference allowed.
    spec : str, default=".3f"
        A format specification.

    Returns
    -------
    str
        The value, such as ``"≈0.312"``.

    Raises
    ------
    AssertionError
        If the value is not within the tolerance.
    """
    if not abs(value - recorded) <= within:
        raise AssertionError(f"Got {value:.6g}, but {recorded:.6g} ± {within:.3g} is on record.")
    return f"≈{value:{spec}}"


def verdict(holds: bool, *, caveat: bool = False) -> str:
    """Word the outcome of checking one of the papers' claims.

    Parameters
    ----------
    holds : bool
        Whether the computation agrees with the claim.
    caveat : bool, default=False
        Whether the computation also showed that the claim needs a further condition.

    Returns
    -------
    str
        The verdict.
    """
    if not holds:
        return "does not hold"
    return "holds with a caveat" if caveat else "holds"
