import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
import tomlkit
import torch
from distributed import LocalCluster, Worker

from decurve import DecurveError
from decurve.train import fit, load, sweep
from decurve.train.config.layering import nest
from decurve.train.sweeps import running
from decurve.train.sweeps.grid import expand
from tests.train.support import ATTENTION, TINY, children, outcome, read


def test_variants_grid_seeds_and_folds_multiply(tmp_path):
    (tmp_path / "a.zip").touch()
    (file := tmp_path / "s.toml").write_text("""
        data.folds = 3
        model.heads = 2
        [sweep]
        seeds = [0, 1]
        variants.plain.model.name = "gin"
        variants."../spd" = {model.adjacency = "spd", regularizer.target = 0.5}
        [sweep.grid]
        data.path = ["a.zip", "MUTAG"]
        "train.lr" = [0.1, 0.01]
    """)
    jobs = expand(file, {"train.epochs": 7})
    assert len({job.folder for job in jobs}) == 2 * 2 * 2 * 2 * 3
    first, last = jobs[0], jobs[-1]
    assert first.folder.as_posix() == "plain,a.zip,lr=0.1/seed-0/fold-1"
    assert last.folder.as_posix() == "spd,MUTAG,lr=0.01/seed-1/fold-3"
    assert (first.config.data.path, first.config.model.heads) == (str(tmp_path / "a.zip"), None)
    assert (last.config.model.heads, last.config.regularizer.target) == (2, 0.5)
    assert {job.config.train.epochs for job in jobs} == {7}
    assert len(expand(file, {"train.lr": 0.5})) == len(jobs) // 2


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"seed": [1]}, "Did you mean 'sweep.seeds'"),
        ({"seeds": [1, 1]}, "would share the folder"),
        ({"grid": {"train.lrr": [1]}}, "Did you mean 'train.lr'"),
        ({"grid": {"train.lr": 1}}, "must be a list"),
        ({"grid": {"model.adjacency": ["spd", "sdp"]}}, "Did you mean 'spd'"),
        ({"variants": {"a": {"machine.devices": 2}}}, "one device"),
    ],
)
def test_slips_show_before_any_work(table, message, boiling, tmp_path):
    with pytest.raises(DecurveError, match=message):
        sweep(ATTENTION | boiling | {"sweep": table}, out=tmp_path / "s")
    assert not (tmp_path / "s").exists()


def test_a_sweep_tabulates_skips_what_is_done_and_outlives_a_failure(cli, boiling, tmp_path):
    base = TINY | boiling | {"model.name": "gin", "data.folds": 2}
    file, out = tmp_path / "s.toml", tmp_path / "s"

    def run(rates):
        table = {"seeds": [0, 1], "grid": {"train.lr": rates}}
        file.write_text(tomlkit.dumps(nest(base) | {"sweep": table}))
        return cli("sweep", file, "--out", out, "--jobs", 1)

    result = run([0.01])
    assert result.code == 0, result.err
    alone = [fit(base | {"train.lr": 0.01, "seed": s}, out=tmp_path / str(s)) for s in (0, 1)]
    scores = pd.Series([fold["test"]["mae"] for cv in alone for fold in cv["folds"]])
    row = pd.read_csv(out / "summary.csv").iloc[0]
    assert (row["runs"], row["train.lr"]) == (4, 0.01)
    assert (row["test_mean"], row["test_sd"]) == pytest.approx((scores.mean(), scores.std()))
    assert row["optimistic_mean"] == pytest.approx(
        sum(cv["optimistic"]["mean"] for cv in alone) / 2
    )
    assert row["baseline_mean"] == pytest.approx(sum(cv["baseline"]["mae"] for cv in alone) / 2)
    assert f"{scores.mean():.4g} ± {scores.std():.2g}" in result.out

    written = {path: path.stat().st_mtime_ns for path in out.glob("*/*/*/*.*")}
    result = run([0.01, 1e30])
    assert result.code == 1
    assert "4 of the runs failed" in result.err
    assert written == {path: path.stat().st_mtime_ns for path in written}
    runs = pd.read_csv(out / "runs.csv")
    assert list(runs["test"][:4]) == pytest.approx(list(scores))
    assert runs["error"][4:].str.contains("not finite").all()
    assert len(load(out / "lr=0.01").members) == 4


def test_each_worker_gets_a_gpu_of_its_own(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,7")
    assert [each["CUDA_VISIBLE_DEVICES"] for each in running._environments(3)] == ["5", "7", "5"]


def test_local_processes_give_what_one_does(boiling, tmp_path):
    settings = ATTENTION | boiling
    summary = sweep(settings | {"sweep": {"seeds": [0, 1]}}, out=tmp_path / "s", jobs=2)
    assert list(summary["runs"]) == [2]
    alone = fit(settings | {"seed": 1}, out=tmp_path / "alone")
    assert outcome(read(tmp_path / "s/base/seed-1")) == outcome(alone)


def work(address):
    async def serve():
        loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        async with Worker(address, nthreads=1, memory_limit=0, **loopback) as worker:
            await worker.finished()

    asyncio.run(serve())


def test_a_sweep_on_dask_finishes_although_a_worker_is_killed(boiling, tmp_path):
    settings = ATTENTION | boiling | {"train.epochs": 12, "output.checkpoint_seconds": 0}
    out = tmp_path / "s"

    def under_way():
        metrics = [read(path.parent) for path in out.glob("base/*/metrics.json")]
        return sum("test" not in each and 0 < len(each["history"]) < 9 for each in metrics)

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, **loopback) as cluster, ThreadPoolExecutor() as thread:
        address = cluster.scheduler_address
        workers = [children.Process(target=work, args=(address,), daemon=True) for _ in range(2)]
        try:
            for worker in workers:
                worker.start()
            cluster.wait_for_workers(2, timeout=300)
            table = settings | {"sweep": {"seeds": [0, 1, 2]}}
            running = thread.submit(sweep, table, out=out, scheduler=address)
            while under_way() < 2 and not running.done():
                time.sleep(0.01)
            assert not running.done(), running.result()
            workers[0].kill()
            summary = running.result(timeout=300)
            assert len(cluster.scheduler.workers) == 1
        finally:
            for worker in workers:
                worker.kill()
                worker.join()
    assert (summary["runs"].item(), summary["failed"].item()) == (3, 0)
    for seed in (0, 1, 2):
        alone = fit(
            settings | {"seed": seed, "output.checkpoint_seconds": 9}, out=tmp_path / str(seed)
        )
        assert outcome(read(out / f"base/seed-{seed}")) == outcome(alone)
