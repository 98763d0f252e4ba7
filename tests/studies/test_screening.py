"""The rivals of the screening study, and the simulated papers. No test needs the real ones."""

import numpy as np
import pytest

from pu_lib.datasets import DataUnavailableError, make_screening
from pu_lib.studies import screening_study
from pu_lib.studies.screening import ASReviewModel, buscarpy_rows, target_method_rows


def test_without_the_papers_the_study_stops_before_its_first_trial(tmp_path, monkeypatch):
    monkeypatch.setenv("PU_LIB_DATA", str(tmp_path))
    with pytest.raises(DataUnavailableError, match="set PU_LIB_DATA"):
        screening_study()
    assert len(screening_study(draws=2, datasets=["simulated"]).trials) == 2


def test_the_target_method_keeps_its_promise_and_little_more():
    rng, y = np.random.default_rng(0), np.arange(20_000) < 2_000
    recalls = [
        y[target_method_rows(np.arange(20_000), y, 0.8, rng)].sum() / 2_000 for _ in range(400)
    ]
    # Its 14 targets all lie in the first 80% with a probability of 0.044.
    assert 0.015 < np.mean(np.less(recalls, 0.8)) < 0.075


def test_buscarpy_stops_after_a_dry_run_and_not_while_rows_yield():
    order = np.arange(1000)
    assert 100 < len(buscarpy_rows(order, order < 100, 0.8)) < 300
    assert len(buscarpy_rows(order, order % 10 == 0, 0.8)) > 800


def test_asreviews_model_finds_simulated_papers_and_offers_none_twice():
    papers, y = make_screening(400, random_state=2)
    model, rows = ASReviewModel(papers, 0), np.flatnonzero(y)[:5]
    for _ in range(3):
        rows = np.r_[rows, model.next_rows(rows, y[rows], 20)]
    assert len(set(rows)) == 65 and y[rows[5:]].mean() > 3 * y.mean()
