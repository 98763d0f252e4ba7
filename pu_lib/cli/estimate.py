"""``pu-lib estimate``, whose steps an audit and a review take too."""

from __future__ import annotations

import dataclasses
from argparse import Namespace

import pandas as pd

from pu_lib import PriorResult, estimate_prior
from pu_lib.audit.start import first_result
from pu_lib.cli import destinations, outputs, report
from pu_lib.cli.files import ReadOptions, Table, read_new_rows, read_table
from pu_lib.cli.progress import progress
from pu_lib.cli.sheets.migration import read_as_drawn
from pu_lib.exceptions import collect_warnings


def run(arguments: Namespace) -> None:
    """Read the file, estimate, write the files asked for, and print the report."""
    destinations.check_paths(arguments)
    with collect_warnings() as findings:
        table, new = read(arguments)
        destinations.check_ranked_file(arguments, table, new)
        result = fit(table, arguments)
        outputs.write(arguments, table, new, result)
    if arguments.json:
        report.print_json(report.as_json(result, findings))
    else:
        print(report.summary(result, findings, arguments))


def read(arguments: Namespace, lines: pd.DataFrame | None = None) -> tuple[Table, Table | None]:
    """Return the table, as it was read for any ``lines`` of sheets, and any second file to rank."""
    names = {field.name for field in dataclasses.fields(ReadOptions)}
    options = ReadOptions(**{n: value for n, value in vars(arguments).items() if n in names})
    with progress("Reading"):
        if lines is None:
            table = read_table(arguments.file, options)
        else:
            table = read_as_drawn(lines, arguments.file, options)
        return table, read_new_rows(arguments.rank, table, options) if arguments.rank else None


def fit(table: Table, arguments: Namespace) -> PriorResult:
    """Estimate, with all that the user knows."""
    start = first_result if arguments.command == "review" else estimate_prior
    with progress(f"Estimating from {len(table.labeled):,} rows"):
        return start(
            table.features,
            table.labeled,
            groups=table.groups,
            sample_weight=table.weights,
            negatives=table.negatives,
            fair_labels=arguments.fair_labels,
            prior=arguments.prior,
            random_state=arguments.seed,
        )
