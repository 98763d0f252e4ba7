"""Inputs that users bring, end to end: through the function, the classifier and the command."""

import csv
import json
import pickle
import tracemalloc
import warnings
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pu_lib import PUClassifier, PUWarning, estimate_performance, estimate_prior
from pu_lib.classify import make_pu_scorer
from pu_lib.cli import main
from pu_lib.exceptions import IdColumnWarning
from pu_lib.inputs import TableEncoder
from pu_lib.prior import ElkanNoto, LocalPrior


def draw(n_labeled=200, n_unlabeled=800, prior=0.3, shift=3.0, seed=0):
    """Two Gaussian classes, the labeled rows first."""
    s = np.arange(n_labeled + n_unlabeled) < n_labeled
    y = np.arange(len(s)) < n_labeled + prior * n_unlabeled
    X = np.random.default_rng(seed).normal(size=(len(s), 3)) + shift * np.outer(y, [1, 1, 0])
    return pd.DataFrame(X.round(4), columns=["a", "b", "c"]), s.astype(int), y


X, S, Y = draw()


def run(*arguments):
    """Return the command's report, or raise its one line of error."""
    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as err:
        code = main(["estimate", "table.csv", "--label", "mark", "--json", *arguments])
    if code:
        assert (out.getvalue(), err.getvalue().count("\n")) == ("", 1)
        raise ValueError(err.getvalue())
    return json.loads(out.getvalue())


# Each of the three ways in returns the prior, and a call for each row. The command's warnings are
# given as the others' are.
def function(X, s):
    result = estimate_prior(X, s, random_state=0)
    return result.prior, np.asarray(result.posterior) > result.threshold


def classifier(X, s):
    model = PUClassifier(random_state=0).fit(X, s)
    return model.prior_, model.predict(X) == model.positive_class_


def command(X, s):
    X.assign(mark=np.ravel(s)).to_csv("table.csv", index=False)
    report = run("--output", "ranked.csv")
    for message in report["warnings"]:
        warnings.warn(message, PUWarning, stacklevel=1)
    ranked, calls = pd.read_csv("ranked.csv"), np.ones(len(X), dtype=bool)
    calls[ranked["source_row"] - 2] = ranked["posterior"] > 0.5
    return report["prior"], calls


every_way = pytest.mark.parametrize("way", [function, classifier, command])


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def clean():
    return estimate_prior(X, S, random_state=0)


def assert_right(outcome, y=Y, prior=0.3):
    assert outcome[0] == pytest.approx(prior, abs=0.07)
    assert np.mean(outcome[1] == y) > 0.93


