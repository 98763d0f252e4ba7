"""The first step of the default estimator, which is all that very few labels allow."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from pu_lib.aliases import Matrix, Table
from pu_lib.inputs import PUInputMixin
from pu_lib.inputs.rows import RowFacts
from pu_lib.prior.local.settings import SETTINGS
from pu_lib.scoring.scorer import Features, Scores, Views, fit_scorer
from pu_lib.scoring.text import Corpus, Documents


class ScoringMixin(PUInputMixin):
    """Scores the rows out of fold, and keeps the ``views_`` of them that a review learns from."""

    classifier: BaseEstimator | None
    n_jobs: int | None
    _drops_leaking_columns = True

    def view(self, X: Table) -> tuple[np.ndarray, Views]:
        """Return new unlabeled rows' posteriors, and the rows as in ``views_``."""
        table = self._own_table(X)
        Z, texts = self.encoder_.transform(table), self.encoder_.joined_text(table)
        features = self._features(table, Z, self._corpus.read(texts) if self._corpus else None)
        log_odds, points = self._scorer.score(features)
        views = Views(points, features.documents, features.table)
        return self._posterior(log_odds, points, Z), views

    def _posterior(self, log_odds: np.ndarray, points: np.ndarray, Z: Matrix) -> np.ndarray:
        raise NotImplementedError

    def _fit_scores(self, X: Table, Z: Matrix, facts: RowFacts, seed: int) -> Scores:
        table = self._own_table(X)
        texts = self.encoder_.joined_text(table)
        self._corpus = None if texts is None else Corpus(texts, seed)
        features = self._features(table, Z, self._corpus.documents if self._corpus else None)
        options: dict[str, Any] = {"classifier": self.classifier, "n_jobs": self.n_jobs}
        self._scorer, scores = fit_scorer(features, facts, SETTINGS.scoring, seed=seed, **options)
        self.points_, self.groups_ = np.ascontiguousarray(scores.points), scores.groups
        self.views_ = Views(self.points_, features.documents, features.table)
        return scores

    def _features(self, table: Table, Z: Matrix, documents: Documents | None) -> Features:
        if self.classifier is None:
            return Features(Z, self.encoder_.category_codes(table, Z.shape[0]), None, documents)
        own = self._input_of(self.classifier, table, Z)
        return Features(Z, np.empty((Z.shape[0], 0), int), own, documents)
