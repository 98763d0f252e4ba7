"""``pu-lib review``."""

from __future__ import annotations

import math
from argparse import Namespace
from typing import Any

import numpy as np

from pu_lib import Review
from pu_lib.cli import checking, report
from pu_lib.cli.arguments import BOUND_CONFIDENCE
from pu_lib.exceptions import collect_warnings


def run(arguments: Namespace) -> None:
    """Report the finds, the count and the recall so far, and write the next sheet."""
    if arguments.weight:
        raise ValueError("A review's bounds count rows, so it takes no --weight. An audit does.")
    if not (arguments.verdicts or arguments.draw):
        raise ValueError("To start a review, pass --draw sheet.xlsx, and to go on, --verdicts.")
    with collect_warnings() as findings:
        state = checking.conclude(arguments, findings)
        review = Review.from_result(
            state.result,
            confidence=state.result.confidence,
            skipped_at_random=arguments.skipped_at_random,
            random_state=arguments.seed,
        )
        status = _status(review, arguments) if arguments.verdicts else None
        design, planned = None, None
        if arguments.draw and (n_rows := len(_next_rows(review, arguments))):
            design = review.to_table()
            n_random = int((design["selection"].tail(n_rows) == "random").sum())
            planned = {"n_rows": n_rows, "n_random": n_random}
        checking.write(arguments, state, design, review)
    if arguments.json:
        keys = checking.as_json(arguments, state, findings)
        report.print_json(keys | {"review": status, "plan": planned})
        return
    lead = _status_text(status) if status else []
    plan = _plan_text(arguments, planned, review)
    checking.print_text(arguments, state, findings, lead=lead, plan=plan)


def _status(review: Review, arguments: Namespace) -> dict[str, Any]:
    confidence = arguments.confidence or BOUND_CONFIDENCE
    needed = review.checks_needed(arguments.recall, confidence=confidence)
    return {
        "n_found": review.n_found,
        "most_remaining": review.most_remaining(confidence=confidence),
        "least_recall": review.least_recall(confidence=confidence),
        "confidence": confidence,
        "wanted_recall": arguments.recall,
        "ranked_needed": needed.ranked,
        "random_needed": needed.random,
    }


def _next_rows(review: Review, arguments: Namespace) -> np.ndarray:
    return review.next_rows(
        arguments.rows,
        recall=arguments.recall,
        random_share=arguments.random_share,
        confidence=arguments.confidence or BOUND_CONFIDENCE,
    )


def _status_text(status: dict[str, Any]) -> list[str]:
    ranked, random = status["ranked_needed"], status["random_needed"]
    wanted = f"{100 * status['wanted_recall']:g}%"
    found = (
        f"Found so far: {status['n_found']:,}. With {100 * status['confidence']:g}% confidence, at "
        f"most {status['most_remaining']:,} hidden positives remain, so the recall is at least "
        f"{math.floor(round(100 * status['least_recall'], 6))}%. That holds whenever you stop."
    )
    if not ranked + random:
        return [f"{found} The wanted recall of {wanted} is reached, so you may stop."]
    forecast = (
        f"Showing a recall of {wanted} is likely to take about {ranked + random:,} more checks: "
        f"{ranked:,} by rank, and then {random:,} at random."
    )
    return [found, forecast]


def _plan_text(arguments: Namespace, planned: dict[str, int] | None, review: Review) -> list[str]:
    if planned:
        n_ranked, n_random = planned["n_rows"] - planned["n_random"], planned["n_random"]
        mix = f"The round has {n_ranked:,} of the likeliest rows and {n_random:,} random ones."
        return [f"{mix} {checking.next_step(arguments)}"]
    if review.least_recall(confidence=arguments.confidence or BOUND_CONFIDENCE) >= arguments.recall:
        return ["No more rows are needed, so no sheet was written. To go on, raise --recall."]
    if arguments.draw:
        return ["New rows would not help, so no sheet was written. Fill in the open verdicts."]
    return ["For the next round, add --draw with a new name."]
