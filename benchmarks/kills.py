"""Kills `smoke` runs at random moments, and checks that nothing is lost, doubled or left running.

python benchmarks/kills.py DATA [--kills 30] [--seed 0]
"""

import argparse
import contextlib
import json
import os
import random
import sqlite3
import subprocess
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from rendering import CRACKLOOP

# Finished work. A trial's own frames and weights are deleted once its result is stored.
WORK = (
    "staged/*.npz",
    "start/*.pt",
    "fit/fit.json",
    "*/[0-9]*/*.*",
    "*/*/trials/*.json",
    "*/*/batch/flights/*",
)
RESULTS = "summary.json", "*/[0-9]*/*.json", "*/*/trials/*.json", "*/*/batch/*/*"


def start(data, root):
    root.mkdir(exist_ok=True)
    command = [CRACKLOOP, "run", "--data", data, "--out", "run", "--preset", "smoke", "--iterations", "2"]
    environment = os.environ | {"TMPDIR": str(root), "KILLS_BENCHMARK": str(root)}
    with (root / "log").open("a") as log:
        return subprocess.Popen(
            [*command, "--set", "score_sealed=false"], cwd=root, env=environment, stderr=log
        )


def files(root, patterns):
    found = (path for each in patterns for path in (root / "run").glob(each))
    return {path.relative_to(root): path for path in found if not path.name.startswith(".")}


def finished_work(root):
    """PR curves are drawn before the figures that mark them as finished."""
    kept = {name: path for name, path in files(root, WORK).items() if "pr_curves" not in path.name}
    return {name: path.stat().st_mtime_ns for name, path in kept.items() if path.suffix != ".unfinished"}


def survivors(root):
    for each in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if each.environ().get("KILLS_BENCHMARK") == str(root):
                yield each


def tracked(root):
    queries = (
        "select name, status from runs order by name",
        "select name, key, step, value from metrics join runs using (run_uuid) order by name, key, step",
        "select name, version from model_versions order by version",
        "select alias, version from registered_model_aliases order by alias",
    )
    with contextlib.closing(sqlite3.connect(root / "mlruns/mlflow.db")) as store:
        return [store.execute(each).fetchall() for each in queries]


def outcome(root):
    return {name: path.read_bytes() for name, path in files(root, RESULTS).items()}, tracked(root)


def stage(root):
    """Roughly, by the newest file below the logs."""
    newest = max(root.glob("run/*/**/*.*"), key=lambda path: path.stat().st_mtime_ns, default=root)
    return next(
        (
            each
            for each in ("staged", "fit", "trials", "batch", "iterations", "control")
            if each in newest.parts
        ),
        "other",
    )


def main(data, kills, seed):
    rng, stages, runs, slowest = random.Random(seed), Counter(), 0, 0
    with TemporaryDirectory() as name:
        began = time.monotonic()
        unbroken = Path(name) / "unbroken"
        assert start(data.resolve(), unbroken).wait() == 0
        whole_s, expected = time.monotonic() - began, outcome(unbroken)
        while stages.total() < kills:
            root, done, runs = Path(name) / str(runs), {}, runs + 1
            while (process := start(data.resolve(), root)).returncode is None:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(rng.uniform(0, whole_s / 4) if stages.total() < kills else None)
                if process.returncode is None:
                    process.kill()
                    killed = time.monotonic()
                    while alive := list(survivors(root)):
                        assert time.monotonic() - killed < 15, f"left running: {alive}"
                    slowest = max(slowest, time.monotonic() - killed)
                    stages[stage(root)] += 1
                assert process.wait() in (0, -9), (root / "log").read_text()
                now = finished_work(root)
                again = [name for name in done if now.get(name) != done[name]]
                assert not again, f"redone: {again}"
                done = now
                if process.returncode == 0:
                    break
            (results, logged), (wanted, to_log) = outcome(root), expected
            assert not (
                other := [name for name in results | wanted if results.get(name) != wanted.get(name)]
            ), other
            assert logged == to_log, [
                set(one) ^ set(other) for one, other in zip(logged, to_log, strict=True)
            ]
            assert json.loads((root / "run/summary.json").read_bytes())["status"] == "finished"
            print(f"run {runs}: as the unbroken one, in {len(wanted)} files and in MLflow", flush=True)
    print(f"{kills} kills, by stage: {dict(stages)}; the last worker ended within {slowest:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
