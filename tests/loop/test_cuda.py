"""The detector on a GPU. Skipped without one."""

import subprocess

import numpy as np
import psutil
import pytest
import torch
from PIL import Image

from evaluator.datasets.reading import read_photos
from evaluator.mining.evaluation import evaluate
from evaluator.mining.matching import match
from evaluator.scale import Scale
from loop.detector.jobs import Card
from loop.detector.process import open_detector
from loop.detector.staging import samples, staged
from loop.errors import TrainingLost, UsageError
from tests.loop.test_detector import ENOUGH, job, private_settings, weights_of  # noqa: F401
from tests.support import write_dataset

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    root = tmp_path_factory.mktemp("cuda")
    photos = [each for each in read_photos(write_dataset(root / "data")) if each.surface == "plaster"]
    photos = [staged(each, Scale(64), root / "staged") for each in photos]
    others = set(psutil.Process().children())
    with open_detector(root / "log", "auto", 2, 2) as detector:
        detector.prepare("yolov8n.yaml", 0, start := root / "start.pt")
        (worker,) = set(psutil.Process().children()) - others
        yield detector, photos, start, worker


def test_it_learns_and_the_processor_gives_the_same_answers(bench, tmp_path):
    detector, photos, start, _ = bench
    assert (detector.device[:6], detector.lanes) == ("cuda:0", 1)
    detector.train([job(samples(photos), start=start, out=(out := tmp_path / "out.pt"), **ENOUGH)], "")
    on_gpu = detector.predict(out, photos, 64)
    assert evaluate(match(photos, on_gpu)).ap50 > 0.8
    with open_detector(tmp_path / "log", "cpu", 1) as processor:
        for name, each in processor.predict(out, photos, 64).items():
            assert each.scores.max(initial=0) == pytest.approx(on_gpu[name].scores.max(initial=0), abs=0.02)


def test_a_stopped_training_with_masks_goes_on_to_the_same_weights(bench, tmp_path):
    detector, photos, start, _ = bench
    real = samples(photos)
    with Image.open(real[0].path) as picture:
        Image.new("L", picture.size, 1).save(mask := tmp_path / "mask.png")
    frames = [real[0].model_copy(update={"mask": mask})]
    whole, resumed = (
        job(real, frames, start=start, out=tmp_path / f"{name}.pt", steps=8, epoch_steps=3)
        for name in ("whole", "resumed")
    )
    list(detector.advances([whole.model_copy(update={"progress": tmp_path / "resumed.unfinished"})]))
    detector.train([resumed], "")
    np.testing.assert_equal(weights_of(resumed.out), weights_of(whole.out))


def test_a_trial_leaves_the_features(bench, tmp_path):
    detector, photos, start, _ = bench
    trial = job([], samples(photos), start=start, out=tmp_path / "out.pt", steps=2, new_head=True)
    detector.train([trial], "")
    before, after = weights_of(start), weights_of(trial.out)
    moved = {name.split(".")[1] for name in before if not np.allclose(before[name], after[name], atol=1e-3)}
    assert moved == {"22"}


def test_a_finished_job_leaves_the_memory_to_blender_and_no_loader_behind(bench, tmp_path):
    detector, photos, start, worker = bench

    def held_mib():
        query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
        rows = subprocess.check_output(query, text=True).splitlines()
        return dict(map(int, row.split(",")) for row in rows)[worker.pid]

    large = job(samples(photos), start=start, out=tmp_path / "out.pt", steps=3, size_px=640, batch=64)
    busy = max(held_mib() for _ in detector.advances([large]))
    assert held_mib() < busy / 4
    assert not worker.children()


def test_a_training_still_gets_the_gpu_after_an_export(bench, tmp_path):
    _, photos, start, _ = bench
    with open_detector(tmp_path / "log", "cuda:0", 2) as detector:
        detector.export(start, Card(format=1, scale=Scale(64), confidence=0.5), tmp_path / "model.onnx")
        detector.train([job(samples(photos), start=start, out=tmp_path / "out.pt", steps=2)], "")
        assert len(detector.predict(tmp_path / "out.pt", photos[:1], 64)) == 1


def test_too_little_memory_costs_that_training_only(bench, tmp_path, monkeypatch):
    _, photos, start, _ = bench
    share = 2**30 / torch.cuda.get_device_properties(0).total_memory
    monkeypatch.setenv("PYTORCH_ALLOC_CONF", f"per_process_memory_fraction:{share}")
    small = job(samples(photos), start=start, out=tmp_path / "out.pt", steps=2)
    with open_detector(tmp_path / "log", "cuda:0", 2) as detector:
        with pytest.raises(TrainingLost, match=r"lower train\.batch"):
            detector.train([small.model_copy(update={"size_px": 640, "batch": 64})], "")
        assert not small.out.exists()
        detector.train([small], "")
    assert small.out.exists()


def test_a_missing_gpu_is_named(tmp_path):
    name = f"cuda:{torch.cuda.device_count()}"
    with open_detector(tmp_path / "log", name, 1) as detector, pytest.raises(UsageError, match=name):
        detector.prepare("yolov8n.yaml", 0, tmp_path / "start.pt")
