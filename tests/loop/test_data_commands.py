"""init, check, tag and evaluate, through the real command."""

import csv
import json
import re
import shutil

import numpy as np
import pytest
import yaml
from PIL import Image, ImageDraw
from PIL.ExifTags import IFD, Base

from tests.support import batch_rows, save, snapshot, voc_xml, wall, write_idea

BOX = 11, 11, 40, 40


def checked(desk, *arguments, status=0):
    return json.loads(desk.call("check", *arguments, "--data-only", "--json", status=status).stdout)


def rows(path):
    with path.open(encoding="utf-8-sig") as stream:
        return list(csv.DictReader(stream))


def number(row):
    return int(re.search(r"\d+", row["image"])[0])


def labelled(path, picture, boxes=(BOX,), **options):
    save(path.with_suffix(".xml"), voc_xml(picture.size, boxes))
    return save(path, picture, **options)


def test_check_counts_names_what_moved_and_times_the_machine(desk, data):
    photos = shutil.copytree(data, desk.root / "photos")
    for name, size in (("train_01", (96, 80)), ("test_01", (192, 160))):
        save(photos / f"JPEGImages/{name}.jpg", wall(0, size))
        save(photos / f"Annotations/{name}.xml", voc_xml(size, [BOX]))
    save(photos / "tags.csv", "image,box,surface\nval_02,1,timber\n")
    report = json.loads(desk.call("check", "--data", photos, "--preset", "smoke", "--json").stdout)
    assert (report["images"], report["boxes"], report["problems"]) == (36, 36, [])
    assert report["roles"] == {"train": 13, "mined": 12, "sealed": 11}
    assert report["surfaces"] == {"plaster": 18, "brick": 18, "timber": 1}
    assert [(each["image"], each["role"]) for each in report["moved"]] == [("test_01", "train")]
    timber = report["slices"][-1]
    assert (timber["can_steer"], timber["not_rendered"]) == (False, "no scene has this surface")
    assert 0.2 < report["smallest_gain"] < 0.3
    assert report["box_sizes"]["tiny"] == 5
    machine = report["machine"]
    assert min(machine["hours_by_stage"].values()) > 0
    assert machine["hours"] < 0.5
    assert 0.005 < machine["disk_needed_gb"] < 0.1
    assert not desk.watched.exists()


def test_check_names_the_failing_slices_that_no_scene_renders(desk):
    write_idea(desk.root / "idea", 48)
    found = [{"image_id": f"IMG_{index:03d}", "bbox": [7, 7, 26, 36], "score": 0.9} for index in range(24)]
    save(desk.root / "found.json", json.dumps(found))
    arguments = (
        "check",
        "--data",
        "idea",
        "--data-only",
        "--set",
        "labels.surfaces={rc*: steel, '*infill': timber}",
    )
    assert desk.call(*arguments).stdout.count("no scene has this surface") == 2
    shown = desk.call(*arguments, "--predictions", "found.json").stdout
    assert [line for line in shown.splitlines() if line.startswith("No scene")] == [
        "No scene renders ae_building / timber: no scene has this surface"
    ]


def test_check_lists_every_problem_and_exits_2(desk, data):
    photos = shutil.copytree(data, desk.root / "photos")
    (photos / "Annotations/val_00.xml").unlink()
    (photos / "JPEGImages/val_01.jpg").write_bytes((photos / "JPEGImages/val_01.jpg").read_bytes()[:900])
    report = checked(desk, "--data", photos, "--set", "render.scenes=nowhere", status=2)
    assert [any(name in each for each in report["problems"]) for name in ("val_00", "val_01", "nowhere")] == [
        True
    ] * 3
    assert "val_01" in desk.call("run", "--data", photos, "--out", "run", status=2).stderr
    assert not desk.run.exists()


