import dataclasses
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse, special
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from pu_lib import CalibratedPUClassifier, PriorResult, PUWarning, estimate_prior, plan_audit
from pu_lib.classify import make_ranking_scorer, soft_labels
from pu_lib.exceptions import InconclusivePriorWarning

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def table(n_rows=1500, *, seed=0, shift=3.0):
    """Half of the positives are labeled, so the prior is a quarter."""
    rng = np.random.default_rng(seed)
    y = rng.random(n_rows) < 0.4
    X = rng.normal(size=(n_rows, 3)) + np.outer(y, [shift, 0, 0])
    return X, y & (rng.random(n_rows) < 0.5), y


def true_probability(X, shift=3.0):
    return special.expit(shift * (X[:, 0] - shift / 2) - np.log(3))


def exact_result(X, s):
    posterior = np.where(s, 1, true_probability(X))
    prior = posterior[~s].mean()
    return PriorResult(prior=prior, method="local", labeled=s, estimator=None, posterior=posterior)


def lightgbm():
    return pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=30, n_jobs=1, verbose=-1)


@pytest.mark.parametrize(
    "make_learner",
    [
        lambda: None,
        lightgbm,
        lambda: make_pipeline(StandardScaler(), MLPClassifier(8, learning_rate_init=0.03)),
        lambda: KNeighborsClassifier(25),  # It takes no weights.
        LinearSVC,  # It gives no probabilities.
        GaussianNB,
    ],
)
def test_any_learner_gives_the_true_probabilities(make_learner):
    (X, s, _), (new, labeled, _) = table(), table(seed=1)
    learner = make_learner()
    model = CalibratedPUClassifier(learner, random_state=0).fit(X, s, result=exact_result(X, s))
    probabilities = model.predict_proba(new[~labeled])
    assert np.abs(probabilities[:, 1] - true_probability(new[~labeled])).mean() < 0.025
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert not hasattr(learner, "classes_")


def test_with_no_help_the_probabilities_average_the_true_share():
    (X, s, _), (new, labeled, y) = table(), table(4000, seed=1)
    model = CalibratedPUClassifier(random_state=0).fit(X, s)
    new, y = new[~labeled], y[~labeled]
    assert model.predict_proba(new)[:, 1].mean() == pytest.approx(y.mean(), abs=0.05)
    assert np.mean(model.predict(new) != y) < np.mean((true_probability(new) > 0.5) != y) + 0.02
    assert (pickle.loads(pickle.dumps(model)).predict_proba(new) == model.predict_proba(new)).all()


def test_what_the_user_knows_reaches_the_estimate_and_the_probabilities():
    X, s, y = table()
    weight, learner = np.where(y, 1, 3), LogisticRegression()
    share = np.average(y[~s], weights=weight[~s])
    model = CalibratedPUClassifier(learner, fair_labels=True, random_state=0).fit(X, s, weight)
    assert model.result_.fair_labels
    assert model.prior_ == pytest.approx(share, abs=0.03)
    probability = model.predict_proba(X[~s])[:, 1]
    assert np.average(probability, weights=weight[~s]) == pytest.approx(model.prior_, abs=0.005)
    known = CalibratedPUClassifier(learner, prior=0.4, random_state=0).fit(X, s)
    assert known.predict_proba(X[~s])[:, 1].mean() == pytest.approx(0.4, abs=0.005)


class Remembering(GaussianNB):
    def fit(self, X, y, sample_weight=None):
        self.customers_ = set(X[:, -1])
        return super().fit(X, y, sample_weight)


def test_a_group_is_held_out_whole():
    X, s, _ = table(600)
    customer = np.arange(600) // 5
    model = CalibratedPUClassifier(Remembering(), random_state=0)
    model.fit(np.c_[X, customer], s, groups=customer)
    for one in np.unique(customer):
        assert sum(one in fold.customers_ for fold in model.estimators_) == 2


@pytest.mark.parametrize(
    "steps",
    [
        make_column_transformer((StandardScaler(), ["a"]), (OneHotEncoder(), ["desk"])),
        make_column_transformer((StandardScaler(), [0, 1])),
        make_column_transformer(("drop", ["case_opened", "desk"]), remainder="passthrough"),
        make_column_transformer((StandardScaler(), make_column_selector(dtype_include=float))),
    ],
)
def test_a_pipeline_sees_the_users_columns_and_the_estimate_follows_it(steps):
    X, s, y = table()
    frame = pd.DataFrame(X, columns=list("abc")).assign(case_opened=s, desk="front")
    model = CalibratedPUClassifier(make_pipeline(steps, LogisticRegression()), random_state=0)
    model.fit(frame, s)  # The column that the pipeline leaves out would hide every positive.
    assert model.prior_ == pytest.approx(y[~s].mean(), abs=0.07)
    assert not any("case_opened" in text for text in model.warnings_)
    assert np.mean(model.predict(frame.iloc[:, ::-1].drop(columns="case_opened")) == y) > 0.9
    assert frame.case_opened.equals(pd.Series(s))


