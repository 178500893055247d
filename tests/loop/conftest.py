import json
import os
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support import snapshot, write_dataset

CRACKLOOP = str(Path(sys.executable).with_name("crackloop"))
SMALL = ["--preset", "smoke", "--iterations", "2", "--set", "device=cpu"]
_BRIEF = "device=cpu", "fit.rounds=0", "render.frames=8", "train.steps=4"
QUICK = "--preset", "smoke", "--tuner", "none", *(f"--set={each}" for each in _BRIEF)

# Loaded by every Python process of a run: it notes and blocks each use of the network or of pip.
WATCHER = """
import os, sys
def watch(event, arguments):
    installs = event == "subprocess.Popen" and " install " in f" {' '.join(map(str, arguments[1]))} "
    if installs or event in ("socket.connect", "socket.getaddrinfo"):
        with open(os.environ["WATCHED"], "a") as log:
            print(event, arguments, file=log)
        raise OSError("blocked by the test")
sys.addaudithook(watch)
"""


@dataclass
class Desk:
    """A user's directory and home, from which the real command is run."""

    root: Path

    def __post_init__(self):
        self.run, self.mlruns, self.watched = self.root / "run", self.root / "mlruns", self.root / "watched"
        for folder in ("watcher", "home/.config/Ultralytics", "loop", "generator"):
            (self.root / folder).mkdir(parents=True)
        (self.root / "watcher/sitecustomize.py").write_text(WATCHER)
        for own in ("loop", "generator"):
            (self.root / own / "__init__.py").write_text("raise SystemExit('the package of the user')")
        self.settings = self.root / "home/.config/Ultralytics/settings.json"
        self.settings.write_text('{"mlflow": true}')
        # ultralytics turns its telemetry and its MLflow callback off when it sees pytest.
        self.environment = {
            k: v for k, v in os.environ.items() if not k.startswith(("PYTEST", "XDG", "YOLO", "MLFLOW"))
        }
        self.environment |= {
            "HOME": str(self.root / "home"),
            "PYTHONPATH": str(self.root / "watcher"),
            "WATCHED": str(self.watched),
        }

    def start(self, *arguments, **streams):
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        } | streams
        command = [CRACKLOOP, *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.root, env=self.environment, text=True, **streams)

    def call(self, *arguments, status=0):
        process = self.start(*arguments)
        out, errors = process.communicate(timeout=600)
        assert process.returncode == status, errors
        return subprocess.CompletedProcess(arguments, status, out, errors)

    def read(self, name="summary.json"):
        return json.loads((self.run / name).read_bytes())

    def tracked(self, uri=None):
        """The MLflow client, the parent runs, and the children in order."""
        from loop.tracking.tracker import EXPERIMENT, MlflowClient, store_uri

        client = MlflowClient(uri or store_uri(self.mlruns))
        runs = client.search_runs([client.get_experiment_by_name(EXPERIMENT).experiment_id])
        children = [each for each in runs if "mlflow.parentRunId" in each.data.tags]
        children.sort(key=lambda each: each.info.run_name)
        return client, [each for each in runs if each not in children], children


def wait_for(path, process):
    deadline = time.monotonic() + 300
    while not path.exists():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    root = write_dataset(tmp_path_factory.mktemp("photos"))
    # ultralytics would "mend" a JPEG with bytes after its end, in place.
    with (root / "JPEGImages/train_00.jpg").open("ab") as stream:
        stream.write(b"trailer")
    before = snapshot(root)
    yield root
    assert snapshot(root) == before, "the dataset was written to"


@pytest.fixture(scope="session")
def finished(tmp_path_factory, data):
    desk = Desk(tmp_path_factory.mktemp("finished") / "L'Aquila, città 100%")
    desk.call("run", "--data", data, "--out", "run", *SMALL)
    return desk


@pytest.fixture
def copied(finished, desk):
    shutil.copytree(finished.run, desk.run)
    return desk


def in_browser(url, profile, *more):
    """The page's DOM once its scripts have run. No other host can be reached."""
    if not shutil.which("chromium"):
        pytest.skip("needs chromium")
    off = ["gpu", "quic", "background-networking", "sync", "component-update"]
    flags = ["--headless", "--no-first-run", "--virtual-time-budget=20000", "--dump-dom", *more]
    flags += [f"--disable-{name}" for name in off]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", f"--user-data-dir={profile}"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    return subprocess.run(["chromium", *flags, url], capture_output=True, text=True, timeout=180).stdout


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
