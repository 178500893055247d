"""With real ultralytics."""

import os
import socket
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch
import torchvision
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file

from evaluator.datasets.reading import read_photos
from evaluator.mining.evaluation import evaluate
from evaluator.mining.matching import match
from evaluator.scale import Scale
from loop.detector.jobs import Sample, Train
from loop.detector.process import open_detector
from loop.detector.schedule import schedule, step_size_px
from loop.detector.staging import samples, staged
from loop.detector.yolo.feed import ScheduledPictures
from loop.detector.yolo.optimiser import orthogonalised
from loop.errors import DetectorError, UnreachableModel, UsageError
from tests.support import write_dataset

# Learns nearly all of the drawn lines. Which few it misses hangs on the processor's rounding.
ENOUGH = {"steps": 153, "learning_rate": 0.004, "mosaic": 0}


def job(real, rendered=(), **changes):
    usual = {"start": Path(), "out": Path(), "steps": 40, "batch": 8, "size_px": 64, "seed": 0}
    usual |= {"real_share": 0.5, "real_finish": 0.25, "learning_rate": 0.002, "mosaic": 0.5}
    return Train(real=real, rendered=rendered, **usual | changes)


def weights_of(path):
    return {
        name: each.numpy()
        for name, each in torch.load(path, weights_only=False)["model"].state_dict().items()
    }


@pytest.fixture(autouse=True)
def private_settings(tmp_path, monkeypatch):
    """Loading a checkpoint imports ultralytics."""
    monkeypatch.setenv("YOLO_CONFIG_DIR", str(tmp_path))
    monkeypatch.setenv("YOLO_OFFLINE", "1")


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
    detector.train([job(samples, start=start, out=out, **ENOUGH)], "")
    assert evaluate(match(photos, detector.predict(start, photos, 64))).ap50 < 0.4
    assert evaluate(match(photos, detector.predict(out, photos, 64))).ap50 > 0.8
    assert detector.prepare(str(out), 0, tmp_path / "again.pt") == Scale(64)


def test_the_saved_weights_are_those_of_the_last_step_and_no_average(bench, tmp_path, monkeypatch):
    from loop.detector.yolo.training import _Trainer

    detector, _, samples = bench
    start, out = tmp_path / "start.pt", tmp_path / "out.pt"
    detector.prepare("yolov8n.yaml", 0, start)
    monkeypatch.chdir(tmp_path)
    trainer = _Trainer(job(samples, start=start, out=out, steps=4), "cpu", 1, lambda: None, lambda: None)
    trainer.train()
    saved = weights_of(out)
    for name, last in trainer.model.half().state_dict().items():
        np.testing.assert_array_equal(saved[name], last.numpy(), name)


@pytest.mark.parametrize("model", ["yolov9t.yaml", "yolov10n.yaml", "yolo11n.yaml", "yolo26n.yaml"])
def test_other_architectures_train_and_predict(bench, tmp_path, model):
    detector, photos, samples = bench
    start, out = tmp_path / "start.pt", tmp_path / "out.pt"
    detector.prepare(model, 0, start)
    detector.train([job(samples, start=start, out=out, steps=2)], "")
    assert len(detector.predict(out, photos[:1], 64)[photos[0].id].scores) > 0


def test_two_trainings_side_by_side_equal_the_same_two_in_turn(bench, tmp_path):
    _, photos, samples = bench
    found = []
    for cores, lanes in ((2, 2), (1, 1)):
        with open_detector(tmp_path / "log", "cpu", cores, lanes) as detector:
            detector.prepare("yolov8n.yaml", 0, start := tmp_path / "start.pt")
            jobs = [
                job(samples, start=start, out=tmp_path / f"{lanes}{steps}.pt", steps=steps)
                for steps in (2, 5)
            ]
            detector.train(jobs, "")
            predictions = detector.predict(jobs[1].out, photos[:5], 64)
            found.append(
                ([weights_of(each.out) for each in jobs], [each.boxes for each in predictions.values()])
            )
    np.testing.assert_equal(*found)
    assert not np.array_equal(*(each["model.0.conv.weight"] for each in found[0][0]))


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_the_threads_of_a_training_share_no_core_until_it_ends(bench, tmp_path):
    cores, others = os.sched_getaffinity(0), psutil.Process().children()
    with open_detector(tmp_path / "log", "cpu", 2) as detector:
        detector.prepare("yolov8n.yaml", 0, start := tmp_path / "start.pt")
        (worker,) = set(psutil.Process().children()) - set(others)

        def busiest():
            return [
                os.sched_getaffinity(each.id)
                for each in sorted(worker.threads(), key=lambda t: -t.user_time)[:2]
            ]

        steps = detector.advances([job(bench[2], start=start, out=tmp_path / "out.pt", steps=20)])
        one, other = [busiest() for _ in steps][10]
        assert (one & other, one | other) == (set(), cores)
        assert busiest() == [cores, cores]


