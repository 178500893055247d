"""With real ultralytics."""

import socket
from pathlib import Path

import numpy as np
import pytest
import torch

from evaluator.datasets.reading import read_photos
from evaluator.mining.evaluation import evaluate
from evaluator.mining.matching import match
from evaluator.scale import Scale
from loop.detector.jobs import Sample, Train
from loop.detector.process import UnreachableModel, open_detector
from loop.detector.schedule import schedule
from loop.detector.staging import samples, staged
from loop.errors import DetectorError, UsageError
from tests.support import write_dataset


def job(real, rendered=(), **changes):
    usual = {"start": Path(), "out": Path(), "steps": 40, "batch": 8, "size_px": 64, "seed": 0}
    usual |= {"real_share": 0.5, "real_finish": 0.25, "learning_rate": 0.002}
    return Train(real=real, rendered=rendered, **usual | changes)


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    root = tmp_path_factory.mktemp("detector") / "L'Aquila [2009] yolov5s*"
    photos = [each for each in read_photos(write_dataset(root / "data")) if each.surface == "plaster"]
    photos = [staged(each, Scale(64), root / "staged") for each in photos]
    with open_detector(root / "log", "cpu", 2) as detector:
        yield detector, photos, samples(photos)


def test_few_real_photos_fill_their_share_of_every_step_and_the_whole_finish():
    picture = Sample(path=Path(), boxes=[])
    order = schedule(job([picture] * 5, [picture] * 500)).reshape(40, 8)
    assert (order < 5).sum(axis=1).tolist() == [4] * 30 + [8] * 10
    assert np.bincount(order[order < 5]).tolist() == [40] * 5
    assert len(set(order[order >= 5])) == 120
    assert len(schedule(job([picture] * 5))) == len(schedule(job([], [picture] * 5))) == 320


def test_it_learns_and_answers_in_the_original_pixels(bench, tmp_path):
    detector, photos, samples = bench
    start, out = tmp_path / "start.pt", tmp_path / "out.pt"
    detector.prepare("yolov8n.yaml", 0, start)
    detector.train(job(samples, start=start, out=out, steps=153), "")
    assert evaluate(match(photos, detector.predict(start, photos, 64))).ap50 < 0.4
    assert evaluate(match(photos, detector.predict(out, photos, 64))).ap50 > 0.7
    assert detector.prepare(str(out), 0, tmp_path / "again.pt").scale == Scale(64)


@pytest.mark.parametrize("model", ["yolov10n.yaml", "yolo11n.yaml", "yolo26n.yaml"])
def test_other_architectures_train_and_predict(bench, tmp_path, model):
    detector, photos, samples = bench
    start, out = tmp_path / "start.pt", tmp_path / "out.pt"
    detector.prepare(model, 0, start)
    detector.train(job(samples, start=start, out=out, steps=2), "")
    assert len(detector.predict(out, photos[:1], 64)[photos[0].id].scores) > 0


def test_a_model_with_other_classes_is_a_start_but_no_crack_detector(bench, monkeypatch):
    detector, photos, samples = bench
    folder = samples[0].path.parents[1]
    monkeypatch.setenv("YOLO_CONFIG_DIR", str(folder))
    monkeypatch.setenv("YOLO_OFFLINE", "1")
    from ultralytics.nn.tasks import DetectionModel

    theirs, start, out = folder / "theirs.pt", folder / "start.pt", folder / "out.pt"
    torch.save({"model": DetectionModel("yolov8n.yaml", nc=80, verbose=False), "train_args": {}}, theirs)
    detector.prepare(str(theirs), 0, start)
    with pytest.raises(UsageError, match="80 classes"):
        detector.predict(start, photos, 64)
    detector.train(job(samples, start=start, out=out, steps=1, learning_rate=1e-6), "")
    before, after = (
        next(torch.load(each, weights_only=False)["model"].parameters()) for each in (theirs, out)
    )
    assert torch.allclose(before, after.float(), atol=1e-3)
    assert len(detector.predict(out, photos[:1], 64)[photos[0].id].scores) > 0


def test_a_diverging_training_leaves_no_weights(bench, tmp_path, monkeypatch):
    monkeypatch.setenv("YOLO_CONFIG_DIR", str(tmp_path))  # loading a checkpoint imports ultralytics
    monkeypatch.setenv("YOLO_OFFLINE", "1")
    detector, _, samples = bench
    start, out = tmp_path / "start.pt", tmp_path / "out.pt"
    detector.prepare("yolov8n.yaml", 0, start)
    checkpoint = torch.load(start, weights_only=False)
    next(checkpoint["model"].parameters()).data.fill_(torch.nan)
    torch.save(checkpoint, start)
    with pytest.raises(DetectorError, match="not finite"):
        detector.train(job(samples, start=start, out=out), "")
    assert not out.exists()


def test_unusable_models_are_refused(bench, tmp_path):
    (broken := tmp_path / "broken.pt").write_text("not weights")
    cases = {
        "mine.pt": "no such file",
        str(broken): "cannot load",
        "yolov8n-seg.yaml": "not a YOLO box detector",
    }
    for model, cause in cases.items():
        with pytest.raises(UsageError, match=cause):
            bench[0].prepare(model, 0, tmp_path / "start.pt")


def test_a_failed_download_is_told_apart(tmp_path, monkeypatch):
    with socket.socket() as closed:  # bound but not listening: a proxy that refuses everything
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        with open_detector(tmp_path / "log", "cpu", 1) as detector, pytest.raises(UnreachableModel):
            detector.prepare("yolov8n.pt", 0, tmp_path / "start.pt")