@pytest.mark.parametrize("convert", [lambda frame: frame.to_numpy(object), pa.table])
@pytest.mark.filterwarnings("ignore::pu_lib.exceptions.InconclusivePriorWarning")
def test_a_pipeline_sees_the_same_columns_in_any_kind_of_table(convert):
    X, s, _ = table(500)
    frame = pd.DataFrame({"desk": np.resize(["x", "y", "z"], 500), "a": X[:, 0], "b": X[:, 1]})
    steps = make_column_transformer((OneHotEncoder(), [0]), (StandardScaler(), [1]))
    model = CalibratedPUClassifier(make_pipeline(steps, LogisticRegression()), random_state=0)
    expected = model.fit(frame, s).predict_proba(frame)
    assert model.fit(convert(frame), s).predict_proba(convert(frame)) == pytest.approx(expected)


def test_a_learner_that_names_columns_is_given_them():
    X, s, y = table()
    frame = pd.DataFrame(X, columns=list("abc")).assign(desk=np.resize(["x", "y", "z"], len(X)))
    learner = HistGradientBoostingClassifier(
        monotonic_cst={"a": 1}, categorical_features=["desk"], max_iter=30
    )
    model = CalibratedPUClassifier(learner, random_state=0).fit(frame, s, result=exact_result(X, s))
    line = frame.iloc[[0] * 50].assign(a=np.linspace(-2, 5, 50))
    assert (np.diff(model.predict_proba(line)[:, 1]) >= 0).all()
    assert np.mean(model.predict(frame) == y) > 0.9


def test_a_search_is_told_what_to_pass():
    X, s, _ = table(300)
    with pytest.raises(ValueError, match="name the learner"):
        GridSearchCV(CalibratedPUClassifier(), {"estimator__max_depth": [2]}).fit(X, s)
    search = GridSearchCV(CalibratedPUClassifier(GaussianNB()), {"random_state": [0]}, cv=2)
    with pytest.raises(ValueError, match=r"pass prior=result\.prior"):
        search.fit(X, s, result=exact_result(X, s))


def test_a_fit_warns_only_where_the_data_leave_the_prior_open():
    model, (X, s, _) = CalibratedPUClassifier(GaussianNB(), random_state=0), table(shift=0.7)
    with pytest.warns(InconclusivePriorWarning):
        probability = model.fit(X, s).predict_proba(X)[:, 1]
    assert model.prior_ == model.result_.cautious_prior
    assert probability[~s].mean() == pytest.approx(model.prior_, abs=0.01)
    assert np.array_equal(model.predict(X), probability > 0.5)
    assert not model.fit(*table()[:2]).findings_
    assert not model.set_params(prior=0.25).fit(X, s).findings_


def test_a_result_of_the_papers_methods_gives_its_prior_and_stays_inconclusive():
    X, s, _ = table(600)
    result = estimate_prior(X, s, method="elkan-noto", random_state=0)
    model = CalibratedPUClassifier(GaussianNB()).fit(X, s, result=result)
    assert model.prior_ == result.prior
    assert not model.result_.conclusive and model.result_.method == "elkan-noto"


@pytest.mark.parametrize("prior", [0.0, 1.0])
@pytest.mark.filterwarnings("ignore::pu_lib.exceptions.OneClassWarning")
def test_a_prior_of_zero_or_one_still_ranks(prior):
    X, s, y = table()
    result = dataclasses.replace(exact_result(X, s), prior=prior, posterior=np.where(s, 1, prior))
    model = CalibratedPUClassifier(LogisticRegression()).fit(X, s, result=result)
    probability = model.predict_proba(X)[:, 1]
    assert probability.mean() == pytest.approx(prior, abs=1e-4)
    assert roc_auc_score(y, probability) > 0.9
    assert any("every unlabeled row positive" in text for text in model.warnings_) == bool(prior)


def test_an_audit_sets_the_prior():
    X, s, y = table(shift=1.0)
    audit = plan_audit(estimate_prior(X, s, random_state=0), n_rows=300, random_state=0)
    audited = audit.conclude(y[audit.rows])
    model = CalibratedPUClassifier(LogisticRegression(), random_state=0).fit(X, s, result=audited)
    assert model.prior_ == audited.prior
    assert model.predict_proba(X[~s])[:, 1].mean() == pytest.approx(audited.prior, abs=0.01)


