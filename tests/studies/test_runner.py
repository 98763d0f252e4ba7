import multiprocessing
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pu_lib.studies import Study, StudyError, load_results, read_results, run_study, runner

FORMAT_1 = Path(__file__).parent / "format_1"


def noise_study(before_trial=lambda seed: None, draws=12):
    def run_trial(seed):  # Nested, so that workers get it by value.
        before_trial(seed)
        values = np.random.default_rng(seed).normal(size=2)
        return [{"note": "None", "value": value, "positive": value > 0} for value in values]

    return Study("noise", {"draws": draws}, [{"seed": seed} for seed in range(draws)], run_trial)


@pytest.fixture
def expected(tmp_path):
    run_study(noise_study(), tmp_path / "expected")
    return (tmp_path / "expected/results.csv").read_bytes()


def test_results_come_back_exactly_with_their_settings(tmp_path, capsys):
    table = run_study(noise_study(), tmp_path)
    assert table.to_dict("records") == [
        {"seed": seed, **row} for seed in range(12) for row in noise_study().run_trial(seed)
    ]
    assert read_results(tmp_path).attrs["settings"] == {"draws": 12}
    assert "12/12" in capsys.readouterr().err


def test_two_workers_give_the_same_file(tmp_path, expected):
    run_study(noise_study(), tmp_path, n_jobs=2)
    assert (tmp_path / "results.csv").read_bytes() == expected


@pytest.mark.skipif(os.name != "posix", reason="Needs fork and SIGKILL.")
def test_a_killed_run_resumes_with_no_trial_lost_or_repeated(tmp_path, expected):
    def run_until(fatal):
        study = noise_study(lambda seed: seed == fatal and os.kill(os.getpid(), signal.SIGKILL))
        run_study(study, tmp_path, progress=False)

    for fatal in (4, 9):
        process = multiprocessing.get_context("fork").Process(target=run_until, args=(fatal,))
        process.start()
        process.join()
        assert process.exitcode == -signal.SIGKILL
        with (tmp_path / "journal.jsonl").open("a") as journal:
            journal.write(f'{{"trial": {fatal}, "rows": [{{"se')
        assert read_results(tmp_path)["seed"].unique().tolist() == list(range(fatal))

    ran = []
    for _ in range(2):
        run_study(noise_study(ran.append), tmp_path)
    assert ran == [9, 10, 11]
    assert (tmp_path / "results.csv").read_bytes() == expected


def test_other_settings_are_refused(tmp_path, expected):
    with pytest.raises(StudyError, match="draws is 12 there, not 5"):
        run_study(noise_study(draws=5), tmp_path / "expected")
    assert (tmp_path / "expected/results.csv").read_bytes() == expected


def test_a_stranger_s_table_is_not_overwritten(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(StudyError, match="unknown settings"):
        run_study(noise_study(), tmp_path)


def test_a_second_run_on_one_folder_is_refused(tmp_path):
    with pytest.raises(StudyError, match="Another run is using"):
        run_study(noise_study(lambda seed: run_study(noise_study(), tmp_path)), tmp_path)


@pytest.mark.parametrize(("state", "missing"), [("finished", []), ("interrupted", [1])])
def test_format_1_opens_and_resumes(tmp_path, state, missing):
    folder, ran = shutil.copytree(FORMAT_1 / state, tmp_path / state), []
    assert len(read_results(folder)) == 3 - len(missing)
    trials = [{"seed": seed} for seed in range(3)]
    study = Study("squares", {"draws": 3}, trials, lambda seed: ran.append(seed) or [{"square": 1}])
    assert run_study(study, folder)["square"].tolist() == [0, 1, 4]
    assert ran == missing


def test_a_folder_that_names_no_revision_is_of_the_first(tmp_path):
    folder = shutil.copytree(FORMAT_1 / "interrupted", tmp_path / "study")

    def squares(revision):
        trials = [{"seed": seed} for seed in range(3)]
        return Study("squares", {"revision": revision, "draws": 3}, trials, lambda seed: [{}])

    with pytest.raises(StudyError, match="revision is 1 there, not 2"):
        run_study(squares(2), folder)
    assert len(run_study(squares(1), folder)) == 3


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("study.json", '{"format": 2}', "has format 2"),
        ("study.json", "", "holds no study"),
        ("journal.jsonl", "rubbish\n", "is damaged"),
    ],
)
def test_unreadable_folders_are_explained(tmp_path, file, content, message):
    folder = shutil.copytree(FORMAT_1 / "interrupted", tmp_path / "study")
    (folder / file).write_text(content)
    with pytest.raises(StudyError, match=message):
        read_results(folder)


def test_unknown_and_empty_studies_are_refused():
    with pytest.raises(StudyError, match="No results of 'other'"):
        load_results("other")
    with pytest.raises(StudyError, match="no trials"):
        noise_study(draws=0)


def test_dask_gives_the_same_file_even_if_a_worker_is_killed(tmp_path, expected):
    distributed = pytest.importorskip("distributed")
    witness = tmp_path / "killed"

    def on_a_worker(seed):
        distributed.get_worker()  # Raises anywhere else.

    def die_once(seed):
        on_a_worker(seed)
        if seed == 5 and not witness.exists():
            witness.touch()
            os._exit(1)

    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        for before_trial in (on_a_worker, die_once):
            folder = tmp_path / before_trial.__name__
            run_study(noise_study(before_trial), folder, scheduler=cluster.scheduler_address)
            assert (folder / "results.csv").read_bytes() == expected
    assert witness.exists()


def test_a_silent_scheduler_is_reported(tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(runner, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(StudyError, match="No Dask scheduler answers"):
            run_study(noise_study(), tmp_path, scheduler=f"127.0.0.1:{deaf.getsockname()[1]}")


WITHOUT_PU_LIB = "import sys; sys.modules['pu_lib'] = None"


def test_a_scheduler_without_the_library_is_named_in_one_line(tmp_path, capsys):
    distributed = pytest.importorskip("distributed")
    card = str(tmp_path / "scheduler.json")
    command = [sys.executable, "-m", "dask", "scheduler", "--host", "127.0.0.1", "--port", "0"]
    command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", card]
    with subprocess.Popen([*command, "--preload", WITHOUT_PU_LIB]) as scheduler:
        try:
            with distributed.Client(scheduler_file=card, timeout=120) as client:
                address = client.scheduler.address
            with pytest.raises(StudyError, match=f"^The Dask scheduler at {address} lacks pu_lib"):
                run_study(noise_study(), tmp_path / "results", scheduler=address)
        finally:
            scheduler.kill()
    assert "trial" not in capsys.readouterr().err  # No progress bar comes first.


def test_a_single_dask_worker_runs_every_trial(tmp_path):
    distributed = pytest.importorskip("distributed")

    def run_trial(seed):
        return [{"worker": distributed.get_worker().address}]

    study = Study("where", {}, [{"seed": seed} for seed in range(3)], run_trial)
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        rows = run_study(study, tmp_path, scheduler=cluster.scheduler_address)
        assert rows["worker"].tolist() == [cluster.workers[0].worker_address] * 3

        with distributed.Client(cluster) as client:
            client.run(exec, WITHOUT_PU_LIB)
        with pytest.raises(StudyError, match=r"worker at \S+ lacks pu_lib"):
            run_study(study, tmp_path / "again", scheduler=cluster.scheduler_address)
