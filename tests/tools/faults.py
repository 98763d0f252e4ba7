"""Show that the chapters are the regression suite: faults.py [TOPIC...]

Each one-line fault in tests/faults is applied to a copy of the project, whose chapter must then
fail under nbval. A chapter has to pass without the fault first, or its failure proves nothing.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
NBVAL = ["--nbval", "--nbval-current-env", "--nbval-sanitize-with", ROOT / "tests/nbval.cfg"]


def read_faults(topics=()):
    folder = ROOT / "tests/faults"
    files = [folder / f"{topic}.toml" for topic in topics] or sorted(folder.glob("*.toml"))
    return [fault for file in files for fault in tomllib.loads(file.read_text())["fault"]]


def chapter_passes(chapter, fault=None):
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for part in ("pu_lib", "book"):
            shutil.copytree(ROOT / part, copy / part, ignore=shutil.ignore_patterns("__pycache__"))
        if fault:
            source = (copy / fault["file"]).read_text()
            if source.count(fault["old"]) != 1:
                sys.exit(f"{fault['name']}: its old text is not unique in {fault['file']}.")
            (copy / fault["file"]).write_text(source.replace(fault["old"], fault["new"]))
        run = subprocess.run(
            [sys.executable, "-m", "pytest", "-qx", *NBVAL, f"book/{chapter}.ipynb"],
            cwd=copy,
            env={**os.environ, "PYTHONPATH": folder},
            capture_output=True,
            text=True,
        )
    if run.returncode not in (0, 1):
        sys.exit(f"pytest could not run {chapter}:\n{run.stdout}{run.stderr}")
    return run.returncode == 0


def main(topics):
    faults = read_faults(topics)
    for chapter in sorted({fault["chapter"] for fault in faults}):
        if not chapter_passes(chapter):
            sys.exit(f"{chapter} fails without any fault.")
    missed = 0
    for fault in faults:
        passes = chapter_passes(fault["chapter"], fault)
        missed += passes
        print(
            f"{'MISSED' if passes else 'caught'} by {fault['chapter']}: {fault['name']}", flush=True
        )
    print(f"{len(faults) - missed} of {len(faults)} faults caught")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
