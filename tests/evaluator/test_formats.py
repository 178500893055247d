"""One survey, written in every format and layout, reads the same."""

import json

import numpy as np
import pytest
from PIL import Image, ImageDraw
from pycocotools import mask as rle

from evaluator.datasets.reading import read_sources
from evaluator.datasets.source import Conventions, Source
from evaluator.errors import DataError
from tests.support import SHARED, read, save, voc_xml, wall

SIZE = 96, 80
SPLITS = "train", "train", "val", "test"


def truth(seed):
    """Boxes far enough apart to stay apart in a mask. The last photo has none."""
    rng = np.random.default_rng(seed)
    return [
        [
            [x + a, b, x + a + c, b + d]
            for x in (0, 50)[: 2 - index % 2]
            for a, b, c, d in rng.integers(5, 20, (1, 4)).tolist()
        ]
        for index in range(3)
    ] + [[]]


def voc(boxes):
    return voc_xml(SIZE, [(a + 1, b + 1, c, d) for a, b, c, d in boxes], "Fissura")


def yolo(boxes):
    return "".join(
        f"0 {(a + c) / 192} {(b + d) / 160} {(c - a) / 96} {(d - b) / 80}\n" for a, b, c, d in boxes
    )


def polygons(boxes):
    return "".join(f"0 {a / 96} {d / 80} {c / 96} {b / 80} {c / 96} {d / 80}\n" for a, b, c, d in boxes)


def mask(boxes, mode="L", ink=255, sheet=0):
    picture = Image.new(mode, SIZE, sheet)
    for a, b, c, d in boxes:
        ImageDraw.Draw(picture).rectangle((a, b, c - 1, d - 1), ink)
    return picture


def coco(named, outline=lambda box: {"bbox": [*box[:2], box[2] - box[0], box[3] - box[1]]}):
    images = [{"id": at, "file_name": name, "width": 96, "height": 80} for at, name in enumerate(named)]
    rows = [
        {"image_id": at, "category_id": 1, **outline(box)}
        for at, own in enumerate(named.values())
        for box in own
    ]
    classes = [
        {"id": 0, "name": "cracks", "supercategory": "none"},
        {"id": 1, "name": "f", "supercategory": "cracks"},
    ]
    return json.dumps({"images": images, "annotations": rows, "categories": classes})


def summary(dataset):
    photos = sorted(dataset.photos, key=lambda each: each.path.name.lower())
    return [sorted(each.boxes.round(6).tolist()) for each in photos], tuple(each.split for each in photos)


LAYOUTS = {
    "standard VOC": ("VOC2012/JPEGImages/{n}.jpg", "VOC2012/Annotations/{n}.xml", voc),
    "XML beside images": ("{s}/{n}.JPG", "{s}/{n}.XML", voc),
    "YOLO by split": ("{s}/images/{n}.jpg", "{s}/labels/{n}.txt", yolo),
    "YOLO by kind": ("Images/{s}/{n}.png", "Labels/{s}/{n}.txt", yolo),
    "flat YOLO": ("{n}.jpg", "{n}.txt", yolo),
    "YOLO polygons": ("images/{n}.jpg", "labels/{n}.txt", polygons),
    "masks": ("{s}_img/{n}.jpg", "{s}_lab/{n}.png", mask),
    "masks beside images": ("{n}.jpg", "{n}.png", lambda boxes: mask(boxes, ink=1)),
    "masks by name": ("{n}.png", "{n}_mask.png", lambda boxes: mask(boxes, "RGB", "red", "black")),
    "white masks": ("images/{n}.jpg", "GT/{n}.bmp", lambda boxes: mask(boxes, "1", 0, 1)),
    "clear masks": ("images/{n}.jpg", "masks/{n}.png", lambda boxes: mask(boxes, "RGBA", "black", (0,) * 4)),
    "16-bit masks": ("images/{n}.jpg", "masks/{n}.tif", lambda boxes: mask(boxes).convert("I;16")),
    "JPEG masks": ("images/{n}.jpg", "masks/{n}.jpg", mask),
}


