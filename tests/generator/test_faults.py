"""Real Blender processes that crash, hang or cannot finish a flight."""

import signal
import subprocess
import sys

import psutil
import pytest

from generator import batch
from generator.batch import render_batch
from generator.errors import RenderError
from generator.output import BatchFolder
from tests.generator.support import request_for
from tests.support import batch_rows

REQUEST = request_for(count=40, size_px=32)


def blenders(parent=None):
    children = psutil.Process(parent).children(recursive=True)
    return [each for each in children if "generator.blender.worker" in each.cmdline()]


def pictures(out):
    return {path.name: path.read_bytes() for path in out.glob("JPEGImages/*") if path.is_file()}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    render_batch(REQUEST, out := tmp_path_factory.mktemp("whole"), 1)
    return pictures(out)


@pytest.mark.parametrize("fault", [signal.SIGSEGV, signal.SIGSTOP])
def test_a_worker_that_crashes_or_hangs_is_replaced(tmp_path, monkeypatch, whole, fault):
    monkeypatch.setattr(batch, "_PATIENCE_S", 8)
    struck = []

    def strike(frames):
        if frames and not struck:
            struck.extend(blenders())
            struck[0].send_signal(fault)

    render_batch(REQUEST, tmp_path, 1, strike)
    assert not struck[0].is_running()
    assert (pictures(tmp_path), BatchFolder(tmp_path).skipped()) == (whole, {})


def test_a_worker_that_swells_retires_and_is_replaced(tmp_path, monkeypatch, whole):
    (tmp_path / "sitecustomize.py").write_text(
        "import itertools, resource, types\n"
        "peaks = itertools.count(1000, 400_000)\n"
        "resource.getrusage = lambda who: types.SimpleNamespace(ru_maxrss=next(peaks))\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    started, real = [], batch.in_blender
    monkeypatch.setattr(
        batch, "in_blender", lambda *a, **task: started.append(task["flights"]) or real(*a, **task)
    )
    render_batch(REQUEST, tmp_path / "out", 1)
    assert [each[0] for each in started] == [0, 4, 8]
    assert pictures(tmp_path / "out") == whole


def blocked(out, *frames):
    """A folder where a picture should go makes Blender's process fail at that frame."""
    BatchFolder(out).begin(REQUEST.model_dump_json())
    for frame in frames:
        (out / f"JPEGImages/frame_{frame:06d}.jpg").mkdir()


def test_a_flight_that_always_fails_is_skipped_whole_and_counted(tmp_path, whole):
    blocked(tmp_path, 2)
    render_batch(REQUEST, tmp_path, 1)
    skipped = BatchFolder(tmp_path).skipped()
    assert list(skipped) == [f"frame_00000{frame}.jpg" for frame in range(4)]
    assert "IsADirectoryError" in skipped["frame_000002.jpg"]
    assert pictures(tmp_path) == {name: each for name, each in whole.items() if name not in skipped}
    assert {row["image"] for row in batch_rows(tmp_path)} == set(pictures(tmp_path))


def test_repeated_failure_ends_the_batch_and_a_resume_loses_nothing(tmp_path, monkeypatch, whole):
    monkeypatch.setattr(batch, "_TRIES", 1)
    blocked(tmp_path, 2, 9)
    with pytest.raises(RenderError, match="IsADirectoryError"):
        render_batch(REQUEST, tmp_path, 1)
    for path in tmp_path.glob("JPEGImages/*/"):
        path.rmdir()
    render_batch(REQUEST, tmp_path, 1)
    assert pictures(tmp_path) == whole


def test_even_a_hung_worker_ends_with_a_killed_parent(tmp_path):
    BatchFolder(tmp_path).begin(request_for(count=4000, size_px=32).model_dump_json())
    script = (
        "import sys, pathlib; from generator.batch import *; out = pathlib.Path(sys.argv[1]);"
        "render_batch(BatchFolder(out).read_request(), out, 1, lambda frames: frames and print(flush=True))"
    )
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        (worker,) = blenders(parent.pid)
        worker.suspend()
        parent.kill()
    _, alive = psutil.wait_procs([worker], timeout=2)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
