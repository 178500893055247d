"""With real Blender."""

import shutil

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from evaluator.voc import read_dataset
from generator.batch import render_batch
from generator.errors import RequestError
from generator.parameters import SURFACES, built_in_distributions
from generator.request import Request
from generator.scene import BUILT_IN, Scene, load_scene
from tests.support import batch_rows, snapshot

REQUEST = Request(
    scenes=tuple(map(load_scene, BUILT_IN)),
    distributions=built_in_distributions(),
    count=32,
    size_px=96,
    seed=0,
    undamaged_share=0.25,
)
WALL = {
    "name": "wall",
    "surface": "plaster",
    "facing": "south",
    "origin_m": [0, 0, 0],
    "size_m": [10, 10],
    "meta_annotations": [{"line_m": [[4.7, 4.7], [5.3, 5.3]]}],
}


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    out = tmp_path_factory.mktemp("batch")
    render_batch(REQUEST, out, workers=2)
    return out


def pixels(out, name):
    mask = np.asarray(Image.open(out / "SegmentationObject" / f"{name}.png"))
    return np.asarray(Image.open(out / "JPEGImages" / f"{name}.jpg").convert("L"), float), mask


def contents(out):
    return {path.relative_to(out): path.read_bytes() for path in out.rglob("*.*") if path.suffix != ".log"}


def render_wall(out, *others, **values):
    clean = {"weathering": (0, 0), "blur_px": (0, 0), "distance_m": (1, 1), "length_pct": (100, 100)}
    request = Request(
        scenes=(Scene(format=1, structure="test", components=[WALL, *others]),),
        distributions={"plaster": REQUEST.distributions["plaster"].changed(clean | values)},
        count=8,
        size_px=128,
        seed=3,
        undamaged_share=0,
    )
    render_batch(request, out, workers=2)
    return [pixels(out, f"frame_{index:06d}") for index in range(8)]


def test_a_batch_is_a_voc_dataset_whose_boxes_fit_its_masks(batch):
    frames = read_dataset(batch).photos
    assert {(each.structure, each.surface) for each in frames} == {
        ("building", "plaster"),
        ("building", "masonry"),
        ("bridge", "concrete"),
        ("bridge", "asphalt"),
    }
    assert len(frames) == 32
    assert 8 <= sum(not len(each.boxes) for each in frames) <= 16
    for frame in frames:
        _, mask = pixels(batch, frame.id)
        assert mask.max() == len(frame.boxes)
        for number, box in enumerate(frame.boxes, start=1):
            rows, columns = np.nonzero(mask == number)
            assert box.tolist() == [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def test_each_flight_shows_its_own_texture(batch):
    """Cycles once kept the texture of an earlier flight."""
    redness = {surface: [] for surface in SURFACES}
    for row in batch_rows(batch):
        red, _, blue = np.median(Image.open(batch / "JPEGImages" / row["image"]), axis=(0, 1))
        redness[row["surface"]].append(red / blue)
    assert np.median(redness["masonry"]) > 1.5
    assert max(redness["concrete"] + redness["asphalt"]) < 1.4


def test_workers_and_stops_do_not_change_a_batch(batch, tmp_path):
    render_batch(REQUEST, tmp_path / "alone", workers=1)
    assert contents(tmp_path / "alone") == contents(batch)
    stopped = shutil.copytree(batch, tmp_path / "stopped")
    for name in ("metadata.csv", "flights/000000.json", "JPEGImages/frame_000000.jpg"):
        (stopped / name).unlink()
    kept = stopped / "JPEGImages/frame_000031.jpg"
    written = kept.stat().st_mtime_ns
    render_batch(REQUEST, stopped, workers=2)
    assert contents(stopped) == contents(batch)
    assert kept.stat().st_mtime_ns == written


def test_other_files_are_never_overwritten(batch):
    before = snapshot(batch)
    with pytest.raises(RequestError, match="another batch"):
        render_batch(REQUEST.model_copy(update={"seed": 1}), batch, workers=1)
    assert snapshot(batch) == before


def test_masks_lie_on_the_dark_pixels_and_depth_makes_them_dark(tmp_path):
    deep = render_wall(tmp_path / "deep", thickness_mm=(20, 20), depth_mm=(80, 80))
    shallow = render_wall(tmp_path / "shallow", thickness_mm=(20, 20), depth_mm=(1, 1))
    for (grey, mask), (faint, _) in zip(deep, shallow, strict=True):
        dark = grey < 0.6 * np.median(grey)
        assert dark.any()
        assert (mask[dark] > 0).mean() > 0.97
        assert dark[ndimage.binary_erosion(mask)].mean() > 0.6
        assert grey[mask > 0].mean() < 0.8 * faint[mask > 0].mean()


def test_what_is_hidden_is_not_labelled(tmp_path):
    cover = WALL | {"name": "cover", "surface": "concrete", "origin_m": [5, -0.15, 0], "thickness_m": 0.15}
    values = {"thickness_mm": (20, 20), "depth_mm": (80, 80)}
    frames = render_wall(tmp_path / "half", cover | {"meta_annotations": []}, **values)
    assert sum(mask.any() for _, mask in frames) >= 6
    for grey, mask in frames:
        core = ndimage.binary_erosion(mask)
        assert not core.any() or (grey[core] < 0.6 * np.median(grey)).mean() > 0.6
    with pytest.raises(RequestError, match="clear view of 'wall'"):
        render_wall(tmp_path / "whole", cover | {"meta_annotations": [], "origin_m": [0, -0.15, 0]}, **values)
