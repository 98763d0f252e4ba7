"""``pu-lib study``."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from pu_lib import studies


def run(arguments: Namespace) -> None:
    """Run or resume a study, and say where its results are."""
    if arguments.datasets and arguments.name == "usps":
        raise ValueError("The usps study has one data set, so it takes no --datasets.")
    given = {name: getattr(arguments, name) for name in ("draws", "first_seed", "datasets")}
    make_study = getattr(studies, f"{arguments.name}_study")
    study = make_study(**{name: value for name, value in given.items() if value is not None})
    folder = arguments.output or Path("results", arguments.name)
    studies.run_study(study, folder, n_jobs=arguments.jobs or -1, scheduler=arguments.scheduler)
    print(f"The results of all {len(study.trials):,} trials are in {folder / 'results.csv'}.")