def test_init_stores_sites_and_roles_that_outlast_new_photos(desk):
    def add(index, hour, folder="photos", name=None):
        exif = Image.Exif()
        exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = f"2016:08:25 {hour:02d}:00:{index:02d}"
        labelled(desk.root / f"{folder}/={index if name is None else name}.jpg", wall(index), exif=exif)

    for index in range(6):
        add(index, index // 2)
    desk.call("init", "project", "--data", "photos", "--preset", "smoke", "--set", "train.steps=7")
    config, tables = (
        yaml.safe_load((desk.root / "project/crackloop.yaml").read_text()),
        desk.root / "project/tables",
    )
    assert (config["preset"], config["train"]["steps"]) == ("smoke", 7)
    assert [row["group"] for row in rows(tables / "sites.csv")] == ["'=0", "'=0", "'=2", "'=2", "'=4", "'=4"]
    assert checked(desk, "project")["roles"] == {"train": 2, "mined": 2, "sealed": 2}
    sealed = next(number(row) for row in rows(tables / "roles.csv") if row["role"] == "sealed")
    for index in range(10, 20):
        add(index, sealed // 2, "photos/second flight", name=index - 10)
    assert checked(desk, "project")["roles"] == {"train": 2, "mined": 2, "sealed": 12}
    before = snapshot(desk.root / "project")
    assert "already exists" in desk.call("init", "project", "--data", "photos", status=2).stderr
    assert snapshot(desk.root / "project") == before


def test_init_writes_ideas_elements_as_a_map_to_edit(desk):
    desk.call("init", "project", "--data", write_idea(desk.root / "idea"))
    path = desk.root / "project/crackloop.yaml"
    assert checked(desk, path)["surfaces"] == {"concrete": 12, "masonry": 12, "unknown": 12}
    path.write_text(path.read_text().replace("masonry infill: masonry", "masonry infill: plaster"))
    assert checked(desk, path)["surfaces"] == {"concrete": 12, "plaster": 12, "unknown": 12}


def test_tags_are_proposed_from_a_few_examples_and_can_be_corrected(desk):
    for index in range(40):
        picture = wall(index)
        for top in range(0, 80, 10) if index % 2 else ():
            ImageDraw.Draw(picture).rectangle((0, top, 96, top + 3), "firebrick")
        labelled(desk.root / f"photos/{index}.jpg", picture)
    desk.call("init", "project", "--data", "photos")
    assert "nothing to propose" in desk.call("tag", "project", status=2).stderr
    tables, surfaces = desk.root / "project/tables", ("plaster", "brick")
    roles = {row["image"]: row["role"] for row in rows(tables / "roles.csv")}
    given = [f"{row['image']},{surfaces[number(row) % 2]}" for row in rows(tables / "tags.csv")[:8]]
    sealed = next(name for name, role in roles.items() if role == "sealed")
    save(tables / "tags.csv", "\n".join(["image,surface", *given, f"{sealed},only on a sealed photo"]))
    assert "31 photos got a model-labelled surface, from 8 examples" in desk.call("tag", "project").stderr
    proposed = rows(tables / "proposed_tags.csv")
    assert all(
        row["surface"] == row["model-labelled surface"] == surfaces[number(row) % 2] for row in proposed
    )
    path = tables / "proposed_tags.csv"
    path.write_text(path.read_text().replace(",brick,", ",stone,", 1))
    report = checked(desk, "project")
    assert report["surfaces"]["stone"] == 1
    assert any("surface is model-labelled: 30" in note for note in report["notes"])
    assert "already exists" in desk.call("tag", "project", status=2).stderr


def test_evaluate_compares_two_detectors_without_torch_or_blender(desk):
    write_idea(desk.root / "idea")
    boxes = {"ours": ([10, 10, 20, 30], [50, 10, 30, 30]), "theirs": ([10, 10, 20, 30],)}
    for name, own in boxes.items():
        found = [
            {"image_id": f"IMG_{index:03d}", "bbox": box, "score": 0.9} for index in range(12) for box in own
        ]
        save(desk.root / f"{name}.json", json.dumps(found))
    for heavy in ("torch", "bpy", "ultralytics"):
        save(desk.root / f"watcher/{heavy}.py", "raise SystemExit('imported')")
    arguments = (
        "evaluate",
        "--data",
        "idea",
        "--split",
        "all",
        "--predictions",
        "ours.json",
        "--against",
        "theirs.json",
    )
    report = json.loads(desk.call(*arguments, "--expand", 0, "--json", "--out", "pictures").stdout)
    gains = {each["surface"]: each for each in report["comparison"]["slices"] if not each["structure"]}
    assert (report["ap50"], report["comparison"]["gained"]) == (1, 12)
    assert (gains["masonry"]["interval"], gains["concrete"]["interval"]) == ([1, 1], [0, 0])
    assert (desk.root / "pictures/gained.jpg").exists()
    assert "Photos to look at, to find 95% of the cracked ones: 50%" in desk.call(*arguments).stdout
    assert "already holds files" in desk.call(*arguments, "--out", "pictures", status=2).stderr


def test_large_photos_are_tiled_throughout_and_decoded_once(desk):
    rng = np.random.default_rng(0)
    for index in range(18):
        picture, boxes = wall(index, (1600, 700)), []
        for left in (0, 800):
            near = rng.uniform((left, 0), (left + 450, 350))
            boxes.append((*near, *near + rng.uniform(200, 340, 2)))
            ImageDraw.Draw(picture).line(boxes[-1], "black", 24)
        labelled(
            desk.root / f"photos/{('train', 'val', 'test')[max(0, index // 3 - 3)]}/{index}.jpg",
            picture,
            boxes,
        )
    # Pillow's JPEG decoder is made once for each picture that is decoded.
    counter = """
from PIL import JpegImagePlugin
plain = JpegImagePlugin.JpegImageFile.load_prepare
def noted(self):
    print(self.filename, file=open(os.environ["WATCHED"] + ".decoded", "a"))
    plain(self)
JpegImagePlugin.JpegImageFile.load_prepare = noted
"""
    with (desk.root / "watcher/sitecustomize.py").open("a") as stream:
        stream.write(counter)
    settings = "--set=train.steps=170", "--set=render.frames=8", "--set=train.challenger_steps=2"
    desk.call("run", "--data", "photos", "--out", "run", "--preset", "smoke", "--tuner", "none", *settings)
    desk.call("run", "--out", "run")
    decoded = [
        line for line in (desk.root / "watched.decoded").read_text().splitlines() if "/photos/" in line
    ]
    assert len(decoded) == len(set(decoded)) == 18
    assert desk.read("roles.json")["scale"] == {"size_px": 64, "tile_px": 1024}
    frame = desk.read(
        f"iterations/01/batch/frames/{batch_rows(desk.run / 'iterations/01/batch')[0]['image'][:-4]}.json"
    )
    assert frame["camera"]["focal_px"] == pytest.approx(68.6 * 1600 / 1024, rel=0.01)
    ap50 = desk.read()["iterations"][0]["mined_ap50"]
    assert ap50 > 0.3
    arguments = "--data", "photos", "--split", "mined", "--weights", "run/iterations/00/weights.pt", "--json"
    assert json.loads(desk.call("evaluate", *arguments).stdout)["ap50"] == pytest.approx(ap50, abs=1e-6)
