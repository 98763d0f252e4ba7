"""Keep verdicts from judging scores that have learned from them."""

from __future__ import annotations

import numpy as np

from pu_lib.audit.design import posterior_of
from pu_lib.audit.result import AuditedResult, record_of
from pu_lib.exceptions import VerdictLeakageError

FEW_COPIES = 5


def refuse_learned_scores(result: AuditedResult, scores: np.ndarray) -> None:
    """Refuse the result's posteriors, the scores of a model fitted to it, and any cut of those.

    A model that the user fitted to the verdicts cannot be told from a good one.
    """
    record = record_of(result)
    rows, unchecked = record.open, np.isnan(record.known)
    if not unchecked.any():
        return
    is_first = _follows(scores[rows], posterior_of(result.unaudited)[rows])
    # An earlier round's posteriors repeat its verdicts, and are 0 or 1 nowhere else.
    copies = scores[rows & (scores == record.known)]
    has_copies = len(copies) >= FEW_COPIES and np.ptp(copies) > 0
    if (has_copies and not np.isin(scores[unchecked], [0, 1]).any()) or (
        not is_first and _follows(scores[rows], posterior_of(result)[rows])
    ):
        raise VerdictLeakageError(
            "These scores have learned from the verdicts, which would therefore overrate them.",
            remedy="Pass scores from before the checks, such as result.before_audit.posterior, or "
            "judge these by a new audit.",
        )


def _follows(scores: np.ndarray, source: np.ndarray) -> bool:
    """Tell whether the scores never fall where the source rises."""
    if not np.ptp(source):
        return not np.ptp(scores)
    return bool((np.diff(scores[np.lexsort((scores, source))]) >= 0).all())
