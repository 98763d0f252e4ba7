"""A result as the commands print it, in words or as JSON."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from pu_lib import PriorResult
from pu_lib.cli.findings import shown
from pu_lib.exceptions import PUWarning
from pu_lib.prior.report import LEAST_RATES, Hints

JSON_VERSION = 1
HINTS = Hints(audit="pu-lib audit", fair_labels="--fair-labels", prior="--prior")


def summary(result: PriorResult, findings: Iterable[PUWarning], arguments: Namespace) -> str:
    """Return the summary with the warnings of all steps, and say which files were written."""
    findings = shown(findings)
    result = replace(result, findings=findings, warnings=tuple(map(str, findings)))
    return f"{result.summary(hints=HINTS)}\n\n{_files_written(arguments, result)}"


def _files_written(arguments: Namespace, result: PriorResult) -> str:
    rows = f"rows of {arguments.rank}" if arguments.rank else "unlabeled rows"
    lines = [f"The {rows} are in {arguments.output}, the likeliest positives first."]
    if not arguments.output:
        lines = ["To see which rows to check first, add --output ranked.csv."]
    elif arguments.rank:
        lines += [
            f"Their posteriors assume that they are like the unlabeled rows of {arguments.file}."
        ]
        lines += [f"The counts above are for {arguments.file} alone."]
    elif result.negatives is not None:
        lines += [f"The {result.negatives.sum():,} known negatives are left off that list."]
    if arguments.plot:
        lines += [f"The figure is in {arguments.plot}."]
    return "\n".join(lines)


def as_json(result: PriorResult, findings: Iterable[PUWarning]) -> dict[str, Any]:
    """Return the result in the JSON format. Keys may be added to it, but none changed."""
    regions = "[]" if result.regions is None else result.regions.to_json(orient="records")
    limits = []
    if result.has_upper_bound:
        limits = list(zip(LEAST_RATES, result.upper_bound(LEAST_RATES), strict=True))
    return {
        "format_version": JSON_VERSION,
        "prior": result.prior if result.has_prior else None,
        "interval": result.interval,
        "conclusive": bool(result.conclusive),
        "n_labeled": result.n_labeled,
        "n_unlabeled": result.n_unlabeled,
        "n_hidden": result.n_hidden if result.has_prior else None,
        "bias_detected": result.bias_detected,
        "regions": json.loads(regions),
        "warnings": list(map(str, shown(findings))),
        "n_negatives": 0 if result.negatives is None else int(result.negatives.sum()),
        "unlabeled_size": result.unlabeled_size,
        "fair_prior": result.fair_prior,
        "upper_bounds": [{"min_label_rate": rate, "prior": limit} for rate, limit in limits],
    }


def print_json(report: dict[str, Any]) -> None:
    """Print one object in strict JSON."""
    print(json.dumps(report, indent=2, allow_nan=False))
