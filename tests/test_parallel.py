import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from decurve import DecurveError, parallel


def test_a_pool_does_every_task_and_shares_out_the_cores():
    with parallel.pool(2, jobs=4) as workers:
        assert sorted(workers.map(pow, [(2, 3), (3, 2)])) == [8, 9]
        assert workers.threads == 2
    with pytest.raises(DecurveError, match="jobs"):
        parallel.core_count(0)


def test_chunks_come_back_in_order_from_other_processes(monkeypatch):
    monkeypatch.setattr(parallel, "_WORTH_PROCESSES_SECONDS", -1)
    monkeypatch.setattr(parallel, "core_count", lambda: 2)
    chunks = [(number,) for number in range(9)]
    results = list(parallel.in_order("", lambda number: (number, os.getpid()), chunks, 9))
    assert [number for number, _ in results] == list(range(9))
    assert results[-1][1] != os.getpid()


def test_an_error_or_a_dead_process_spares_the_other_tasks(tmp_path):
    def work(fate, file):
        if fate == "dies":
            os.kill(os.getpid(), signal.SIGKILL)
        if fate == "raises":
            raise KeyError("odd")
        file.write_text(os.environ["SEAT"])

    fates = ["ends", "dies", "raises", "ends", "ends"]
    tasks = [(fate, tmp_path / str(k)) for k, fate in enumerate(fates)]
    errors = dict(parallel.isolated(work, tasks, [{"SEAT": "a"}, {"SEAT": "b"}]))
    assert [errors[k] is None for k in range(5)] == [fate == "ends" for fate in fates]
    assert "process died" in str(errors[1])
    assert isinstance(errors[2], KeyError)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0", "3", "4"]
    assert (tmp_path / "0").read_text() == "a"


@pytest.mark.parametrize("as_on_windows", [False, True])
def test_workers_end_with_a_killed_parent(as_on_windows, tmp_path, monkeypatch):
    if as_on_windows:  # There a process keeps the number of its parent after that has died.
        (tmp_path / "sitecustomize.py").write_text(
            "import os\nos.getppid = lambda first=os.getppid(): first"
        )
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    program = (
        "import os, time\n"
        "from decurve.parallel import isolated\n"
        "work = lambda: (os.write(1, b'working\\n'), time.sleep(60))\n"
        "list(isolated(work, [(), ()], [{}, {}]))"
    )
    command = [sys.executable, "-c", program]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        assert [parent.stdout.readline() for _ in range(2)] == [b"working\n"] * 2
        workers = psutil.Process(parent.pid).children()
        parent.kill()
        start = time.monotonic()
        parent.stdout.read()  # It ends once no process is left that could write to the pipe.
    assert len(workers) >= 2
    assert time.monotonic() - start < 30
