"""A verdict stays with its row, or the call is refused."""

import io

import numpy as np
import pandas as pd
import pytest

from pu_lib import Review, plan_audit
from pu_lib.audit import conclude_table
from pu_lib.inputs import checks

NAMES = {
    "from 0": pd.RangeIndex(500),
    "from 1": pd.RangeIndex(1, 501),
    "shuffled": np.random.default_rng(0).permutation(500),
    "padded": [f"{k:05d}" for k in range(500)],
    "text": ["NA", *(f'case "{k}", closed' for k in range(499))],
    "days": pd.date_range("2024-01-01", periods=500),
    "pairs": pd.MultiIndex.from_product([range(250), ["left", "right"]]),
}


def named(index):
    rng = np.random.default_rng(0)
    y = rng.random(500) < 0.2
    return pd.Series(rng.normal(3 * y), index), pd.Series(y, index)


@pytest.mark.parametrize("index", NAMES.values(), ids=NAMES)
def test_a_saved_record_knows_its_rows_by_name(index):
    scores, y = named(index)
    review = Review.from_scores(scores, random_state=0)
    rows = review.next_rows(100, random_share=0.5)
    review.record(rows, y.iloc[rows].sort_index())
    saved = pd.read_csv(io.StringIO(review.to_table().sort_values("row").to_csv(index=False)))
    for same in (scores, scores.to_numpy()):
        assert Review.from_scores(same, table=saved).result.interval == review.result.interval
    with pytest.raises(ValueError, match="would land on other rows"):
        Review.from_scores(scores.sort_values(), table=saved)


def test_so_does_that_of_an_audit():
    scores, y = named(NAMES["text"])
    first, moved = (Review.from_scores(each).result for each in (scores, scores[::-1]))
    audit = plan_audit(first, random_state=0)
    for table in (audit.to_table(), audit.conclude(y.iloc[audit.rows]).to_table()):
        assert table["row_name"].tolist() == scores.index[audit.rows].tolist()
        with pytest.raises(ValueError, match="would land on other rows"):
            conclude_table(moved, table)


@pytest.mark.parametrize("kind", ["from 1", "shuffled"])
@pytest.mark.parametrize(
    "slip",
    [
        lambda y, rows: (y.index[rows], y.iloc[rows]),
        lambda y, rows: (list(y.index[rows]), y.iloc[rows].to_numpy()),
        lambda y, rows: (y.index[rows[0]], y.iloc[rows[0]]),
        lambda y, rows: (rows, y[rows]),
    ],
)
def test_names_are_not_taken_for_positions(kind, slip):
    scores, y = named(NAMES[kind])
    review = Review.from_scores(scores, random_state=0)
    rows = review.next_rows(20)
    with pytest.raises(ValueError, match="names of"):
        review.record(*slip(y, rows))
    assert not review.n_checked
    review.record(rows, y.iloc[rows])
    assert review.n_found == y.iloc[rows].sum()


def test_the_verdicts_of_another_round_are_refused():
    scores, y = named(NAMES["text"])
    review = Review.from_scores(scores, random_state=0)
    with pytest.raises(ValueError, match="names of other rows"):
        review.record(review.next_rows(), y.iloc[review.next_rows()])


def test_scores_keep_to_the_limit_of_rows(monkeypatch):
    monkeypatch.setattr(checks, "MAX_ROWS", 499)
    with pytest.raises(ValueError, match="499"):
        Review.from_scores(np.arange(500))
