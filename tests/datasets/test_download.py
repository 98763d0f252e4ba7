"""Downloads, from a server of our own on the loopback interface."""

import hashlib
import io
import socket
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from urllib.parse import urlsplit

import pytest

from pu_lib.datasets import DataUnavailableError, load_dataset, load_screening
from pu_lib.datasets.download import ARCHIVES
from pu_lib.studies import uci_study

FILES = {
    "bank": {"bank.csv": b'"age";"job";"y"\n30;"cook";"yes"\n40;"none";"no"\n'},
    "gas": {"gas/batch1.dat": b"1 1:2 2:3\n4 1:9 2:9\n", "gas/batch2.dat": b"5 1:4 2:5\n"},
    "nagtegaal": {
        "screening/papers.csv": (
            b"title,abstract,label_included,duplicate_record_id\nNA,,1,\nNA,,1,1\nOn tea,Hot,0,\n"
        )
    },
}


# Where the repository serves them.
PATHS = {
    "bank": "static/public/222/bank+marketing.zip",
    "gas": "static/public/224/gas+sensor+array+drift+dataset.zip",
    "nagtegaal": (
        "asreview/systematic-review-datasets/0909240fec2602c3ecef82d131790d390edb33bf/datasets/"
        "Nagtegaal_2019/output/Nagtegaal_2019.csv"
    ),
}


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for path, content in members.items():
            archive.writestr(path, content)
    return buffer.getvalue()


def publish(site, name, files):
    """Lay the files out as the repository does: bank's are in a zip file within the zip file."""
    content = next(iter(files.values()))
    if folder := {"bank": "bank-additional", "gas": "Dataset"}.get(name):
        content = zipped({f"{folder}/{path.split('/')[-1]}": files[path] for path in files})
    if name == "bank":
        content = zipped({"bank.zip": zipped({"bank.csv": b""}), "bank-additional.zip": content})
    (site / PATHS[name]).parent.mkdir(parents=True, exist_ok=True)
    (site / PATHS[name]).write_bytes(content)


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    folder = tmp_path / "site"
    folder.mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    monkeypatch.delenv("PU_LIB_DATA", raising=False)
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name, files in FILES.items():
        publish(folder, name, files)
        checksums = {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
        url = f"http://127.0.0.1:{server.server_port}{urlsplit(ARCHIVES[name].url).path}"
        monkeypatch.setitem(ARCHIVES, name, replace(ARCHIVES[name], url=url, checksums=checksums))
    yield folder
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    ("name", "X"), [("bank", [[30, 1, 0], [40, 0, 1]]), ("gas", [[2, 3], [4, 5]])]
)
def test_a_download_is_read_and_kept(site, name, X):
    assert load_dataset(name).X.tolist() == X
    (site / PATHS[name]).unlink()
    assert load_dataset(name).y.tolist() == [1, 0]


def test_screened_papers_are_downloaded_and_read_without_their_duplicates():
    papers, included = load_screening("nagtegaal")
    assert papers.to_numpy().tolist() == [["NA", ""], ["On tea", "Hot"]]
    assert included.tolist() == [True, False]


def test_a_damaged_cache_is_fetched_again(tmp_path):
    load_dataset("bank")
    cached = tmp_path / "cache/pu_lib/bank.csv"
    cached.write_bytes(b'"age')
    load_dataset("bank")
    assert cached.read_bytes() == FILES["bank"]["bank.csv"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda site: publish(site, "bank", {"bank.csv": b"other"}), "wrong checksum"),
        (lambda site: publish(site, "bank", {"other.csv": b""}), "no item named .*bank.csv"),
        (lambda site: (site / PATHS["bank"]).write_text("<html>"), "not a zip file"),
        (lambda site: (site / PATHS["bank"]).unlink(), "404"),
    ],
)
def test_a_bad_download_names_the_way_out_and_does_not_spoil_the_next(site, spoil, cause):
    spoil(site)
    with pytest.raises(DataUnavailableError, match=f"{cause}.*set PU_LIB_DATA"):
        load_dataset("bank")
    publish(site, "bank", FILES["bank"])
    assert load_dataset("bank").y.tolist() == [1, 0]


def test_offline_the_study_stops_before_its_first_trial(monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/bank.zip"
        monkeypatch.setitem(ARCHIVES, "bank", replace(ARCHIVES["bank"], url=url))
        with pytest.raises(DataUnavailableError, match="'bank' is not available: <urlopen"):
            uci_study()


def test_a_local_folder_is_checked_and_never_filled(tmp_path, monkeypatch):
    monkeypatch.setenv("PU_LIB_DATA", str(tmp_path))
    with pytest.raises(DataUnavailableError, match=r"bank\.csv is missing"):
        load_dataset("bank")
    (tmp_path / "bank.csv").write_bytes(b"other")
    with pytest.raises(DataUnavailableError, match="wrong checksum"):
        load_dataset("bank")
    (tmp_path / "bank.csv").write_bytes(FILES["bank"]["bank.csv"])
    assert load_dataset("bank").feature_names == ("age", "job_cook", "job_none")