def test_a_failure_in_one_lane_leaves_no_weights_and_no_stale_replies(bench, tmp_path):
    with open_detector(tmp_path / "log", "cpu", 2, 2) as detector:
        detector.prepare("yolov8n.yaml", 0, start := tmp_path / "start.pt")
        good = job(bench[2], start=start, out=tmp_path / "good.pt", steps=500)
        with pytest.raises(DetectorError):
            detector.train([good, job(bench[2], start=tmp_path / "lost.pt", out=tmp_path / "bad.pt")], "")
        assert [each.name for each in tmp_path.glob("*.pt")] == ["start.pt"]
        assert len(detector.predict(start, bench[1][:3], 64)) == 3


@pytest.mark.parametrize("model", ["yolov8n.yaml", "yolo26n.yaml"])
def test_a_stopped_training_goes_on_from_its_last_epoch_to_the_same_weights(bench, tmp_path, model):
    detector, _, samples = bench
    detector.prepare(model, 0, start := tmp_path / "start.pt")
    whole, resumed, marked, other = (
        job(samples, start=start, out=tmp_path / f"{name}.pt", steps=8, epoch_steps=3, seed=name == "other")
        for name in ("whole", "resumed", "marked", "other")
    )
    list(detector.advances([whole.model_copy(update={"progress": tmp_path / "resumed.unfinished"})]))
    state = torch.load(tmp_path / "resumed.unfinished")
    assert state["steps"] == 6
    state["model"]["model.0.bn.bias"] += 5
    for name in ("marked", "other"):
        torch.save(state, tmp_path / f"{name}.unfinished")
    detector.train([resumed, marked, other], "")
    np.testing.assert_equal(weights_of(resumed.out), weights_of(whole.out))
    assert (
        weights_of(marked.out)["model.0.bn.bias"].min() > 4 > weights_of(other.out)["model.0.bn.bias"].max()
    )
    assert not list(tmp_path.glob("*.unfinished"))


def test_a_trial_replaces_the_head_and_leaves_the_features(bench, tmp_path):
    detector, _, samples = bench
    detector.prepare("yolov8n.yaml", 0, start := tmp_path / "start.pt")
    trial = job(
        [], samples, start=start, out=tmp_path / "out.pt", steps=2, seed=1, new_head=True, learning_rate=1e-5
    )
    detector.train([trial], "")
    before, after = weights_of(start), weights_of(trial.out)
    moved = {name for name in before if not np.allclose(before[name], after[name], atol=1e-3)}
    assert "model.22.cv2.0.0.conv.weight" in moved
    assert all(name.startswith("model.22.") for name in moved)


def test_masks_teach_the_features_and_leave_a_stock_model(bench, tmp_path):
    detector, _, samples = bench
    detector.prepare("yolov8n.yaml", 0, start := tmp_path / "start.pt")
    with Image.open(samples[0].path) as picture:
        Image.new("L", picture.size, 1).save(mask := tmp_path / "mask.png")
    frames = {"plain": samples[0], "masked": samples[0].model_copy(update={"mask": mask})}
    jobs = [
        job([], [each], start=start, out=tmp_path / f"{name}.pt", steps=2) for name, each in frames.items()
    ]
    detector.train(jobs, "")
    plain, masked = (weights_of(each.out) for each in jobs)
    assert not np.array_equal(plain["model.2.cv1.conv.weight"], masked["model.2.cv1.conv.weight"])
    assert masked.keys() == weights_of(start).keys()
    assert b"loop.detector" not in jobs[1].out.read_bytes()


@pytest.mark.parametrize("shape", [(3, 16, 144), (2, 64, 32)])
def test_an_update_keeps_its_directions_and_evens_out_their_sizes(shape):
    torch.manual_seed(0)
    gradients = torch.randn(shape) * torch.linspace(1, 8, shape[1])[:, None]
    left, _, right = torch.linalg.svd(gradients, full_matrices=False)
    sizes = left.mT @ orthogonalised(gradients) @ right.mT
    assert torch.allclose(sizes, sizes.diagonal(0, 1, 2).diag_embed(), atol=1e-3)
    assert 0.6 < sizes.diagonal(0, 1, 2).min() < sizes.max() < 1.3


@pytest.mark.parametrize("rank", [1, 3, 64])
def test_a_gradient_of_few_directions_gains_no_others_from_rounding(rank):
    torch.manual_seed(rank)
    gradients = torch.randn(2, 64, rank) @ torch.randn(2, rank, 576)
    sizes = torch.linalg.svdvals(orthogonalised(gradients))
    assert sizes.max() < 1.3
    assert (sizes[:, rank:] < 0.01).all()
    assert not orthogonalised(0 * gradients).any()