@contextmanager
def memory_below(megabytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 1e6
    finally:
        tracemalloc.stop()


@every_way
def test_mixed_types_with_gaps(way):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(
        {
            "text": pd.cut(X["a"], [-9, 1, 2, 9], labels=["low", "mid", "high"]).astype("str"),
            "category": pd.Categorical(rng.choice(["x", "y", "z"], len(X))),
            "flag": (X["b"] > 1.5).astype("boolean"),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta((30 * X["b"]).round(), "D"),
            "number": X["a"],
        }
    )
    assert_right(way(table.mask(rng.random(table.shape) < 0.05), S))


def test_the_posterior_keeps_the_index(clean):
    table = X.set_axis([f"case {i}" for i in X.index])
    posterior = estimate_prior(table, S, random_state=0).posterior
    pd.testing.assert_series_equal(posterior, clean.posterior.set_axis(table.index))


@every_way
def test_ids_and_free_text_are_left_out(way, clean):
    table = X.assign(row=X.index, note=[f"seen on visit {i}" for i in X.index])
    with pytest.warns(PUWarning, match="Left out.*'row', 'note'"):
        assert way(table, S)[0] == pytest.approx(clean.prior)


def test_memory_stays_flat_with_free_text():
    table = pd.DataFrame({"a": np.zeros(50_000), "note": [f"n{i}" for i in range(50_000)]})
    with memory_below(30), pytest.warns(IdColumnWarning):
        assert TableEncoder().fit_transform(table).shape == (50_000, 1)


@every_way
@pytest.mark.parametrize(
    "column",
    [pd.Series(pd.date_range("2024-01-01", periods=S.sum())), X.index * 10],
    ids=["date of confirmation", "row number with gaps"],
)
def test_a_column_that_gives_the_label_away_is_left_out(way, column):
    with pytest.warns(PUWarning, match="Left out.*'leak'"):
        assert_right(way(X.assign(leak=column), S))


@every_way
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.DataConversionWarning")
@pytest.mark.parametrize(
    "s",
    [2 * S - 1, S == 1, pd.Series(S, X.index + 5), S[:, None], np.where(S, "yes", None)],
    ids=["1 and -1", "booleans", "another index", "column vector", "yes and empty"],
)
def test_every_coding_of_the_labels_gives_the_same(way, s, clean):
    prior, calls = way(X, s)
    assert prior == pytest.approx(clean.prior)
    assert np.mean(calls == Y) > 0.93


@pytest.mark.parametrize(
    ("s", "pos_label", "codes"),
    [
        (2 * S - 1, None, (1, -1)),
        (np.where(S, "yes", None), None, (1, 0)),
        (np.where(S, "case", "open"), "case", ("case", "open")),
    ],
)
@pytest.mark.filterwarnings("ignore::pu_lib.exceptions.PositiveSortsFirstWarning")
def test_predictions_are_in_the_coding_of_the_labels(s, pos_label, codes):
    predicted = PUClassifier(prior=0.3, pos_label=pos_label).fit(X, s).predict(X)
    assert np.mean(predicted == np.where(Y, *codes)) > 0.93


@every_way
@pytest.mark.parametrize(
    ("table", "s", "cause"),
    [
        (X, np.where(X.index % 9, S, -1), "-1, 0, 1"),
        (X, 0 * S, "no labeled rows"),
        (X, 0 * S + 1, "no unlabeled rows"),
        (X.assign(b=X["b"].mask(X.index == 7, np.inf)), S, "'b' holds an infinite"),
        (X, X.index < 3, "five|at least 5"),
    ],
)
def test_unusable_input_is_refused_with_its_cause(way, table, s, cause):
    with pytest.raises(ValueError, match=cause):
        way(table, s)


@pytest.mark.parametrize("way", [function, classifier])
def test_lengths_that_differ_are_refused(way):
    with pytest.raises(ValueError, match=r"1,000 rows.*999 labels"):
        way(X, S[1:])


@every_way
def test_the_order_of_the_rows_hardly_matters(way, clean):
    order = np.random.default_rng(0).permutation(len(X))
    outcome = way(X.iloc[order], S[order])
    assert outcome[0] == pytest.approx(clean.prior, abs=0.04)
    assert_right(outcome, Y[order])


@every_way
@pytest.mark.parametrize(
    "table", [X.assign(c=X["c"] * 1e6), X.assign(d=7)], ids=["1e6", "constant"]
)
def test_units_and_constant_columns_hardly_matter(way, table, clean):
    outcome = way(table, S)
    assert outcome[0] == pytest.approx(clean.prior, abs=0.04)
    assert_right(outcome)


@every_way
def test_duplicates_do_not_leak(way):
    # If copies were scored by a model that had seen them, every label would be recalled, and the
    # prior would be 0.
    rows = np.tile(X.index, 3)
    assert_right(way(X.iloc[rows], S[rows]), Y[rows])


@every_way
def test_only_two_distinct_rows(way):
    assert_right(way(pd.DataFrame({"a": Y * 1.0}), S))


def test_a_large_sparse_matrix_stays_sparse():
    _, s, y = draw(4_000, 16_000)
    rng = np.random.default_rng(0)
    words = np.c_[rng.integers(100_000, size=(len(s), 5)), rng.integers(5, size=len(s)) + 5 * y]
    rows = np.repeat(np.arange(len(s)), words.shape[1])
    matrix = sparse.csr_array((np.ones(words.size), (rows, words.ravel())), shape=(20_000, 100_000))
    with memory_below(1_000):  # Dense, it would take 16,000.
        prior, calls = function(matrix, s)
        predicted = PUClassifier(prior=prior).fit(matrix, s).predict(matrix)
    assert prior == pytest.approx(0.3, abs=0.07)
    assert min(np.mean(calls == y), np.mean(predicted == y)) > 0.85


def test_25_labeled_rows_among_100_000(clean):
    table, s, _ = draw(25, 100_000)
    with pytest.warns(PUWarning, match="25 rows are labeled"):
        result = estimate_prior(table, s, random_state=0)
    assert result.interval[0] < 0.3 < result.interval[1]
    assert np.ptp(result.interval) > np.ptp(clean.interval)


@every_way
@pytest.mark.filterwarnings("ignore::pu_lib.exceptions.InconclusivePriorWarning")
def test_features_that_say_nothing_make_no_row_positive(way):
    table, s, _ = draw(shift=0)
    with pytest.warns(PUWarning, match="do not rely on this estimate"):
        assert not way(table, s)[1][s == 0].any()


@every_way
@pytest.mark.parametrize("prior", [0, 1])
def test_a_prior_of_0_or_1(way, prior):
    with pytest.warns(PUWarning):  # Either end looks like a fault of the table.
        found, calls = way(*draw(prior=prior)[:2])
    if way is classifier:  # Either way it sees no positives that stand out, and predicts none.
        assert found < 0.1 and np.mean(calls[draw(prior=prior)[1] == 0]) < 0.05
    else:
        assert found == pytest.approx(prior, abs=0.1)


@pytest.mark.parametrize("prior", [0, 1, -0.2, 40])
def test_a_known_prior_must_be_a_share(prior):
    with pytest.raises(ValueError, match="share of positives among the unlabeled rows"):
        PUClassifier(prior=prior).fit(X, S)


def test_probabilities_follow_the_classes():
    model = LocalPrior(pos_label="case", random_state=0).fit(X, np.where(S, "case", "open"))
    new = draw(seed=1)[0]
    with pytest.warns(PUWarning, match="far outside"):
        probabilities = model.predict_proba(pd.concat([new, new * 1e6]))
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    likeliest = model.classes_[probabilities[: len(X)].argmax(axis=1)]
    assert np.mean(likeliest == np.where(Y, "case", "open")) > 0.93


def test_calling_every_row_positive_is_exposed(clean):
    table, s, _ = draw(prior=0.95, shift=1)
    with pytest.warns(PUWarning, match="every"):
        model = PUClassifier(loss="hinge", prior=0.95).fit(table, s)
    assert model.predict(table).all()
    figures = estimate_performance(clean, np.ones(len(X)))
    assert figures["precision"] == pytest.approx(0.3, abs=0.07)
    assert figures["roc_auc"] == pytest.approx(0.5)


@pytest.mark.parametrize("estimator", [LocalPrior, ElkanNoto])
@pytest.mark.parametrize(
    "scorer",
    [
        make_pipeline(StandardScaler(), LogisticRegression()),
        HistGradientBoostingClassifier(max_iter=30, max_depth=2),
    ],
    ids=["pipeline", "boosting"],
)
def test_a_users_scoring_model_is_cloned(estimator, scorer):
    before = pickle.dumps(scorer)
    assert estimator(scorer, random_state=0).fit(X, S).prior_ == pytest.approx(0.3, abs=0.15)
    assert pickle.dumps(scorer) == before


# The penalty that loses predicts one class. The rows are sorted, so one fold hides no positive.
@pytest.mark.filterwarnings(
    "ignore::pu_lib.exceptions.OneClassWarning", "ignore::pu_lib.exceptions.LabelLeakageWarning"
)
def test_a_raw_table_goes_through_search_cloning_and_pickling():
    table = X.assign(c=np.where(X["c"] > 0, "up", None))
    grid = {"puclassifier__alpha": [1e-3, 1e3]}
    pipeline = clone(make_pipeline(PUClassifier(prior=0.3)))
    search = GridSearchCV(pipeline, grid, scoring=make_pu_scorer(prior=0.3), cv=2).fit(table, S)
    assert search.best_params_ == {"puclassifier__alpha": 1e-3}
    assert np.mean(pickle.loads(pickle.dumps(search)).predict(table) == Y) > 0.93


def test_200_000_rows_build_nothing_square():
    table, s, y = draw(10_000, 190_000)
    with memory_below(500):  # One byte for each pair of rows would take 40,000.
        assert_right(classifier(table, s), y)


@pytest.mark.parametrize(
    ("above", "layout"),
    [
        ("", {"sep": ";", "decimal": ",", "encoding": "cp1252", "lineterminator": "\r\n"}),
        ("Cases, 2024\n\n", {"encoding": "utf-8-sig", "lineterminator": "\n\n"}),
    ],
    ids=["german", "bom, title and empty rows"],
)
def test_a_csv_as_a_spreadsheet_saves_it(above, layout, clean):
    text = X.rename(columns={"a": "größe"}).assign(mark=S).to_csv(index=False, **layout)
    Path("table.csv").write_bytes((above + text).encode(layout["encoding"]))
    assert run()["prior"] == pytest.approx(clean.prior)


def test_formula_text_stays_text():
    command(X.assign(note=np.resize(["=1+1", "+A1", "-A1", "@A1"], len(X))), S)
    rows = list(csv.DictReader(Path("ranked.csv").read_text().splitlines()))
    assert {row["note"] for row in rows} == {"'=1+1", "'+A1", "'-A1", "'@A1"}
    assert min(float(row["a"]) for row in rows) < 0


def test_the_output_never_replaces_the_input():
    X.assign(mark=S).to_csv("table.csv", index=False)
    before = Path("table.csv").read_bytes()
    with pytest.raises(ValueError, match="is the input file"):
        run("--output", str(Path("table.csv").resolve()))
    assert Path("table.csv").read_bytes() == before