@pytest.mark.parametrize(
    ("labeled", "unlabeled", "pos_label"),
    [(1, -1, None), ("fraud", "unknown", "fraud"), ("yes", "no", "yes"), (1, 2, 1)],
)
@pytest.mark.filterwarnings("ignore::pu_lib.exceptions.PositiveSortsFirstWarning")
def test_no_coding_of_the_labels_inverts_a_result(labeled, unlabeled, pos_label):
    X, s, _ = table(600)
    labels, options = np.where(s, labeled, unlabeled), {"result": exact_result(X, s)}
    model = CalibratedPUClassifier(GaussianNB(), random_state=0).fit(X, s, **options)
    expected, calls = model.predict_proba(X)[:, 1], model.predict(X)
    model.set_params(pos_label=pos_label).fit(X, labels, **options)
    assert model.classes_.tolist() == sorted([labeled, unlabeled])
    assert (model.predict_proba(X)[:, model.classes_.tolist().index(labeled)] == expected).all()
    assert ((model.predict(X) == labeled) == calls).all()
    assert any("column 0" in warning for warning in model.warnings_) == (labeled < unlabeled)
    for scorer in (get_scorer("roc_auc"), make_ranking_scorer(), type(model).score):
        assert scorer(model, X, labels) == pytest.approx(roc_auc_score(s, expected))
    assert make_ranking_scorer()(make_pipeline(model), X, labels) > 0.8


def test_a_raw_table_is_matched_by_name_and_its_warning_is_given_once():
    X, s, y = table(600)
    frame = pd.DataFrame({"size": pd.cut(X[:, 0], 8).astype(str), "noise": X[:, 1]})
    frame["id"] = [f"C{row:05}" for row in np.random.default_rng(0).permutation(600)]
    frame.loc[::9, "noise"] = np.nan
    learner = make_pipeline(StandardScaler(), LogisticRegression())
    with pytest.warns(PUWarning) as caught:
        model = CalibratedPUClassifier(learner, fair_labels=True, random_state=0).fit(frame, s)
    assert sum("'id'" in str(warning.message) for warning in caught) == 1
    assert np.mean(model.predict(frame[["noise", "size"]].assign(other=1)) == y) > 0.85


@pytest.mark.parametrize("n_columns", [3, 50_000])
def test_sparse_rows_are_boosted_unless_they_are_wide(n_columns):
    X, s, y = table()
    wide = sparse.hstack([X, sparse.csr_array((len(X), n_columns - 3))], format="csr")
    model = CalibratedPUClassifier(random_state=0).fit(wide, s, result=exact_result(X, s))
    assert isinstance(model.estimators_[0], HistGradientBoostingClassifier) == (n_columns == 3)
    assert np.mean(model.predict(wide) == y) > 0.9


@pytest.mark.parametrize(("n_rows", "n_leaves"), [(1500, 15), (6000, 31)])
def test_the_default_trees_grow_with_the_labeled_rows(n_rows, n_leaves):
    X, s, _ = table(n_rows)
    model = CalibratedPUClassifier(random_state=0).fit(X, s, result=exact_result(X, s))
    assert model.estimators_[0].max_leaf_nodes == n_leaves


def test_rounding_for_boosting_keeps_the_order_and_leaves_few_values_alone():
    X = np.c_[np.random.default_rng(0).lognormal(size=2000), np.arange(2000) % 200]
    rounded = soft_labels.prebinned(HistGradientBoostingClassifier(), X)
    assert len(np.unique(rounded[:, 0])) == 255
    assert (np.diff(rounded[X[:, 0].argsort(), 0]) >= 0).all()
    assert (rounded[:, 1] == X[:, 1]).all()


def test_bad_input_names_its_cause():
    X, s, _ = table(300)
    result = exact_result(X, s)
    for options, given, error, cause in [
        ({"prior": 40}, {}, ValueError, "write 0.4"),
        ({"prior": result}, {}, TypeError, "result=result"),
        ({"estimator": LinearRegression()}, {}, TypeError, "must be a classifier"),
        ({"estimator": LogisticRegression}, {}, TypeError, "must be a classifier"),
        ({"prior": 0.2}, {"result": result}, ValueError, "its own 'prior'"),
        ({}, {"result": 0.2}, TypeError, "from estimate_prior"),
        ({}, {"result": exact_result(X[::-1], s[::-1])}, ValueError, "another order"),
    ]:
        with pytest.raises(error, match=cause):
            CalibratedPUClassifier(**options).fit(X, s, **given)
