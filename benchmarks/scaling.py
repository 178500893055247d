"""Time and peak memory of the commands on made-up surveys of several sizes, as whole processes.

Each photo has up to three cracks, tags, an EXIF time and place, and 100 predictions.

    python benchmarks/scaling.py WIDTH_PX PHOTOS [COMMAND ...]
"""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from evaluation import guesses, random_boxes
from PIL import Image, ImageDraw
from PIL.ExifTags import GPS, IFD, Base

from evaluator.predictions import predictions_json

CRACKLOOP = Path(sys.executable).with_name("crackloop")
SMOKE = "--data photos --preset smoke"
COMMANDS = {
    "--help": "--help",
    "init": "init project --data photos",
    "check --data-only": "check --data photos --data-only",
    "check": f"check {SMOKE}",
    "evaluate": "evaluate --data photos --split all --predictions found.json",
    "evaluate --out": "evaluate --data photos --split all --predictions found.json --out pictures",
    "run, to the first review": f"run {SMOKE} --out run --tuner manual",
    "review, to the prompt": "review run",
    "review --accept, to the end": "review run --accept",
    "status": "status run",
    "report": "report run",
    "export": "export run",
    "predict": "predict run photos --out screened",
    "compare": f"compare {SMOKE} --out study --only loop --seeds 1",
    "tag": "tag --data photos --out tags.csv",
}
WAITING = 3


def write_survey(root: Path, count: int, width: int, most_crack_px: float = np.inf) -> None:
    rng, size, found = np.random.default_rng(0), (width, width * 2 // 3), {}
    (photos := root / "photos").mkdir()
    rows, grain = ["image,structure,surface"], rng.normal(0, 5, (size[1], size[0], 1)).astype(np.int16)
    for index in range(count):
        blotches = Image.fromarray(rng.integers(120, 220, (24, 36, 3), dtype=np.uint8)).resize(size)
        picture, boxes = (
            Image.fromarray(np.uint8(np.asarray(blotches) + grain)),
            random_boxes(rng, rng.integers(4), size[1]),
        )
        boxes[:, 2:] = np.minimum(
            boxes[:, 2:], boxes[:, :2] + rng.uniform(0.2, 1, (len(boxes), 2)) * most_crack_px
        )
        for box in boxes:
            ImageDraw.Draw(picture).line(box.tolist(), "black", int(rng.integers(1, 5)))
        exif, name = Image.Exif(), f"DJI_{index:06d}"
        exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = (
            f"{datetime(2020, 1, 1) + timedelta(seconds=index):%Y:%m:%d %X}"
        )
        place = {GPS.GPSLatitude: (42, index // 4 * 0.05, rng.random() / 5), GPS.GPSLongitude: (13, 0, 0)}
        exif.get_ifd(IFD.GPSInfo).update(place)
        picture.save(photos / f"{name}.jpg", exif=exif, quality=90)
        corners = np.hstack([(boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]]) / np.tile(
            size, 2
        )
        (photos / f"{name}.txt").write_text("".join("0 {} {} {} {}\n".format(*each) for each in corners))
        rows.append(f"{name},{'abc'[index % 3]},{'wxyz'[index % 4]}")
        found[name] = guesses(rng, boxes, size[1])
    (photos / "metadata.csv").write_text("\n".join(rows))
    (root / "found.json").write_bytes(predictions_json(found))


def measure(width: int, count: int, only: list[str]) -> None:
    with TemporaryDirectory() as name:
        with ProcessPoolExecutor(1) as pool:  # or the commands would inherit this process's peak memory
            pool.submit(write_survey, Path(name), count, width).result()
        for title, command in COMMANDS.items():
            if only and title not in only:
                continue
            if title == "tag":  # from a few examples
                table = Path(name) / "photos/metadata.csv"
                table.write_text("\n".join(table.read_text().splitlines()[:49]))
            began, quiet = (
                time.perf_counter(),
                dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL),
            )
            process = subprocess.Popen([CRACKLOOP, *command.split()], cwd=name, **quiet)
            _, status, usage = os.wait4(process.pid, 0)
            if os.waitstatus_to_exitcode(status) not in (0, WAITING):
                sys.exit(f"`{command}` failed")
            print(
                f"{count}, {title}: {time.perf_counter() - began:.1f} s, {usage.ru_maxrss / 2**20:.2f} GiB",
                flush=True,
            )


if __name__ == "__main__":
    measure(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