def write(root, layout, seed=0):
    photo, label, content = LAYOUTS[layout]
    for index, (boxes, split) in enumerate(zip(truth(seed), SPLITS, strict=True)):
        save(root / photo.format(n=f"w{index}", s=split), wall(index))
        save(root / label.format(n=f"w{index}", s=split), content(boxes))
    return root


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_boxes(tmp_path, layout, seed):
    splits = SPLITS if "{s}" in LAYOUTS[layout][0] else (None,) * 4
    assert summary(read(write(tmp_path, layout, seed))) == (truth(seed), splits)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_missing_label_is_never_silently_a_background(tmp_path, layout):
    (write(tmp_path, layout) / LAYOUTS[layout][1].format(n="w0", s="train")).unlink()
    with pytest.raises(DataError, match=r"w0\.\w+: has no .*labels.unlabelled"):
        read(tmp_path)
    taken = read(tmp_path, unlabelled="undamaged")
    assert summary(taken)[0] == [[], *truth(0)[1:]]
    assert "taken as free of cracks: 1" in taken.remarks.notes[0]
    assert summary(read(tmp_path, unlabelled="skip"))[0] == truth(0)[1:]


@pytest.mark.parametrize("layout", ["standard VOC", "YOLO by split", "flat YOLO", "masks"])
def test_a_label_without_its_photo_is_named(tmp_path, layout):
    (write(tmp_path, layout) / LAYOUTS[layout][0].format(n="w0", s="train")).unlink()
    with pytest.raises(DataError, match=r"w0\.\w+: has no photo"):
        read(tmp_path)


