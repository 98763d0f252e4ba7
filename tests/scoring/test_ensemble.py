import numpy as np
import pytest
from scipy import sparse, special
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeRegressor

from pu_lib.scoring.calibration import fit_sigmoid, logistic_slopes
from pu_lib.scoring.coordinates import NormalScores, TargetEncoding, screen_columns
from pu_lib.scoring.learners import Training, fit_logistic, shrunken_values
from pu_lib.scoring.settings import ScoringSettings

SETTINGS = ScoringSettings()


def coordinates(Z):
    return NormalScores().fit(Z, SETTINGS, 0).transform(Z)


@pytest.mark.parametrize(("n_columns", "share"), [(4, 0.5), (150, 0.1)])
def test_the_newton_steps_match_refitting_without_the_fold(n_columns, share):
    rng = np.random.default_rng(0)
    points, folds = rng.normal(size=(120, n_columns)), np.repeat(np.arange(12), 10)
    signal = points[:, 0] + rng.normal(size=120)
    labeled = signal > np.quantile(signal, 1 - share)
    rows = Training(points, labeled, folds, np.ones(120))
    learner = fit_logistic(rows, np.eye(12, dtype=bool), ridge=5.0)
    refitted = np.concatenate(
        [
            LogisticRegression(tol=1e-8)
            .fit(points[folds != fold], labeled[folds != fold], sample_weight=0.2)
            .predict_proba(points[folds == fold])[:, 1:]
            for fold in range(12)
        ]
    )
    assert learner.predict(points, folds) == pytest.approx(refitted, abs=0.004)
    assert abs(learner.predict(points) - refitted).max() > 0.04


def test_shrunken_values_agree_with_walking_the_tree():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3)).astype(np.float32)
    model = DecisionTreeRegressor(random_state=0).fit(X, rng.random(200))
    tree, value = model.tree_, model.tree_.value.ravel()
    for path in np.split(model.decision_path(X).indices, model.decision_path(X).indptr[1:-1]):
        steps = np.diff(value[path]) / (
            1 + SETTINGS.shrinkage_rows / tree.n_node_samples[path[:-1]]
        )
        assert shrunken_values(tree, SETTINGS)[path[-1]] == pytest.approx(value[0] + steps.sum())


def test_stacking_finds_the_true_slopes_and_keeps_none_negative():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20_000, 3))
    labeled = rng.random(20_000) < special.expit(scores @ [1.0, 0.5, -0.2] - 2)
    slopes = logistic_slopes(scores, labeled, np.ones(20_000), ridge=1.0, min_slope=0.01)
    assert slopes == pytest.approx([1, 0.5, 0.01], abs=0.06)


def test_the_sigmoid_agrees_with_logistic_regression_on_weighted_soft_labels():
    rng = np.random.default_rng(0)
    scores, weight = rng.normal(3, 5, 500), rng.uniform(0.5, 2, 500)
    target = special.expit(0.3 * scores + rng.normal(size=500))
    both = np.r_[weight * (1 - target), weight * target]
    peer = LogisticRegression(tol=1e-9).fit(
        np.tile(scores, 2)[:, None], np.repeat([0, 1], 500), 1e6 * both
    )
    sigmoid = fit_sigmoid(scores, target, weight, min_slope=0.01)
    assert sigmoid(scores) == pytest.approx(peer.predict_proba(scores[:, None])[:, 1], abs=1e-3)
    assert fit_sigmoid(-scores, target, weight, min_slope=0.01).slope == pytest.approx(0.01)


def test_a_rising_transform_leaves_the_coordinates_alone():
    X = np.random.default_rng(0).normal(size=(2000, 2))
    assert coordinates(np.exp(3 * X)) == pytest.approx(coordinates(X), abs=0.02)


def test_a_sparse_table_has_the_coordinates_of_the_dense_one():
    Z = sparse.random(300, 8, density=0.3, format="csr", random_state=0)
    assert coordinates(Z) == pytest.approx(coordinates(Z.toarray()))


def test_empty_sparse_columns_change_no_coordinate():
    Z = sparse.random(300, 400, density=0.02, format="csr", random_state=0)
    spread = sparse.csr_array((Z.data, 1000 * Z.indices, Z.indptr), shape=(300, 400_000))
    assert coordinates(spread) == pytest.approx(coordinates(Z))


def test_screening_keeps_the_columns_that_matter_and_their_correlates():
    rng = np.random.default_rng(0)
    points, labeled = rng.normal(size=(2000, 200)), rng.random(2000) < 0.3
    points[:, 7] += points[:, 5]
    points[labeled, 5] += 1
    points[labeled, 6] *= 2
    kept = set(screen_columns(points, labeled, SETTINGS))
    assert kept >= {5, 6, 7}
    assert len(kept) < 8


def test_target_encoding_agrees_with_a_loop_over_the_other_folds():
    rng = np.random.default_rng(0)
    codes, target, folds = rng.integers(9, size=(60, 1)), rng.random(60) < 0.3, np.arange(60) % 4
    whole, encoded = TargetEncoding.fit_transform(codes, target, np.ones(60), folds, 2.0)
    for row in range(60):
        others = folds != folds[row]
        alike = target[others & (codes[:, 0] == codes[row, 0])]
        ratio = (alike.sum() + 2) / (len(alike) * target[others].mean() + 2)
        assert encoded[row, 0] == pytest.approx(3 * np.log(ratio), abs=1e-5)
    assert not whole.transform(np.array([[-1], [99]])).any()
