"""Trains on a dataset's train role with crackloop and with stock `YOLO(...).train()`, one after the other.

Both get the same staged pictures, start, steps and learning rate. Times include start-up.

    python benchmarks/training.py DATA [--size 224] [--epochs 5] [--seed 0] [--batch 16] [--copies 1]
                                       [--model yolov8n.yaml] [--device cpu]

`--copies` lists each photo that many times, to stand for a survey that no cache can hold.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from evaluator.datasets.reading import read_photos
from evaluator.grouping.roles import assign_roles
from evaluator.mining.evaluation import evaluate
from evaluator.mining.matching import match
from evaluator.scale import Scale
from loop.config import usable_cores
from loop.detector.jobs import Train
from loop.detector.process import open_detector
from loop.detector.staging import samples, staged

STOCK = """
import json, sys
from ultralytics import YOLO
YOLO("start.pt").train(data="data.yaml", save_dir="stock", exist_ok=True, **json.loads(sys.argv[1]))
"""


def train_stock(job: Train, epochs: int, folder: Path, device: str) -> Path:
    for name in ("images", "labels", "Ultralytics"):
        (folder / name).mkdir()
    (folder / "Ultralytics/Arial.ttf").touch()  # or it would download one
    for index, each in enumerate(job.real):
        shutil.copy(each.path, folder / f"images/{index}.jpg")
        (folder / f"labels/{index}.txt").write_text(
            "".join("0 {} {} {} {}\n".format(*box) for box in each.boxes)
        )
    (folder / "one.txt").write_text("./images/0.jpg")  # it must validate on something, at the end
    (folder / "data.yaml").write_text(f"{{path: {folder}, train: images, val: one.txt, names: [crack]}}")
    recipe = {"epochs": epochs, "imgsz": job.size_px, "batch": job.batch, "nbs": job.batch, "seed": job.seed}
    recipe |= {"optimizer": "AdamW", "lr0": job.learning_rate, "momentum": 0.9, "warmup_bias_lr": 0.0}
    recipe |= {"warmup_epochs": epochs / 20, "close_mosaic": epochs // 10, "flipud": 0.5, "scale": 0.3}
    recipe |= {"val": False, "plots": False, "device": device}
    private = {"YOLO_CONFIG_DIR": str(folder), "YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "0"}
    command = [sys.executable, "-c", STOCK, json.dumps(recipe)]
    subprocess.run(command, cwd=folder, env=os.environ | private, check=True, capture_output=True)
    return folder / "stock/weights/last.pt"


def train_ours(
    job: Train, epochs: int, folder: Path, device: str, threads: int, growing: bool = False
) -> Path:
    with open_detector(folder / "log", device, threads) as detector:
        job.out.unlink(missing_ok=True)
        detector.train([job.model_copy(update={"growing": growing})], "crackloop")
    return job.out


def main(
    data: Path,
    size: int,
    epochs: int,
    seed: int,
    batch: int,
    copies: int,
    model: str,
    device: str,
    folder: Path,
) -> None:
    roles = assign_roles(
        [staged(each, Scale(size), folder / "staged").expanded(3) for each in read_photos(data)]
    )
    photos = roles.train * copies
    photos = photos[: len(photos) // batch * batch]  # whole batches, so that the steps are equal
    job = Train(
        start=folder / "start.pt",
        out=folder / "ours.pt",
        real=samples(photos),
        rendered=[],
        steps=epochs * len(photos) // batch,
        batch=batch,
        real_share=1,
        real_finish=0,
        learning_rate=0.002,
        mosaic=0.5,
        size_px=size,
        seed=seed,
    )
    with open_detector(folder / "log", device, usable_cores()) as detector:
        detector.prepare(model, seed, job.start)
        rates, cores = [], usable_cores()
        trainings = {"stock": train_stock}
        stock_threads = [max(1, cores - 1)] if device == "cpu" else []
        for threads in (cores, *stock_threads):
            trainings[f"crackloop on {threads} threads"] = partial(train_ours, threads=threads)
        trainings["crackloop on growing pictures"] = partial(train_ours, threads=cores, growing=True)
        for name, train in trainings.items():
            began = time.perf_counter()
            weights = train(job, epochs, folder, device)
            rates.append(job.steps * batch / (time.perf_counter() - began))
            ap50 = evaluate(match(roles.mined, detector.predict(weights, roles.mined, size))).ap50
            print(f"{name}: {job.steps} steps, {rates[-1]:.1f} images/s, mined AP50 {ap50:.3f}", flush=True)
    print("ratios", *(f"{rate / rates[0]:.2f}" for rate in rates[1:]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    defaults = {"size": 224, "epochs": 5, "seed": 0, "batch": 16, "copies": 1}
    defaults |= {"model": "yolov8n.yaml", "device": "cpu"}
    for option, default in defaults.items():
        parser.add_argument(f"--{option}", type=type(default), default=default)
    with TemporaryDirectory() as scratch:
        main(**vars(parser.parse_args()), folder=Path(scratch))
