"""The default estimator beside KM2, and how its cost grows with rows. Needs the rivals extra."""

import warnings
from functools import partial

import numpy as np
from measuring import compared, cpu_seconds, in_fresh_process, record, scaled

from pu_lib import estimate_prior
from pu_lib.datasets import BUNDLED_NAMES, load_dataset
from pu_lib.studies import biased_sample
from pu_lib.studies.peers import PEERS

METHODS = {
    "ours": lambda X, s: estimate_prior(X, s, random_state=0).prior,
    "km2": PEERS["pu-toolbox"],
}


def beside_km2():
    samples = [biased_sample(load_dataset(name), random_state=0) for name in BUNDLED_NAMES]
    seconds, errors = {}, {}
    for name, method in METHODS.items():
        method(samples[0].X, samples[0].s)  # Imports are not timed.
        runs = [cpu_seconds(partial(method, sample.X, sample.s)) for sample in samples]
        estimates, times = np.transpose(runs)
        seconds[name] = times.mean()
        errors[name] = np.mean(abs(estimates - [sample.prior for sample in samples]))
    return compared(
        "Default estimator, a biased UCI draw",
        seconds=seconds["ours"],
        peer="pu-toolbox KM2",
        peer_seconds=seconds["km2"],
        quality=f"mean error {errors['ours']:.3f} against {errors['km2']:.3f}",
    )


def error_on_table(n_rows):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(n_rows, 20)), rng.random(n_rows) < 0.4
    X[:, :4] += 2 * y[:, None]
    s = y & (rng.random(n_rows) < np.where(X[:, 4] > 0, 0.5, 0.1))
    return abs(estimate_prior(X, s, random_state=0).prior - y[~s].mean())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    rows = [beside_km2()]
    for n_rows in (10_000, 100_000, 1_000_000):
        error, seconds, gigabytes = in_fresh_process(error_on_table, n_rows)
        print(f"{n_rows:,} rows: error {error:.3f}")
        task = "Default estimator, 20 columns"
        rows.append(scaled(task, rows=n_rows, seconds=seconds, gigabytes=gigabytes))
    record("local", rows)
