"""Any edit to a method changes its fingerprint, and nothing else does."""

import os
import pickle
import subprocess
import sys
import threading

import pytest

from pu_lib.studies.snapshot import fingerprint, pickle_by_value

# Each defines ``method``, and behaves differently with 2 and with 3 in place of the $.
SOURCES = {
    "constant": "method = lambda: $",
    "default": "def method(a=$): return a",
    "keyword": "def method(*, a=$): return a",
    "closure": "method = (lambda a: lambda: a)($)",
    "global": "A = $\ndef method(): return [A for _ in 'x'][0]",
    "helper": "def a(n): return a(n - 1) if n else $\ndef method(): return a(1)",
    "cached": "import functools\n@functools.cache\ndef a(): return $\ndef method(): return a()",
    "disguised": "import functools, json\nmethod = functools.wraps(json.dumps)(lambda: $)",
    "partial": "import functools\nmethod = functools.partial(abs, $)",
    "array": "import numpy as np\nA = np.zeros(5000)\nA[2500] = $\nmethod = lambda: A.sum()",
    "frame": "import pandas as pd\nA = pd.DataFrame({'a': [$]})\nmethod = lambda: A.a[0]",
    "a package's object": "from scipy.stats import norm\nmethod = lambda: norm.cdf($)",
    "set": "method = lambda: '$' in {'2', 'b', 'c', 'd'}",
    "base class": (
        "from sklearn.base import BaseEstimator\n"
        "class A(BaseEstimator):\n    @property\n    def a(self): return $\n"
        "class B(A):\n    def __call__(self): return super().a\nmethod = B()"
    ),
    "dataclass": (
        "import dataclasses, enum\nKind = enum.Enum('Kind', 'a b')\n"
        "@dataclasses.dataclass\nclass A:\n    a: int\n    kind: Kind = Kind.a\n"
        "    def run(self): return self.a\nmethod = A($).run"
    ),
    "step": (
        "from sklearn.pipeline import make_pipeline\nfrom sklearn.svm import SVC\n"
        "A = make_pipeline(SVC(C=$))\nmethod = lambda: A[0].C"
    ),
}
each_source = pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)


def in_notebook(source, value):
    namespace = {"__name__": "__main__"}
    exec(source.replace("$", str(value)), namespace)
    return namespace["method"]


@each_source
def test_an_edit_changes_the_fingerprint_and_running_the_cell_again_does_not(source):
    first, edited = in_notebook(source, 2), in_notebook(source, 3)
    before = fingerprint(first)
    assert first() != edited()
    assert fingerprint(edited) != before
    assert fingerprint(first) == before
    assert fingerprint(in_notebook("other = 1  # Moved down.\n" + source, 2)) == before


def test_another_process_finds_the_same_fingerprints():
    script = (
        "import runpy, sys; test = runpy.run_path(sys.argv[1])\n"
        "for source in test['SOURCES'].values():\n"
        "    print(test['fingerprint'](test['in_notebook'](source, 2)))"
    )
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    there = subprocess.check_output([sys.executable, "-c", script, __file__], env=environment)
    assert there.decode().split() == [fingerprint(in_notebook(s, 2)) for s in SOURCES.values()]


@pytest.fixture
def write_module(tmp_path, monkeypatch):
    """Write a module, and have the next import read it afresh."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write_module(name, source, folder="code"):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / f"{name}.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path / folder)
        sys.modules.pop(name, None)

    yield write_module
    for name in ("my_helpers", "my_others"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("folder", ["code", "site-packages"])
@pytest.mark.parametrize(
    "source",
    [
        "import my_helpers\nmethod = lambda: my_helpers.rate()",
        "from my_helpers import rate as method",
        "def method():\n    from my_helpers import rate\n    return rate()",
    ],
)
def test_an_edit_to_another_module_counts(write_module, source, folder):
    found = set()
    for rate in (2, 30):
        write_module("my_helpers", f"def rate(): return {rate}", folder)
        found.add(fingerprint(in_notebook(source, 0)))
    assert len(found) == 2


def test_what_cannot_be_read_never_matches():
    lock = threading.Lock()
    assert fingerprint(lambda: lock) != fingerprint(lambda: lock)


def test_a_worker_gets_the_code_that_was_sent_and_not_its_own_copy(write_module):
    write_module("my_others", "import my_helpers\nRATE = 2")
    helpers = "import functools, my_others\n@functools.cache\ndef rate(): return my_others.RATE"
    write_module("my_helpers", helpers)
    sent = pickle_by_value(in_notebook("import my_helpers\nmethod = lambda: my_helpers.rate()", 0))
    write_module("my_helpers", "def rate(): return 3")
    assert pickle.loads(sent)() == 2
