"""The result that a review starts from: an estimate, or with too few labels for one, a ranking."""

from __future__ import annotations

from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from pu_lib.aliases import Matrix, PerRow, Table
from pu_lib.audit.given import GUESSED_SLOPE
from pu_lib.exceptions import collect_warnings
from pu_lib.inputs.labels import labels_and_classes
from pu_lib.inputs.rows import read_row_facts
from pu_lib.prior import LocalPrior, PriorResult, estimate_prior
from pu_lib.prior.base import MIN_LABELED
from pu_lib.prior.local.posterior import fit_posterior

GUESSED_PRIOR = 0.05  # The mean of the first posteriors, until verdicts set their level.


class Ranking(LocalPrior):
    """The default estimator's scores alone, for which one labeled row is enough."""

    def _checked_inputs(self, X: Table, y: ArrayLike, negatives: Any) -> tuple[Any, np.ndarray]:
        return self._fit_inputs(X, y, negatives=negatives)

    def _fit(self, Z: Matrix, labeled: np.ndarray, table: Any = None, **by_row: Any) -> None:
        self.rows_, self.threshold_ = read_row_facts(table, labeled, **by_row), 0.5
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        log_odds = self._fit_scores(table, Z, self.rows_, seed).log_odds
        # So few labels cannot show how good the scores are, and flat ones would not seem worth
        # following.
        self._slope = GUESSED_SLOPE / (log_odds.std() or 1)
        log_odds = self._slope * log_odds
        self._curve = fit_posterior(log_odds, self.rows_, self.prior or GUESSED_PRIOR)
        is_negative = False if self.rows_.negatives is None else self.rows_.negatives
        self.posterior_ = np.select([labeled, is_negative], [1.0, 0.0], self._curve(log_odds))

    def _posterior(self, log_odds: np.ndarray, points: np.ndarray, Z: Matrix) -> np.ndarray:
        return self._curve(self._slope * log_odds)


def first_result(X: Table, s: ArrayLike, **options: Any) -> PriorResult:
    """Return ``estimate_prior(X, s, **options)``, or a result with no prior if labels are few."""
    with collect_warnings():  # The fit gives them.
        n_labeled = labels_and_classes(s, options.get("pos_label"))[0].sum()
    if n_labeled >= MIN_LABELED or options.get("method") not in (None, "local"):
        return estimate_prior(X, s, **options)
    options.pop("method", None)
    by_row = {name: options.pop(name, None) for name in ("groups", "sample_weight", "negatives")}
    model = Ranking(**options).fit(X, s, **by_row)
    rows, posterior = model.rows_, cast(PerRow, model.posterior_)
    if isinstance(X, pd.DataFrame):
        posterior = pd.Series(posterior, X.index, name="posterior")
    return PriorResult(
        prior=np.nan,
        method="ranking",
        labeled=rows.labeled,
        estimator=model,
        conclusive=False,
        findings=tuple(model.findings_),
        warnings=model.warnings_,
        interval=(0.0, float(rows.open_weight @ ~rows.labeled / (rows.weight @ ~rows.labeled))),
        posterior=posterior,
        **{name: getattr(rows, name) for name in by_row},
    )