def runs(box):
    encoded = rle.encode(np.asfortranarray(np.asarray(mask([box])) // 255))
    return {"segmentation": encoded | {"counts": encoded["counts"].decode()}}


@pytest.mark.parametrize("outline", [None, runs, lambda b: {"bbox": [], "segmentation": [[*b, b[2], b[1]]]}])
@pytest.mark.parametrize(
    ("photo", "file"),
    [("{s}/{n}", "{s}/_annotations.coco.json"), ("{s}2017/{n}", "annotations/instances_{s}2017.json")],
)
def test_coco_files_by_split_whose_ids_and_names_repeat(tmp_path, photo, file, outline):
    for split in set(SPLITS):
        own = [index for index in range(4) if SPLITS[index] == split]
        named = {f"{place}.jpg": truth(0)[index] for place, index in enumerate(own)}
        for name, index in zip(named, own, strict=True):
            save(tmp_path / photo.format(s=split, n=name), wall(index))
        save(tmp_path / file.format(s=split), coco(named, *filter(None, [outline])))
    photos = sorted(read(tmp_path).photos, key=lambda each: (SPLITS.index(each.split), each.coco_id))
    assert [each.boxes.tolist() for each in photos] == truth(0)
    assert len({each.id for each in photos}) == 4
    assert len(read(tmp_path / file.format(s="train")).photos) == 2


def test_coco_problems_are_all_listed(tmp_path):
    document = json.loads(coco({"a.jpg": truth(0)[0], "lost.jpg": [], "b.jpg": [[1, 1, 5, 5]]}))
    document["annotations"][0]["image_id"], document["annotations"][1]["bbox"] = 9, [1, 2, "x", 4]
    document["images"][2]["width"] = 50
    save(tmp_path / "labels.json", json.dumps(document))
    for index, name in enumerate("abc"):
        save(tmp_path / f"{name}.jpg", wall(index))
    with pytest.raises(DataError) as caught:
        read(tmp_path)
    for cause in (
        "lists lost.jpg",
        "annotation 1: image 9",
        "annotation 2, bbox",
        "is for (50, 80)",
        "c.jpg: has no entry",
    ):
        assert cause in str(caught.value)


@pytest.mark.parametrize(
    "settings",
    [
        "train: ../a/images\nval: ../b/images\ntest: ../c/images\nnames: [crack]",
        "path: /gone\ntrain: [C:\\data\\a\\images]\nval: /content/set/b/images/\ntest: c\nnames: {0: crack}",
        "train: a.txt\nval: b\ntest: [c, b]\ndownload: touch ran\nnames: ['no']",
    ],
)
def test_data_yaml_gives_the_splits(tmp_path, settings):
    for index, (boxes, folder) in enumerate(zip(truth(0), "aabc", strict=True)):
        save(tmp_path / folder / f"images/w{index}.jpg", wall(index))
        save(tmp_path / folder / f"labels/w{index}.txt", yolo(boxes))
    save(tmp_path / "a.txt", "./a/images/w0.jpg\n\n/elsewhere/w1.jpg\n")
    save(tmp_path / "data.yaml", settings)
    assert summary(read(tmp_path)) == summary(read(tmp_path / "data.yaml")) == (truth(0), SPLITS)


@pytest.mark.parametrize(
    "text",
    [
        "0 0.5 0.5 0.25 0.5",
        "\ufeff# boxes\r\n\r\n0\t.5\t5e-1\t0.25\t0.5 \r\n",
        "0,0.5,0.5,0.25,0.5\n",
        "0, 0.5, 0.5, 0.25, 0.5\n",
        "0.0;0,5;0,5;0,25;0,5\n",
        "0 0.5 0.5 -0.25 0.5\n",
    ],
)
def test_yolo_lines_as_people_save_them(tmp_path, text):
    save(write(tmp_path, "flat YOLO") / "w0.txt", text)
    assert summary(read(tmp_path))[0][0] == [[36, 20, 60, 60]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 48 40 24 40", "line 1: expected fractions"),
        ("\n0 .5 .5 .2 .2 .9", "line 2: expected a class and 4 numbers"),
        ("0 .5 nan .2 .2", "line 1: expected a number"),
        ("2 .5 .5 .2 .2", "no class 2"),
        ("0 1.3 .5 .2 .2", "lies outside"),
    ],
)
def test_broken_yolo_lines_are_refused(tmp_path, text, cause):
    save(write(tmp_path, "flat YOLO") / "w0.txt", text)
    save(tmp_path / "classes.txt", "crack\nspall\n")
    with pytest.raises(DataError, match=f"w0.txt.*{cause}"):
        read(tmp_path)


def test_classes_are_chosen_by_name_in_any_case(tmp_path):
    save(write(tmp_path, "flat YOLO") / "w0.txt", "1 0.5 0.5 0.25 0.5")
    with pytest.raises(DataError, match=r"'0' \(3 boxes\), '1' \(1 boxes\)"):
        read(tmp_path)
    save(tmp_path / "classes.txt", "Rust\nFISSURE\n")
    assert summary(read(tmp_path, classes="Fissure"))[0] == [[[36, 20, 60, 60]], [], [], []]
    save(tmp_path / "w0.txt", "")
    save(tmp_path / "classes.txt", "Rust\nCrack\n")
    assert summary(read(tmp_path))[0] == [[]] * 4


def test_mask_values_are_classes_and_near_fragments_one_crack(tmp_path):
    picture = mask([(10, 10, 30, 12), (32, 10, 50, 12), (10, 60, 30, 62), (90, 70, 91, 71)])
    picture.paste(204, (60, 20, 70, 70))
    save(write(tmp_path, "masks") / "train_lab/w0.png", picture)
    with pytest.raises(DataError, match=r"'204'.*'255'.*name those"):
        read(tmp_path)
    dataset = read(tmp_path, classes=[255])
    assert summary(dataset)[0][0] == [[10, 10, 50, 12], [10, 60, 30, 62]]
    assert "specks" in dataset.remarks.notes[0]
    (tmp_path / "train_lab/w0.png").unlink()
    save(tmp_path / "train_lab/w0.jpg", picture, quality=95)
    with pytest.raises(DataError, match="not a mask of two tones"):
        read(tmp_path, classes=[255])


def test_namesakes_in_other_folders_keep_their_own_labels(tmp_path):
    for index, site in enumerate(("north", "ground floor")):
        save(tmp_path / site / "images/DJI_0001.JPG", wall(index))
        save(tmp_path / site / "labels/DJI_0001.txt", yolo(truth(0)[index]))
    photos = read(tmp_path).photos
    assert {each.id: each.boxes.round().tolist() for each in photos} == {
        "north/images/DJI_0001": truth(0)[0],
        "ground floor/images/DJI_0001": truth(0)[1],
    }
    (tmp_path / "north/labels/DJI_0001.txt").unlink()
    with pytest.raises(DataError, match=r"north/images/DJI_0001.JPG: has no \.txt"):
        read(tmp_path)


def test_a_folder_that_sounds_like_masks_and_a_list_of_numbers_are_neither(tmp_path):
    for index in range(10):
        stem = tmp_path / ("ground floor", "roof")[index % 2] / str(index // 2 if index < 2 else index)
        save(stem.with_suffix(".jpg"), wall(index))
        save(stem.with_suffix(".txt"), "")
    save(tmp_path / "seen.txt", "2\n3\n4\n5\n6\n")
    assert len(read(tmp_path).photos) == 10


def test_sources_of_several_formats_each_have_their_own_tags(tmp_path):
    save(tmp_path / "clean/w0.jpg", wall(9))
    sources = [
        Source(path=write(tmp_path / "a", "flat YOLO"), surface="Brick"),
        Source(path=write(tmp_path / "b", "masks"), structure="bridge", split="Valid"),
        Source(path=tmp_path / "clean", unlabelled="undamaged"),
    ]
    dataset = read_sources([each.over(Conventions(structure="building")) for each in sources])
    assert dataset.remarks.problems == []
    assert len({each.id for each in dataset.photos}) == 9
    assert {(each.structure, each.surface, each.split) for each in dataset.photos} == {
        ("building", "brick", None),
        ("bridge", "unknown", "val"),
        ("building", "unknown", None),
    }


def test_nothing_is_left_out_silently(tmp_path):
    write(tmp_path, "flat YOLO")
    save(tmp_path / "phone.HEIC", "")
    save(tmp_path / "Previews/w9.jpg", wall(9))
    (tmp_path / "again").symlink_to(tmp_path)
    notes = read(tmp_path, ignore="previews").remarks.notes
    assert [any(name in note for note in notes) for name in ("phone.HEIC", "w9.jpg")] == [True, True]


def test_empty_label_files_and_names_that_are_no_text_are_read_quietly(tmp_path, caplog):
    for suffix in (".jpg", ".txt"):
        (write(tmp_path, "flat YOLO") / f"w3{suffix}").rename(tmp_path / f"citt\udc85{suffix}")
    (tmp_path / "w3.jpg").unlink()
    assert [each.id for each in read(tmp_path).photos] == ["citt", "w0", "w1", "w2"]
    assert caplog.text == ""


def test_files_past_the_limits_are_refused_unread(tmp_path):
    write(tmp_path, "flat YOLO")
    jpeg = bytearray((tmp_path / "w0.jpg").read_bytes())
    at = jpeg.index(b"\xff\xc0") + 5
    jpeg[at : at + 4] = (30000).to_bytes(2) * 2
    (tmp_path / "w0.jpg").write_bytes(jpeg)
    for name, size in (("w1.jpg", 3 * 10**9), ("w2.txt", 10**8)):
        with (tmp_path / name).open("ab") as stream:
            stream.truncate(size)
    with pytest.raises(DataError) as caught:
        read(tmp_path)
    for cause in (
        "w0.jpg: has more than the limit of 500 megapixels",
        "w1.jpg: is larger",
        "w2.txt: is larger",
    ):
        assert cause in str(caught.value)


@pytest.mark.skipif(not SHARED.exists(), reason="needs the published excerpts")
@pytest.mark.parametrize(
    ("name", "images", "boxes"),
    [("roboflow-yolo", 18, 19), ("flat-yolo", 10, 18), ("binary-masks", 6, 7), ("multi-value-masks", 5, 6)],
)
def test_published_datasets_open(name, images, boxes):
    photos = read(SHARED / "as-published" / name, classes=[255] * name.startswith("multi")).photos
    assert (len(photos), sum(len(each.boxes) for each in photos)) == (images, boxes)
