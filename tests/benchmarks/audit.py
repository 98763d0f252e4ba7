"""Concluding an audit of 100,000 rows, beside a plain recalibration that gives no interval."""

import sys
import warnings
from functools import partial

import numpy as np
from measuring import compared, cpu_seconds, record
from scipy import special
from sklearn.linear_model import LogisticRegression

from pu_lib import estimate_prior, plan_audit

N_ROWS, AUDITS = 100_000, 50
MOST_TIMES_PEER = 20  # Ours also gives an interval, and learns from the columns.


def ours(result, audit, verdicts):
    return audit.conclude(verdicts).posterior


def platt_scaling(result, audit, verdicts):
    log_odds = special.logit(result.posterior.clip(1e-6, 1 - 1e-6))[:, None]
    return LogisticRegression().fit(log_odds[audit.rows], verdicts).predict_proba(log_odds)[:, 1]


def measure(method, result, y):
    """Return the mean seconds, and the mean error of the promised hit rate in the top 1,000."""
    unlabeled, figures = np.flatnonzero(~result.labeled), []
    for seed in range(AUDITS):
        audit = plan_audit(result, n_rows=120, random_state=seed)
        posterior, seconds = cpu_seconds(partial(method, result, audit, y[audit.rows]))
        top = unlabeled[np.argsort(-posterior[unlabeled])[:1000]]
        figures.append((seconds, abs(posterior[top].mean() - y[top].mean())))
    return np.mean(figures, axis=0)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(N_ROWS, 6)), rng.random(N_ROWS) < 0.15
    X[:, :3] += y[:, None]
    s = y & (rng.random(N_ROWS) < np.where(X[:, 3] > 0, 0.5, 0.1))
    result = estimate_prior(X, s, random_state=0)
    seconds, error = measure(ours, result, y)
    peer_seconds, peer_error = measure(platt_scaling, result, y)
    row = compared(
        f"Concluding an audit of 120 among {N_ROWS:,} rows",
        seconds=seconds,
        peer="Platt scaling by scikit-learn, with no interval",
        peer_seconds=peer_seconds,
        quality=f"promised hit rate at the top off by {error:.3f} against {peer_error:.3f}",
    )
    record("audit", [row])
    if seconds > MOST_TIMES_PEER * peer_seconds:
        sys.exit(f"That is over {MOST_TIMES_PEER} times the peer's time.")
