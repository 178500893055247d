"""Small datasets and records for the tests."""

import csv
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from evaluator.boxes import as_boxes
from evaluator.datasets.reading import read_sources
from evaluator.datasets.source import Source
from evaluator.examining import checked, examine_all
from evaluator.mining.comparison import compare_tallies
from evaluator.mining.evaluation import evaluate
from evaluator.mining.matching import match
from evaluator.mining.tally import Tally
from evaluator.photo import Photo
from evaluator.predictions import Detections

SHARED = Path(__file__).parents[2] / "shared" / "data"
OPEN_CRACKS = SHARED / "open-cracks"
CORNERS = "xmin", "ymin", "xmax", "ymax"


def voc_xml(size, boxes, name="crack"):
    objects = "".join(
        f"<object><name>{name}</name><bndbox><xmin>{a}</xmin><ymin>{b}</ymin>"
        f"<xmax>{c}</xmax><ymax>{d}</ymax></bndbox></object>"
        for a, b, c, d in boxes
    )
    return (
        f"<annotation><size><width>{size[0]}</width><height>{size[1]}</height></size>{objects}</annotation>"
    )


def write_dataset(root, per_split=12):
    """Cracks on plaster are dark, and some large. Those on brick are specks, too small to learn quickly."""
    rng = np.random.default_rng(0)
    for folder in ("JPEGImages", "Annotations", "ImageSets/Main"):
        (root / folder).mkdir(parents=True)
    rows = ["image,structure,surface,group"]
    for split in ("train", "val", "test"):
        names = [f"{split}_{index:02d}" for index in range(per_split)]
        (root / "ImageSets/Main" / f"{split}.txt").write_text("\n".join(names))
        for index, name in enumerate(names):
            surface, size = ("plaster", "brick")[index % 2], (96, 80)
            picture = Image.fromarray(rng.integers(150, 190, (80, 96, 3), dtype=np.uint8))
            x, y = rng.integers(4, 16, 2).tolist()
            span = (1, 0.5, 0.75)[index // 2 % 3] if surface == "plaster" else 0.05
            box = (x, y, x + round(76 * span), y + round(60 * span))
            ImageDraw.Draw(picture).line(box, "black", 3 if surface == "plaster" else 1)
            picture.save(root / "JPEGImages" / f"{name}.jpg")
            (root / "Annotations" / f"{name}.xml").write_text(voc_xml(size, [box]))
            rows.append(f'{name}.jpg,"hall @ $5, [old]/new",{surface},{name}')
    (root / "metadata.csv").write_text("\n".join(rows) + "\n")
    return root


def read(root, **settings):
    """As a run reads it: any problem raises."""
    dataset = read_sources([Source(path=root, **settings)])
    examine_all(dataset, checked, 1, lambda count: None)
    dataset.remarks.raise_problems()
    return dataset


def wall(seed, size=(96, 80)):
    """Blotches that no other seed shares."""
    blotches = np.random.default_rng(seed).integers(120, 220, (20, 24, 3), dtype=np.uint8)
    return Image.fromarray(blotches).resize(size, Image.Resampling.BICUBIC)


def save(path, content, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content)
    else:
        content.save(path, **options)
    return path


def write_idea(root, count=24):
    """Shaped as IDEA is described. Half are undamaged; the rest have a crack on a column and an infill."""

    def item(element, name, box):
        corners = "".join(f"<{key}>{value}</{key}>" for key, value in zip(CORNERS, box, strict=True))
        label = f'<name damage="Shear crack">{name}</name>'
        return f'<object element="{element}">{label}<bndbox>{corners}</bndbox></object>'

    for index in range(count):
        damaged = index < count // 2
        objects = item("RC column", "Crack", (11.0, 11.0, 30.5, 40.0)) + item(
            "Masonry infill", "Crack", (51, 11, 80, 40)
        )
        objects += item("RC beam", "Spalling", (5, 60, 20, 75))
        stem = root / ("damage" if damaged else "no_damage") / f"IMG_{index:03d}"
        save(stem.with_suffix(".jpg"), wall(index))
        fields = "<structureType>AE_BUILDING</structureType>"
        fields += f"<damagePresence>{'no ' * (not damaged)}damage</damagePresence>"
        save(stem.with_suffix(".xml"), f"<annotation>{fields}{objects * damaged}</annotation>")
    return root


def photo(name, boxes=(), **tags):
    return Photo(name, Path(f"{name}.jpg"), 100, 100, as_boxes(boxes), **tags)


def detections(*rows):
    """Rows of left, top, right, bottom, score."""
    table = np.array(rows, dtype=float).reshape(-1, 5)
    return Detections(table[:, :4], table[:, 4])


def evaluation_with(**found_of_40):
    """An evaluation in which each surface has 40 cracks, of which the given number are found."""
    photos, predictions = [], {}
    for surface, found in found_of_40.items():
        photos += [photo(f"{surface}{index}", [(10, 10, 50, 50)], surface=surface) for index in range(40)]
        predictions |= {f"{surface}{index}": detections((10, 10, 50, 50, 0.9)) for index in range(found)}
    return evaluate(match(photos, predictions))


def compare(first, baseline):
    return compare_tallies(Tally(first), Tally(baseline))


def batch_rows(batch):
    with (batch / "metadata.csv").open() as stream:
        return list(csv.DictReader(stream))


def snapshot(root):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in root.rglob("*")}
