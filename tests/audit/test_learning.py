"""What a review learns from: text, the user's classifier, and as little as one label."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from pu_lib import Review
from pu_lib.cli import main
from pu_lib.datasets import make_screening

pytestmark = pytest.mark.filterwarnings("ignore::pu_lib.PUWarning")


def first_of(y, n_labeled):
    return y & (y.cumsum() <= n_labeled)


def run(review, y, n_rounds):
    for _ in range(n_rounds):
        rows = review.next_rows(30, random_share=0)
        review.record(rows, y[rows])
    return review


def test_from_one_paper_it_finds_the_rest_and_ranks_new_ones():
    papers, y = make_screening(900, random_state=1)
    s = first_of(y[:600], 1)
    review = Review(papers[:600], s, random_state=0)
    assert np.isnan(review.result.prior) and not review.result.conclusive
    assert review.checks_needed(0.9).ranked >= 30  # Its first round goes by rank.
    assert run(review, y, 4).n_found > 0.7 * y[:600].sum()  # Luck finds a fifth.
    assert roc_auc_score(y[600:], review.result.estimator.predict_proba(papers[600:])[:, 1]) > 0.9


def test_useless_text_does_not_spoil_what_the_numbers_find():
    rng, papers = np.random.default_rng(0), make_screening(500, random_state=1)[0]
    y = rng.random(500) < 0.15
    X, s = papers[["title"]].assign(x=rng.normal(3 * y)), first_of(y, 15)
    best = y[~s][np.argsort(-X.x[~s])[:60]].sum()
    assert run(Review(X, s, random_state=0), y, 2).n_found >= 0.9 * best


@pytest.mark.parametrize("n_labeled", [1, 4])
def test_a_few_labels_keep_the_known_negatives_and_the_index(n_labeled):
    rng = np.random.default_rng(0)
    y = rng.random(300) < 0.2
    X = pd.DataFrame(rng.normal(3 * y[:, None], size=(300, 2)), index=np.arange(300)[::-1])
    negatives = first_of(~y, 20)
    review = Review(
        X, first_of(y, n_labeled), negatives=negatives, groups=np.arange(300), random_state=0
    )
    assert review.result.posterior.index.equals(X.index)
    assert not review.result.posterior[negatives].any()
    assert run(review, y, 2).n_found > 40


def test_the_users_classifier_learns_a_pattern_that_only_verdicts_show():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 2))
    y = np.sin(60 * X[:, 0]) > 0.5  # Too fine for trees, but plain to this classifier.
    s = first_of(y, 3) | first_of(~y, 3)  # Labels that tell nothing.
    wave = FunctionTransformer(lambda X: np.sin(60 * X[:, :1]))
    review = Review(X, s, classifier=make_pipeline(wave, LogisticRegression()), random_state=0)
    rows = review.next_rows(100, random_share=1)
    review.record(rows, y[rows])
    rest, new = ~s & ~np.isin(np.arange(900), rows), rng.normal(size=(300, 2))
    assert roc_auc_score(y[rest], review.result.posterior[rest]) > 0.95
    probability = review.result.estimator.predict_proba(new)[:, 1]
    assert roc_auc_score(np.sin(60 * new[:, 0]) > 0.5, probability) > 0.95


def test_the_command_reviews_from_one_label_but_does_not_estimate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    papers, y = make_screening(300, random_state=1)
    papers.assign(known=first_of(y, 1) * 1).to_csv("papers.csv", index=False)
    table = ["papers.csv", "--label", "known"]
    assert main(["estimate", *table]) != 0
    assert main(["review", *table, "--draw", "sheet.csv"]) == 0
    sheet = pd.read_csv("sheet.csv", dtype=str)
    found = sheet["title"].isin(papers["title"][y])
    sheet.assign(verdict=np.where(found, "yes", "no")).to_csv("sheet.csv", index=False)
    capsys.readouterr()
    assert main(["review", *table, "--verdicts", "sheet.csv", "--json", "--output", "o.csv"]) == 0
    assert json.loads(capsys.readouterr().out)["review"]["n_found"] == found.sum() > 0
