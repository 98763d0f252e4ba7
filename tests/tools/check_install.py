"""Check the package as a user gets it: check_install.py [--git]

It is installed in a new environment outside the checkout: from a wheel of the working tree or,
with --git, from the last commit by a git URL.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLCHAIN = {"distributed", "ipykernel", "jupyter-book", "myst-nb", "nbval", "pytest", "sphinx"}
USE_THE_LIBRARY = """
import sys
from pathlib import Path

import pu_lib
from pu_lib import PUClassifier, estimate_prior
from pu_lib.datasets import BUNDLED_NAMES, load_dataset, load_usps
from pu_lib.studies import load_results, unbiased_sample

installed = Path(pu_lib.__file__).parent
assert installed.is_relative_to(sys.prefix), installed
missing = [name for name in sys.argv[1:] if not (installed / name).exists()]
assert not missing, f"Not installed: {missing}"
assert all(len(load_dataset(name).X) for name in BUNDLED_NAMES)
assert load_usps()[0].shape == (11000, 16, 16)
assert all(len(load_results(study.parent.name)) for study in installed.rglob("study.json"))

sample = unbiased_sample(load_dataset("pendigit"), random_state=0)
result = estimate_prior(sample.X, sample.s, random_state=0)
assert abs(result.prior - sample.prior) < 0.1, (result.prior, sample.prior)
model = PUClassifier(prior=sample.prior).fit(sample.X, sample.s)
assert (model.predict(sample.X) == sample.y).mean() > 0.7
"""


def run(*command, folder, code=0):
    environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PU_LIB_DATA")}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode != code:
        sys.exit(f"{command[:4]} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done


def build_wheel(folder):
    """Build from a copy, so that nothing left by an earlier build gets in."""
    source = folder / "source"
    shutil.copytree(
        ROOT / "pu_lib", source / "pu_lib", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", source, folder=folder)
    shutil.rmtree(source)
    return next(folder.glob("*.whl")).as_uri()


def check(folder, from_git):
    # Older versions of pip reject a git URL that names no host.
    git_url = ROOT.as_uri().replace("file://", "git+file://localhost", 1)
    url = git_url if from_git else build_wheel(folder)
    venv.create(folder / "env", with_pip=True)
    python, command = folder / "env/bin/python", folder / "env/bin/pu-lib"
    pins = re.findall(r"^[\w.-]+==\S+", (ROOT / "requirements.txt").read_text(), re.MULTILINE)
    (folder / "pins.txt").write_text("\n".join(pins))
    install = (python, "-m", "pip", "install", "--no-compile", "--constraint", "pins.txt")

    run(*install, f"pu-lib @ {url}", folder=folder)
    files = run("git", "ls-tree", "-r", "--name-only", "HEAD", folder=ROOT / "pu_lib").stdout
    files = [name for name in files.splitlines() if (ROOT / "pu_lib" / name).exists()]
    run(python, "-c", USE_THE_LIBRARY, *files, folder=folder)
    print(f"The library works, and all its {len(files)} files are installed.")

    shutil.copy(ROOT / "book/example.csv", folder)
    estimate = (command, "estimate", "example.csv", "--label", "fraud", "--json")
    refusal = run(*estimate, folder=folder, code=1).stderr
    assert "pu-lib[cli]" in refusal and refusal.count("\n") == 1, refusal
    run(command, "study", "uci", "--datasets", "housing", "--draws", "1", folder=folder)
    assert (folder / "results/uci/results.csv").exists()
    print("Without the extra, a study runs, and the estimate command says what to install.")

    run(*install, f"pu-lib[cli] @ {url}", folder=folder)
    done = run(*estimate, "--output", "ranked.csv", "--plot", "figure.png", folder=folder)
    report = json.loads(done.stdout)
    assert len((folder / "ranked.csv").read_text().splitlines()) == report["n_unlabeled"] + 1
    assert (folder / "figure.png").read_bytes().startswith(b"\x89PNG")
    print("With the extra, the estimate command works.")

    listed = run(python, "-m", "pip", "list", "--format", "json", folder=folder).stdout
    packages = {package["name"].lower().replace("_", "-") for package in json.loads(listed)}
    assert not packages & TOOLCHAIN, packages & TOOLCHAIN
    print(f"None of the {len(packages)} installed packages belongs to the book's toolchain.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--git", action="store_true", help="install from a local git URL")
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(scratch).resolve(), parser.parse_args().git)
