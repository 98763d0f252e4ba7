import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from pu_lib import CalibratedPUClassifier, PUClassifier
from pu_lib.classify.linear import classifier
from pu_lib.exceptions import (
    ClippedPriorWarning,
    InconclusivePriorWarning,
    LeakingColumnDroppedWarning,
    NoSignalWarning,
)
from pu_lib.prior import LocalPrior


def two_clusters():
    """Positives at (-3, 3) and (3, 3), labeled at different rates; negatives at (0, -3)."""
    sizes = [40, 360, 200, 200, 600]
    centres = np.repeat([[-3, 3], [3, 3], [-3, 3], [3, 3], [0, -3]], sizes, axis=0)
    X = centres + np.random.default_rng(0).normal(size=centres.shape)
    return X, np.repeat([1, 1, 0, 0, 0], sizes), np.repeat([1, 1, 1, 1, 0], sizes)


def test_the_prior_and_the_weights_undo_biased_labels():
    X, s, y = two_clusters()
    model = PUClassifier(random_state=0).fit(X, s)
    assert model.prior_ == pytest.approx(LocalPrior(random_state=0).fit(X, s).prior_, abs=1e-6)
    assert model.prior_ == pytest.approx(0.4, abs=0.07)
    assert model.threshold_ == 0
    assert np.mean(model.predict(X) != y) < 0.03
    assert np.mean(PUClassifier(prior=0.4).fit(X, s).predict(X) != y) > 0.1


def test_the_prior_is_that_of_the_weighted_rows():
    X, s, y = two_clusters()
    model = PUClassifier(random_state=0).fit(X, s, sample_weight=np.where(y, 1, 3))
    assert model.prior_ == pytest.approx(400 / 2200, abs=0.05)


def weak_columns(n_rows, seed):
    rng = np.random.default_rng(seed)
    y = rng.random(n_rows) < 0.25
    return rng.normal(size=(n_rows, 3)) + 0.7 * y[:, None], y


def estimated_as(monkeypatch, **attributes):
    """Make the estimate end with these attributes, whatever the data say."""

    class Fixed(LocalPrior):
        def fit(self, X, y, **options):
            vars(super().fit(X, y, **options)).update(attributes)
            return self

    monkeypatch.setattr(classifier, "LocalPrior", Fixed)


def test_an_open_prior_gives_way_to_the_cautious_one():
    X, y = weak_columns(2000, 0)
    with pytest.warns(InconclusivePriorWarning):
        model = PUClassifier(random_state=0).fit(X, y)
    new, truth = weak_columns(5000, 1)
    assert model.prior_ == LocalPrior(random_state=0).fit(X, y).cautious_prior_
    assert np.array_equal(model.predict(new), model.decision_function(new) > 0)
    best = roc_auc_score(truth, new.sum(axis=1))
    assert roc_auc_score(truth, model.decision_function(new)) > best - 0.02


@pytest.mark.filterwarnings("ignore::pu_lib.exceptions.InconclusivePriorWarning")
@pytest.mark.parametrize("kind", [PUClassifier, CalibratedPUClassifier])
def test_with_no_signal_no_row_is_predicted_positive(kind):
    X, s = np.random.default_rng(0).normal(size=(1200, 20)), np.arange(300) % 3 == 0
    with pytest.warns(NoSignalWarning):
        model = kind(random_state=0).fit(X[:300], s)
    assert not model.predict(X).any()


@pytest.mark.filterwarnings("ignore::pu_lib.exceptions.OneClassWarning")
def test_an_estimate_of_zero_is_clipped_with_a_warning(monkeypatch):
    estimated_as(monkeypatch, cautious_prior_=0.0, conclusive_=True)
    with pytest.warns(ClippedPriorWarning):
        assert PUClassifier(random_state=0).fit(*weak_columns(300, 0)).prior_ == 0.001


def test_a_column_that_records_the_label_is_left_out_and_named_once():
    X, s, y = two_clusters()
    X = np.c_[s, X]
    with pytest.warns(LeakingColumnDroppedWarning, match="'x0'") as caught:
        model = PUClassifier(random_state=0).fit(X, s)
    assert len(caught) == 1
    assert model.coef_.shape == (1, 3) and model.coef_[0, 0] == 0
    assert np.mean(model.predict(X) != y) < 0.03
