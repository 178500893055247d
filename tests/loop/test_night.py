"""Budgets and faults, in the real command."""

import json
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import torch

from loop.budget import Budget
from loop.config_layers import build_config
from loop.costs import Costs
from loop.detector import lane
from loop.detector.process import open_detector
from loop.errors import Spent, TrainingLost
from loop.run_folder import RunFolder
from loop.speeds import Speeds
from loop.tracking.mirror import without_credentials
from loop.tracking.store import QUIET
from tests.loop.conftest import CRACKLOOP, QUICK, SMALL, wait_for
from tests.support import wall


def detectors(process):
    children = psutil.Process(process.pid).children()
    return [
        each
        for each in children
        if each.status() != "zombie" and "loop.detector.yolo.worker" in each.cmdline()
    ]


def test_a_killed_training_costs_that_challenger_only_and_status_follows(data, desk):
    notify = 'echo "$CRACKLOOP_STATUS $CRACKLOOP_RUN" >> told'
    process = desk.start("run", "--data", data, "--out", "run", *QUICK, "--iterations", 2, "--notify", notify)
    wait_for(desk.run / "iterations/01/batch.png", process)
    worker = detectors(process)[0]
    worker.suspend()
    assert desk.call("status", "run").stdout.startswith("Running")
    worker.kill()
    _, shown = process.communicate(timeout=300)
    assert process.returncode == 0, shown
    _, lost, last = desk.read()["iterations"]
    assert "died with status -9" in lost["failure"]
    assert (last["failure"], last["training"]["parent"], last["training"]["batches"]) == (None, 0, [2])
    assert [each.info.status for each in desk.tracked()[2]] == ["FINISHED", "FAILED", "FINISHED"]
    assert (desk.root / "told").read_text() == f"finished {desk.run}\n"
    assert "died with status" in desk.call("status", "run").stdout

    batch = desk.run / "iterations/01/batch"
    (mine := batch / "JPEGImages/mine.jpg").write_text("the user's")
    desk.call("run", "--out", "run", "--iterations", 9, "--set", "disk_gb=0.01")
    summary = json.loads(desk.call("status", "run", "--json").stdout)
    assert (len(summary["iterations"]), summary["sealed_scorings"]) == (3, 1)
    assert "0.01 GB" in summary["ended_by"]
    assert set(batch.glob("*/*")) == {mine}
    assert all(
        (desk.run / each["weights"]).exists()
        for each in (summary["handover"], summary["sealed"]["champion"], summary["sealed"]["control"])
    )
    assert last["kept"] == (desk.run / "iterations/02/batch/metadata.csv").exists()


def test_challengers_that_diverge_end_the_loop_by_plateau_or_as_a_failure(data, desk, monkeypatch):
    desk.call("run", "--data", data, "--out", "run", *QUICK, "--iterations", 0)
    monkeypatch.setenv("YOLO_CONFIG_DIR", str(desk.root))
    checkpoint = torch.load(weights := desk.run / "iterations/00/weights.pt", weights_only=False)
    next(checkpoint["model"].parameters()).data.fill_(torch.nan)
    torch.save(checkpoint, weights)
    desk.call("run", "--out", "run", "--iterations", 9, "--set", "plateau=2")
    summary = desk.read()
    assert ["not finite" in each["failure"] for each in summary["iterations"][1:]] == [True, True]
    assert (summary["ended_by"], summary["sealed_scorings"]) == (
        "no new champion in the last 2 iterations",
        2,
    )
    notify = 'echo "$CRACKLOOP_ERROR" > told; exit 1'
    shown = desk.call("run", "--out", "run", "--set", "plateau=null", "--notify", notify, status=1).stderr
    for text in (shown, desk.read()["error"], (desk.root / "told").read_text()):
        assert "3 challengers in a row were lost: the loss is not finite" in text
    assert (desk.run / desk.read()["handover"]["weights"]).exists()
    assert "The run failed: 3 challengers" in (desk.run / "report.html").read_text()


