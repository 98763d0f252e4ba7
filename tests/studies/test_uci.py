import numpy as np
import pandas as pd
import pytest

from pu_lib.datasets import DATASET_NAMES, load_dataset
from pu_lib.prior import AlphaMax, CorrectedPrior, ElkanNoto
from pu_lib.studies import (
    average_ranks,
    biased_sample,
    load_results,
    mean_errors,
    run_study,
    uci_study,
)
from pu_lib.studies.uci import REVISION


@pytest.mark.filterwarnings("ignore::pu_lib.exceptions.NoSignalWarning")
def test_shared_scores_give_what_the_estimators_give(tmp_path):
    results = run_study(uci_study(draws=1, first_seed=3, datasets=["housing"]), tmp_path)
    assert results["sampling"].value_counts().to_dict() == {"biased": 6, "unbiased": 4}
    estimates = results.set_index(["sampling", "base", "variant"])["estimate"]
    sample = biased_sample(load_dataset("housing"), random_state=3)
    for name, base in {"alphamax": AlphaMax, "elkan-noto": ElkanNoto}.items():
        for variant, model, options in [
            ("corrected*", CorrectedPrior(base(), random_state=3), {"cells": sample.cells}),
            ("corrected", CorrectedPrior(base(), random_state=3), {}),
            ("uncorrected", base(random_state=3), {}),
        ]:
            prior = model.fit(sample.X, sample.s, **options).prior_
            assert estimates["biased", name, variant] == pytest.approx(prior, abs=1e-4)


def test_the_stored_study_is_whole_and_current():
    results = load_results("uci")
    settings = {"revision": REVISION, "draws": 50, "first_seed": 0, "datasets": [*DATASET_NAMES]}
    assert results.attrs["settings"] == settings
    assert not results.duplicated(["dataset", "sampling", "seed", "variant", "base"]).any()
    assert len(results) == 12 * 50 * (6 + 4)
    assert results["estimate"].between(0, 1).all()


def test_summaries_of_a_table_worked_by_hand():
    results = pd.DataFrame(
        {
            "dataset": np.repeat(["a", "b"], 4),
            "seed": [0, 0, 1, 1] * 2,
            "variant": ["corrected", "uncorrected"] * 4,
            "estimate": [0.6, 0.4, 0.2, 0.1, 0.5, 0.2, 0.7, 0.6],
        }
    ).assign(sampling="biased", base="alphamax", prior=0.5)
    margin = 1.96 * np.hypot(0.1, 0.1) / 2
    assert mean_errors(results).loc["biased", "alphamax", "corrected"].tolist() == pytest.approx(
        [0.15, 0.15 - margin, 0.15 + margin, np.nan], abs=1e-4, nan_ok=True
    )
    assert average_ranks(results).to_numpy().tolist() == [[1.25, 1.75], [1.5, 1.5]]
