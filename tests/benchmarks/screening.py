"""A round of a review among 5,000 and 100,000 abstracts, beside a round of ASReview's model.

Give another number of rows to try it without storing the figures.
"""

import sys
import warnings

import numpy as np
from measuring import compared, cpu_seconds, in_fresh_process, record, scaled

from pu_lib import Review
from pu_lib.datasets import make_screening
from pu_lib.studies.screening import N_KNOWN, ROUND_ROWS, ASReviewModel

SIZES, N_ROUNDS = (5_000, 100_000), 15
POLICIES = {"by rank": {"random_share": 0}, "towards a recall of 90%": {"recall": 0.9}}
MOST_RATIO, MOST_GIGABYTES = 2, 2


def task(n_rows):
    X, y = make_screening(n_rows, random_state=0)
    return X, y & (y.cumsum() <= N_KNOWN), y


def ours(n_rows):
    """Return each policy's finds and seconds a round."""
    warnings.simplefilter("ignore")
    X, s, y = task(n_rows)
    first = Review(X, s, random_state=0).result

    def rounds(policy):
        review = Review.from_result(first, random_state=0)
        rows = review.next_rows(ROUND_ROWS, **policy)
        for _ in range(N_ROUNDS):
            review.record(rows, y[rows])
            rows = review.next_rows(ROUND_ROWS, **policy)
        return review.n_found

    return [cpu_seconds(lambda p=policy: rounds(p), repeats=2) for policy in POLICIES.values()]


def peer(n_rows):
    X, s, y = task(n_rows)
    model, known = ASReviewModel(X, 0), np.flatnonzero(s)
    first = np.r_[known, model.next_rows(known, y[known], ROUND_ROWS)]

    def rounds():
        rows = first
        for _ in range(N_ROUNDS):
            rows = np.r_[rows, model.next_rows(rows, y[rows], ROUND_ROWS)]
        return y[rows[N_KNOWN:-ROUND_ROWS]].sum()

    return cpu_seconds(rounds, repeats=2)


if __name__ == "__main__":
    rows = []
    for n_rows in list(map(int, sys.argv[1:])) or SIZES:
        runs, seconds, gigabytes = in_fresh_process(ours, n_rows)
        (peer_found, peer_seconds), _, peer_gigabytes = in_fresh_process(peer, n_rows)
        rows += [
            compared(
                f"A round among {n_rows:,} simulated abstracts, {policy}",
                seconds=own_seconds / N_ROUNDS,
                peer="ASReview's default model, with no probabilities and no bound",
                peer_seconds=peer_seconds / N_ROUNDS,
                quality=f"{found} found against {peer_found}; "
                f"{gigabytes:.1f} GB against {peer_gigabytes:.1f}",
            )
            for policy, (found, own_seconds) in zip(POLICIES, runs, strict=True)
        ]
        whole = f"A review of abstracts: simulating them, the first fit and {4 * N_ROUNDS} rounds"
        rows.append(scaled(whole, rows=n_rows, seconds=seconds, gigabytes=gigabytes))
    print(*rows, sep="\n") if sys.argv[1:] else record("screening", rows)
    if any(row["seconds"] > MOST_RATIO * row.get("peer_seconds", np.inf) for row in rows):
        sys.exit(f"A round took over {MOST_RATIO} times as long as ASReview's.")
    if any(row.get("gigabytes", 0) > MOST_GIGABYTES for row in rows):
        sys.exit(f"A review took over {MOST_GIGABYTES} GB.")