def test_a_training_that_runs_out_of_memory_costs_that_challenger_only(data, desk):
    process = desk.start("run", "--data", data, "--out", "run", *QUICK, "--set", "train.batch=48")
    wait_for(desk.run / "iterations/00/iteration.json", process)
    worker = detectors(process)[0]
    worker.rlimit(psutil.RLIMIT_AS, (1, 1))  # it keeps what it has, and gets no more
    _, shown = process.communicate(timeout=300)
    assert process.returncode == 0, shown
    summary = desk.read()
    assert [bool(each["failure"]) for each in summary["iterations"]] == [False, True]
    assert summary["sealed"]["champion"]["ap50"] is not None


def test_a_detector_that_hangs_is_ended_and_replaced(tmp_path, monkeypatch):
    with open_detector(tmp_path / "log", "cpu", 1) as detector:
        detector.prepare("yolov8n.yaml", 0, weights := tmp_path / "start.pt")
        wall(0).save(picture := tmp_path / "wall.jpg")
        detectors(psutil.Process())[-1].suspend()
        with monkeypatch.context() as brief, pytest.raises(TrainingLost, match="no sign of life"):
            brief.setattr(lane, "_PATIENCE_S", 2)
            list(detector.rows(weights, [picture], 64))
        assert len(list(detector.rows(weights, [picture], 64))) == 1


def test_after_a_full_disk_the_run_goes_on_to_the_same_result(finished, data, desk):
    """The disk is a small tmpfs, in a mount namespace of the test's own."""
    (disk := desk.root / "disk").mkdir()
    script = 'mount -t tmpfs -o size=300m none "$0" && echo mounted && read _'
    if not shutil.which("unshare"):
        pytest.skip("needs unshare")
    with subprocess.Popen(["unshare", "-rm", "sh", "-c", script, disk], stdin=-1, stdout=-1) as holder:
        if not holder.stdout.readline():
            pytest.skip("cannot mount a tmpfs")
        seen = Path(f"/proc/{holder.pid}/root{disk}")
        inside = "nsenter", "-t", holder.pid, "-U", "-m", "--preserve-credentials", CRACKLOOP
        run = *inside, "run", "--data", data, "--out", disk / "run", *SMALL, "--set", f"mlruns={desk.mlruns}"
        for marker in ("iterations/01/decision.json", "iterations/02/batch.png", None):
            process = subprocess.Popen(list(map(str, run)), env=desk.environment, stderr=-1, text=True)
            if marker:
                wait_for(seen / "run" / marker, process)
                with suppress(OSError), (seen / "ballast").open("wb", 0) as ballast:
                    while True:
                        ballast.write(bytes(2**16))
            _, shown = process.communicate(timeout=300)
            assert process.returncode == bool(marker), shown
            assert not marker or "No space left" in shown.splitlines()[-1], shown
            (seen / "ballast").unlink(missing_ok=True)
        assert json.loads((seen / "run/summary.json").read_bytes()) == finished.read()
        holder.stdin.close()
    _, parents, children = desk.tracked()
    assert [each.info.status for each in parents + children] == ["FINISHED"] * 4


@pytest.mark.parametrize("hours", [0.9, 1.7, 3, 14])
@pytest.mark.parametrize("slowness", [0.7, 1, 1.6])
def test_iterations_are_sized_so_that_the_run_ends_within_its_hours(tmp_path, hours, slowness):
    """On a simulated machine that is `slowness` times as slow as it was measured to be."""
    config = build_config(preset="cpu", options={"data": "x", "hours": hours})
    costs = Costs(config, Speeds(0.15, 0.01, 3, 0.05, 1, 1), 300, 300, 300)
    clock = SimpleNamespace(seconds=0, busy_seconds=0)
    budget, history = Budget(SimpleNamespace(config=config, folder=RunFolder(tmp_path), clock=clock)), []
    budget._costs, efforts = costs, []
    with pytest.raises(Spent):
        for index in count():
            efforts.append(effort := budget.effort(history))
            needed = slowness * sum(costs.iteration(index, effort).values())
            assert needed <= budget.seconds_for(index, effort), "it would have been given up"
            clock.seconds = clock.busy_seconds = clock.seconds + needed
            history.append(SimpleNamespace(index=index))
    total = clock.seconds + slowness * sum(costs.ending(len(history) - 1).values())
    assert 3600 * hours - 600 < total <= 3600 * hours
    assert efforts[:-2] == [1] * len(efforts[:-2])


