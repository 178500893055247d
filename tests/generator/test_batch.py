"""Whole batches, with real Blender."""

import shutil

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from evaluator.datasets.reading import read_photos
from generator.batch import render_batch
from generator.errors import RequestError
from generator.formats import write_coco, write_yolo
from generator.output import BatchFolder
from generator.parameters import PARAMETERS, built_in_distributions
from generator.process import in_blender
from generator.request import Request, Settings
from generator.scenes.files import BUILT_IN, load_scenes
from tests.generator.support import blender, request_for, slab, wall_scene
from tests.support import batch_rows, snapshot

REQUEST = Request(
    scenes=load_scenes(BUILT_IN, 0),
    distributions=built_in_distributions(),
    count=48,
    size_px=128,
    seed=0,
    settings=Settings(undamaged_share=0.25, camera="zenmuse-p1-35"),
)


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    out = tmp_path_factory.mktemp("batch")
    render_batch(REQUEST, out, workers=2)
    return out


def mask_of(out, name):
    return np.asarray(Image.open(out / "SegmentationObject" / f"{name}.png"))


def contents(out):
    return {path.relative_to(out): path.read_bytes() for path in out.rglob("*.*")}


def test_voc_coco_yolo_and_masks_agree(batch, tmp_path):
    frames, folder = read_photos(batch), BatchFolder(shutil.copytree(batch, tmp_path / "copy"))
    write_coco(folder)
    write_yolo(folder)
    coco = COCO(folder.root / "coco.json")
    assert {each.surface for each in frames} == set(REQUEST.distributions)
    assert {each.structure for each in frames} == {"building", "bridge"}
    assert 12 <= sum(not len(each.boxes) for each in frames) <= 18
    for frame, image in zip(frames, coco.dataset["images"], strict=True):
        mask, lines = (
            mask_of(batch, frame.id),
            (folder.root / f"yolo/labels/{frame.id}.txt").read_text().splitlines(),
        )
        assert (mask.shape, mask.max(), image["file_name"]) == ((85, 128), len(frame.boxes), frame.path.name)
        for number, (box, line, note) in enumerate(
            zip(frame.boxes, lines, coco.imgToAnns[image["id"]], strict=True), 1
        ):
            rows, columns = np.nonzero(mask == number)
            assert box.tolist() == [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
            assert note["bbox"] == [*box[:2], *box[2:] - box[:2]]
            assert (coco.annToMask(note) == (mask == number)).all()
            middle, size = np.array(line.split()[1:], float).reshape(2, 2) * [128, 85]
            assert [*middle - size / 2, *middle + size / 2] == pytest.approx(box, abs=0.01)


def test_every_drawn_value_is_recorded_within_its_range(batch):
    records = [each for each in BatchFolder(batch).records() if each["objects"]]
    assert len({each["weather"] for each in records}) > 1 < len({each["flight"] for each in records})
    for record in records:
        values, shared = record | record["objects"][0]["cracks"][0], REQUEST.distributions[record["surface"]]
        for name in PARAMETERS.keys() - {"weight"}:
            low, high = getattr(shared, name)
            assert low <= values[name] <= high


def test_workers_and_stops_do_not_change_a_batch(batch, tmp_path):
    """This also fails if Cycles shows the texture of an earlier flight."""
    render_batch(REQUEST, tmp_path / "alone", workers=1)
    assert contents(tmp_path / "alone") == contents(batch)
    stopped = shutil.copytree(batch, tmp_path / "stopped")
    for name in (
        "metadata.csv",
        "JPEGImages/frame_000000.jpg",
        *(f"flights/00000{k}.csv" for k in (0, 5, 9)),
    ):
        (stopped / name).unlink()
    kept = stopped / "JPEGImages/frame_000047.jpg"
    written = kept.stat().st_mtime_ns
    render_batch(REQUEST, stopped, workers=3)
    assert contents(stopped) == contents(batch)
    assert kept.stat().st_mtime_ns == written


def test_other_files_are_never_overwritten(batch):
    before = snapshot(batch)
    with pytest.raises(RequestError, match="another batch"):
        render_batch(REQUEST.model_copy(update={"seed": 1}), batch, workers=1)
    assert snapshot(batch) == before


def test_a_line_that_no_camera_can_see_is_named_and_the_folder_stays_usable(tmp_path):
    parts = {"wall": slab(), "cover": slab("concrete", (-3, -0.3, 0), thickness_m=0.1)}
    with pytest.raises(RequestError, match=r"clear view .* 'level'"):
        render_batch(request_for(wall_scene(components=parts, flights=[{"kind": "inspection"}])), tmp_path, 1)
    render_batch(request_for(size_px=32), tmp_path, 1)
    assert len(batch_rows(tmp_path)) == 1


def test_the_blend_of_a_frame_renders_that_frame(batch, tmp_path):
    record = max(
        BatchFolder(batch).records(), key=lambda each: each["surface"] == "masonry" and each["cracks"]
    )
    list(
        in_blender(
            "shoot.save_frame", root=batch, frame=int(record["image"][6:12]), out=tmp_path / "frame.blend"
        )
    )
    script = (
        "bpy.ops.wm.open_mainfile(filepath=sys.argv[1])\nbpy.context.scene.render.filepath = sys.argv[2]\n"
    )
    blender(
        script + "bpy.ops.render.render(write_still=True)", tmp_path / "frame.blend", tmp_path / "again.png"
    )
    first, again = (
        np.asarray(Image.open(each).convert("L")).ravel()
        for each in (batch / "JPEGImages" / record["image"], tmp_path / "again.png")
    )
    assert np.corrcoef(first, again)[0, 1] > 0.9