@pytest.mark.parametrize("size_px", [64, 96, 128, 160, 224, 256, 640, 1088])
@pytest.mark.parametrize("steps", [1, 2, 7, 300])
def test_pictures_grow_to_the_full_size_in_whole_strides(size_px, steps):
    growing, fixed = (job([], size_px=size_px, steps=steps, growing=each) for each in (True, False))
    sizes = [step_size_px(growing, step) for step in range(steps)]
    assert {sizes[0], *sizes[2 * steps // 3 :]} == {size_px}
    assert sizes[1:] == sorted(sizes[1:])
    assert min(sizes) >= max(size_px / 2, min(size_px, 128))
    assert not any(each % (32 if size_px % 64 else 64) for each in sizes)
    assert {step_size_px(fixed, step) for step in range(steps)} == {size_px}
    head = growing.model_copy(update={"new_head": True})
    assert {step_size_px(head, step) for step in range(steps)} == {size_px}


def test_a_growing_training_feeds_whole_batches_of_one_size_and_resumes_to_the_same_weights(bench, tmp_path):
    detector, _, samples = bench
    detector.prepare("yolov8n.yaml", 0, start := tmp_path / "start.pt")
    usual = {"start": start, "size_px": 224, "growing": True, "steps": 6, "epoch_steps": 2, "batch": 2}
    whole, resumed = (job(samples, out=tmp_path / f"{name}.pt", **usual) for name in ("whole", "resumed"))
    pictures = ScheduledPictures(whole)
    sizes = [len(pictures[place].pixels) for place in range(12)]
    assert sizes[::2] == sizes[1::2] == [224, 128, 160, 160, 224, 224]
    list(detector.advances([whole.model_copy(update={"progress": tmp_path / "resumed.unfinished"})]))
    detector.train([resumed], "")
    np.testing.assert_equal(weights_of(resumed.out), weights_of(whole.out))


def test_an_imagenet_backbone_sees_what_it_saw_in_its_own_training(bench, tmp_path):
    detector, photos, samples = bench
    name, start = "timm/resnet18.a1_in1k", tmp_path / "start.pt"
    try:
        detector.prepare(name, 0, start)
    except UnreachableModel:
        pytest.skip("needs the Hugging Face hub")
    resnet = torchvision.models.resnet18().eval()
    resnet.load_state_dict(load_file(hf_hub_download(name, "model.safetensors")))
    picture = torch.rand(1, 3, 64, 64, generator=torch.Generator().manual_seed(0))
    normalised = torchvision.transforms.functional.normalize(
        picture, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
    )
    ours = torch.load(start, weights_only=False)["model"].float().eval().model[0].m
    inner = np.s_[..., 2:-2, 2:-2]  # padding is black for one and grey for the other
    assert torch.allclose(ours[:2](picture)[inner], resnet.bn1(resnet.conv1(normalised))[inner], atol=0.1)
    features = resnet.maxpool(resnet.relu(resnet.bn1(resnet.conv1(normalised))))
    theirs = torch.nn.Sequential(*list(resnet.children())[4:8])(features)
    assert torch.allclose(ours[4:](features), theirs, atol=0.02 * theirs.max().item())
    detector.train([job(samples, start=start, out=tmp_path / "out.pt", steps=2)], "")
    assert len(detector.predict(tmp_path / "out.pt", photos[:1], 64)[photos[0].id].scores) > 0


def test_a_model_with_other_classes_is_a_start_but_no_crack_detector(bench):
    detector, photos, samples = bench
    folder = samples[0].path.parents[1]
    from ultralytics.nn.tasks import DetectionModel

    theirs, start, out = folder / "theirs.pt", folder / "start.pt", folder / "out.pt"
    torch.save({"model": DetectionModel("yolov8n.yaml", nc=80, verbose=False), "train_args": {}}, theirs)
    detector.prepare(str(theirs), 0, start)
    with pytest.raises(UsageError, match="80 classes"):
        detector.predict(start, photos, 64)
    detector.train([job(samples, start=start, out=out, steps=1, learning_rate=1e-6)], "")
    before, after = (
        next(torch.load(each, weights_only=False)["model"].parameters()) for each in (theirs, out)
    )
    assert torch.allclose(before, after.float(), atol=1e-3)
    assert len(detector.predict(out, photos[:1], 64)[photos[0].id].scores) > 0


def test_a_diverging_training_leaves_no_weights(bench, tmp_path):
    detector, _, samples = bench
    start, out = tmp_path / "start.pt", tmp_path / "out.pt"
    detector.prepare("yolov8n.yaml", 0, start)
    checkpoint = torch.load(start, weights_only=False)
    next(checkpoint["model"].parameters()).data.fill_(torch.nan)
    torch.save(checkpoint, start)
    with pytest.raises(DetectorError, match="not finite"):
        detector.train([job(samples, start=start, out=out)], "")
    assert not out.exists()


def test_a_full_disk_is_named_and_is_no_fault_of_the_training(bench, tmp_path):
    detector, _, samples = bench
    detector.prepare("yolov8n.yaml", 0, start := tmp_path / "start.pt")
    with pytest.raises(DetectorError, match="No space left") as caught:
        list(detector.advances([job(samples, start=start, out=Path("/dev/full"), steps=1)]))
    assert caught.type is DetectorError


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