def test_growing_pictures_are_expected_to_save_a_third_of_the_training():
    """Measured on the cpu preset: 0.62 s a step against 0.91."""

    def seconds(growing):
        config = build_config(preset="cpu", options={"data": "x"}, settings=[f"train.growing={growing}"])
        return Costs(config, Speeds(0.455, 0.01, 3, 0.05, 1, 1), 300, 300, 300).iteration(0)["training"]

    assert seconds(True) / seconds(False) == pytest.approx(0.62 / 0.91, abs=0.03)


def test_too_few_hours_are_refused_before_any_training(data, desk):
    long = "--data", data, "--out", "run", *QUICK, "--set", "train.challenger_steps=1000000"
    assert "do not fit one iteration" in desk.call("run", *long, "--hours", 0.5, status=2).stderr
    assert not list(desk.run.glob("iterations/*/*.pt"))


def test_a_challenger_that_overruns_is_given_up_and_the_run_still_ends(copied):
    (copied.run / "iterations/03").mkdir()
    (copied.run / "iterations/03/size.json").write_text('{"effort": 10000}')
    hours = (copied.read("clock.json")["seconds"] + 45) / 3600
    copied.call("run", "--out", "run", "--hours", hours, "--tuner", "none")
    summary = copied.read()
    assert (summary["status"], summary["ended_by"]) == ("finished", "the time ran out in iteration 3")
    assert summary["sealed"]["champion"]["ap50"] is not None


def test_a_lost_mlflow_server_stops_nothing_leaks_nothing_and_is_caught_up_with(copied):
    del copied.environment["PYTHONPATH"]  # the watcher blocks sockets
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        copied.environment |= {
            "MLFLOW_TRACKING_URI": f"http://me:hunter2@127.0.0.1:{port}",
            "no_proxy": "127.0.0.1",
        }
        shown = copied.call("run", "--out", "run")
    assert "MLflow is behind" in shown.stderr
    command = [
        sys.executable,
        "-P",
        "-m",
        "mlflow",
        "server",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--workers",
        "1",
    ]
    environment = copied.environment | QUIET | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    del environment["MLFLOW_TRACKING_URI"]
    (store := copied.root / "server").mkdir()
    server = psutil.Popen(
        [*command, "--backend-store-uri", "sqlite:///mlflow.db"],
        cwd=store,
        env=environment,
        stderr=subprocess.DEVNULL,
    )
    try:
        while not any(c.status == "LISTEN" and c.laddr.port == port for c in psutil.net_connections()):
            assert server.poll() is None
            time.sleep(0.3)
        again = [copied.call("run", "--out", "run") for _ in range(2)]
    finally:
        for each in (*server.children(recursive=True), server):
            each.kill()
    client, parents, children = copied.tracked(f"sqlite:///{store}/mlflow.db")
    assert [each.info.status for each in parents + children] == ["FINISHED"] * 4
    assert len(list(store.rglob("batch.png"))) == 2
    assert set(client.get_registered_model("crackloop-run").aliases) == {"champion", "best"}
    written = [
        path.read_bytes() for folder in (store, copied.run) for path in folder.rglob("*") if path.is_file()
    ]
    assert not any(b"hunter2" in each for each in written)
    assert not any("hunter2" in each.stdout + each.stderr for each in (shown, *again))


def test_a_locked_store_stops_nothing(finished, copied):
    shutil.copytree(finished.mlruns, copied.mlruns)
    with sqlite3.connect(copied.mlruns / "mlflow.db") as holder:
        holder.execute("BEGIN EXCLUSIVE")
        shown = copied.call("run", "--out", "run", "--set", f"mlruns={copied.mlruns}").stderr
    assert "MLflow is behind" in shown
    assert copied.read() == finished.read()


@pytest.mark.parametrize(
    "uri", ["https://me:s3cret@host/a", "postgresql://me:s3@cr/et@host/a", "http://host/a?token=s3cret"]
)
def test_credentials_are_taken_out_of_a_message(uri):
    assert (
        without_credentials(f"no answer from {uri} at all")
        == f"no answer from {uri.split(':')[0]}://host/a at all"
    )


def test_status_knows_a_killed_run_and_a_folder_without_one(copied):
    (copied.run / "summary.json").write_text(json.dumps(copied.read() | {"status": "running"}))
    assert copied.call("status", "run").stdout.startswith("Stopped")
    assert "holds no run" in copied.call("status", "home", status=2).stderr
