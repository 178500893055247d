"""`predict` and `export`, with a model that has learnt to find a drawn line."""

import csv
import json
import shutil

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw

from evaluator.boxes import areas, as_boxes, hull, overlaps
from evaluator.scale import Scale
from loop.detector.jobs import Card
from loop.detector.process import open_detector
from loop.field.exporting import agreement
from loop.field.model import FieldModel
from tests.loop.conftest import QUICK, Desk
from tests.loop.test_detector import ENOUGH
from tests.support import save, snapshot, voc_xml, wall


def cracked(seed, size=(200, 160), place=(0, 0)):
    """A wall with a line, and the line's box."""
    picture, (x, y) = wall(seed, size), np.random.default_rng(seed).integers(4, 24, 2) + place
    ImageDraw.Draw(picture).line(box := [int(x), int(y), int(x) + 60, int(y) + 56], "black", 5)
    return picture, box


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """On tiles, so that a photo that is screened whole would show nothing."""
    desk = Desk(tmp_path_factory.mktemp("field"))
    for number in range(40):
        picture, box = cracked(number, place=(number % 3 * 50, number % 2 * 70))
        save(desk.root / f"photos/wall_{number}.jpg", picture)
        save(desk.root / f"photos/wall_{number}.xml", voc_xml(picture.size, [box]))
    settings = ["scale=96", "score_sealed=false", "expand=0"]
    settings += [f"train.{name}={value}" for name, value in (ENOUGH | {"steps": 400}).items()]
    desk.call(
        "run",
        "--data",
        "photos",
        "--out",
        "run",
        *QUICK,
        "--iterations",
        0,
        *(f"--set={each}" for each in settings),
    )
    assert desk.read()["handover"]["mined_ap50"] > 0.7
    return desk


def rows(path):
    with path.open(encoding="utf-8-sig") as stream:
        return list(csv.DictReader(stream))


def test_screening_scores_as_the_run_did(trained, tmp_path):
    trained.call("predict", "run", "photos", "--out", tmp_path)
    arguments = "--data", "photos", "--split", "mined", "--expand", 0, "--json"
    again = json.loads(
        trained.call("evaluate", *arguments, "--predictions", tmp_path / "predictions.json").stdout
    )
    handover = trained.read()["handover"]
    assert again["ap50"] == pytest.approx(handover["mined_ap50"], abs=0.1)
    assert handover["confidence"] == trained.read("iterations/00/mined_evaluation.json")["confidence"]
    scores = [each["score"] for each in json.loads((tmp_path / "predictions.json").read_bytes())]
    assert (
        len(rows(tmp_path / "cracks.csv"))
        == sum(each >= handover["confidence"] for each in scores)
        < len(scores)
    )


def test_an_exported_model_ranks_a_folder_as_drones_and_people_leave_it(trained, desk):
    shown = trained.call("export", "run", "--out", desk.root / "field.onnx").stdout
    assert "differs from the original by at most" in shown
    assert (
        "a new .onnx file"
        in trained.call("export", "run", "--out", desk.root / "field.onnx", status=2).stderr
    )
    photos, (large, box), exif = desk.root / "flight", cracked(50, (800, 600), (457, 305)), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "S", 2: (42, 21, 0), 3: "E", 4: (13, 24, 0)})
    save(photos / "a/=1+1 <b>#.JPG", large.transpose(Image.Transpose.ROTATE_90), exif=exif)
    save(photos / "a/sound.png", wall(51, (200, 160)))
    save(photos / "b/sound.png", wall(52, (200, 160)).convert("L"))
    save(photos / "broken.jpg", "not a photo")
    before = snapshot(photos)
    shown = desk.call("predict", "field.onnx", photos, "--out", "out", "--confidence", 0.1, status=2).stderr
    assert "broken.jpg: not readable" in shown
    first, *others = rows(desk.root / "out/photos.csv")
    assert (first["photo"], first["flagged"], first["latitude"]) == ("'=1+1 <b>#", "yes", "-42.35")
    assert {(each["photo"], each["flagged"]) for each in others} == {("a/sound", "no"), ("b/sound", "no")}
    cracks = rows(desk.root / "out/cracks.csv")
    found = as_boxes([[float(each[side]) for side in ("left", "top", "right", "bottom")] for each in cracks])
    assert len(found) == int(first["cracks"])
    # What so brief a model learns varies with the processor: it may give the line several boxes, and
    # overshoot within a tile of 96 px. But a misplaced box would miss the line.
    assert overlaps(found[:1], as_boxes(box)).item() > 0.6 * areas(as_boxes(box)).item()
    assert found[0] == pytest.approx(box, abs=96)
    with Image.open(desk.root / "out" / first["overlay"]) as overlay:
        assert overlay.size == (800, 600)
        red = np.argwhere(np.asarray(overlay, int) @ [1, -1, 0] > 120)[:, ::-1]
    assert red.min(axis=0) == pytest.approx(hull(found)[:2], abs=8)
    for corner in found.reshape(-1, 2):
        assert np.abs(red - corner).max(axis=1).min() < 8
    page = (desk.root / "out/index.html").read_text()
    assert "broken.jpg" in page
    assert "&lt;b&gt;#" in page
    for cause, (model, out) in {
        "already holds files": ("field.onnx", "out"),
        "lies among the photos": ("field.onnx", photos / "out"),
        "not readable as an ONNX model": (save(desk.root / "bad.onnx", "text"), "other"),
        "give a run": (shutil.copy(trained.run / "iterations/00/weights.pt", desk.root), "other"),
    }.items():
        assert cause in desk.call("predict", model, photos, "--out", out, status=2).stderr
    assert snapshot(photos) == before


def test_the_check_tells_a_faithful_export_from_another_model(trained, tmp_path):
    pictures = [trained.run / each for each in trained.read("roles.json")["mined_tiles"]]
    save(narrow := tmp_path / "narrow.jpg", wall(0, (64, 21)))
    exported = FieldModel(trained.run / "iterations/00/weights.onnx")
    with open_detector(tmp_path / "log", "cpu", 2) as detector:
        own = list(detector.rows(trained.run / "iterations/00/weights.pt", pictures, 64))
        assert agreement(exported, pictures, own).boxes > 20
        assert agreement(exported, pictures, own).shift_px < 0.05
        assert agreement(exported, pictures, own[::-1]).shift_px > 5
        # Its head gives boxes in another form.
        detector.prepare("yolov10n.yaml", 0, other := tmp_path / "other.pt")
        detector.export(other, Card(format=1, scale=Scale(64), confidence=0.5), tmp_path / "other.onnx")
        found = agreement(
            FieldModel(tmp_path / "other.onnx"), [narrow], list(detector.rows(other, [narrow], 64))
        )
        assert found.boxes > 0
        assert found.shift_px < 0.05
