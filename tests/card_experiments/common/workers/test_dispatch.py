import itertools
import os
import subprocess
import sys
import threading
import time
from contextlib import closing

import psutil
import pytest

from card_envs import CardEnvsError
from card_experiments.cli.common import with_ray_address
from card_experiments.common import progress
from card_experiments.common.progress import progress_bar
from card_experiments.common.workers import dispatch
from tests.card_experiments.common.workers.mapping import map_chunks


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_results_keep_their_order_though_a_worker_dies_and_a_later_chunk_ends_first(tmp_path):
    def work(chunk):
        if chunk == 0:
            while not (tmp_path / "3").exists():
                time.sleep(0.01)
        is_first_try = not (tmp_path / str(chunk)).exists()
        (tmp_path / str(chunk)).touch()
        if chunk == 2 and is_first_try:
            os._exit(1)
        return bytes([chunk]), os.getpid()

    results, processes = zip(*map_chunks(work, range(4), workers=2), strict=True)
    assert results == (b"\0", b"\1", b"\2", b"\3")
    assert len({os.getpid(), *processes}) == 4
    assert not any(map(psutil.pid_exists, processes))


@pytest.mark.parametrize(("count", "workers"), [(5, None), (5, 1), (1, 8), (0, 8)])
def test_a_small_job_starts_no_workers(monkeypatch, count, workers):
    monkeypatch.setattr(dispatch, "LocalPool", None)
    monkeypatch.setattr(dispatch, "SECONDS_ALONE", 1000)
    assert list(map_chunks(str, range(count), workers=workers)) == list(map(str, range(count)))


def test_a_job_that_lasts_moves_to_workers_and_draws_its_chunks_lazily(monkeypatch):
    monkeypatch.setattr(dispatch, "SECONDS_ALONE", 0)
    monkeypatch.setattr(dispatch, "usable_cores", lambda: 2)

    def work(chunk):
        time.sleep(0.01)
        return os.getpid()

    with closing(map_chunks(work, itertools.count())) as processes:
        assert next(processes) == os.getpid()
        wait_until(lambda: next(processes) != os.getpid())


def test_an_error_is_raised_in_its_turn():
    results = map_chunks(lambda chunk: 6 // chunk, [3, 2, 0, 1], workers=1)
    assert [next(results), next(results)] == [2, 3]
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_work_that_cannot_travel_says_so():
    lock = threading.Lock()
    with pytest.raises(CardEnvsError, match="Use one worker"):
        list(map_chunks(lambda chunk: lock, range(2), workers=2))


@pytest.mark.parametrize("workers", [0, -1, 10**6, 1.5, "2", True])
def test_a_bad_number_of_workers_is_refused(workers):
    with pytest.raises(CardEnvsError, match="workers must be a whole number"):
        list(map_chunks(str, range(2), workers=workers))


def test_a_script_needs_no_main_guard_and_its_workers_end_when_it_is_killed(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os, time\n"
        "from card_experiments.common.workers import finish_chunks\n"
        "parent = os.getpid()\n"
        "def work(seconds):\n"
        "    os.getppid = lambda: parent  # as on Windows, whatever becomes of the parent\n"
        "    time.sleep(seconds)\n"
        "    return os.getpid()\n"
        "for _, process in finish_chunks(work, [0, 0, 1000, 1000], workers=2):\n"
        "    print(process.result(), flush=True)\n"
    )
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE) as parent:
        workers = [int(parent.stdout.readline()) for _ in range(2)]
        parent.kill()

    def has_ended(process):
        try:
            return psutil.Process(process).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert parent.pid not in workers
    wait_until(lambda: all(map(has_ended, workers)))


def test_a_log_gets_lines_of_progress_on_standard_error(monkeypatch, capsys):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    with progress_bar("Games", 3000, done=1000) as advance:
        advance(500)
    assert capsys.readouterr() == ("", "Games: 1,500 of 3,000\n")


def test_a_bare_ray_flag_gets_an_address(monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    assert with_ray_address(["eval", "--ray"]) == ["eval", "--ray=local"]
    assert with_ray_address(["--ray", "auto", "--json"]) == ["--ray", "auto", "--json"]
    monkeypatch.setenv("RAY_ADDRESS", "127.0.0.1:7000")
    assert with_ray_address(["--ray", "--json"]) == ["--ray=127.0.0.1:7000", "--json"]
