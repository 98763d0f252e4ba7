"""AlphaMax's two costly steps, each beside the obvious way to do it.

The peers keep their defaults: Adam for up to 200 epochs, and SLSQP with numerical gradients.
"""

import warnings

import numpy as np
from measuring import compared, cpu_seconds, record
from scipy.optimize import minimize
from sklearn.ensemble import BaggingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from pu_lib.datasets import load_dataset
from pu_lib.prior import BaggedNetworks, bin_scores, likelihood_curve
from pu_lib.studies import unbiased_sample

DATASETS = ("pima", "spambase", "wine")


def slsqp_curve(histograms, priors):
    seen = histograms.unlabeled > 0
    p, w = histograms.labeled[seen], histograms.unlabeled[seen]

    def best(prior):
        return -minimize(
            lambda u: -(w @ np.log(prior * p + w - u) + p @ np.log(u / prior)),
            prior * w,
            method="SLSQP",
            bounds=[(1e-12, share - 1e-12) for share in w],
            constraints={"type": "eq", "fun": lambda u: u.sum() - prior},
            options={"ftol": 1e-11, "maxiter": 500},
        ).fun

    return np.array([best(prior) for prior in priors])


def bagged_mlp_scores(sample):
    network = MLPClassifier((5,), activation="tanh")
    bag = BaggingClassifier(network, n_estimators=100, oob_score=True, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        bag.fit(StandardScaler().fit_transform(sample.X), sample.s)
    return bag.oob_decision_function_[:, 1]


def measure(name):
    sample = unbiased_sample(load_dataset(name), random_state=0)
    networks, seconds = cpu_seconds(lambda: BaggedNetworks(random_state=0).fit(sample.X, sample.s))
    theirs, peer_seconds = cpu_seconds(lambda: bagged_mlp_scores(sample))
    ours = networks.out_of_bag_scores_
    aucs = [roc_auc_score(sample.s, scores) for scores in (ours, theirs)]
    yield compared(
        f"100 bagged networks, {name} ({len(ours):,} rows)",
        seconds=seconds,
        peer="BaggingClassifier(MLPClassifier)",
        peer_seconds=peer_seconds,
        quality="out-of-bag AUC {:.3f} against {:.3f}".format(*aucs),
    )

    histograms = bin_scores(ours, sample.s)
    curve, seconds = cpu_seconds(lambda: likelihood_curve(histograms), repeats=20)
    reference, peer_seconds = cpu_seconds(lambda: slsqp_curve(histograms, curve.priors), repeats=3)
    yield compared(
        f"Likelihood curve, {name} ({len(histograms.labeled)} bins)",
        seconds=seconds,
        peer="SLSQP",
        peer_seconds=peer_seconds,
        quality=f"largest difference {np.abs(curve.log_likelihood - reference).max():.0e}",
    )


if __name__ == "__main__":
    rows = [row for name in DATASETS for row in measure(name)]
    record("alphamax", sorted(rows, key=lambda row: row["task"]))
