"""`crackloop predict` beside stock ultralytics with the same weights, as whole processes, on made-up photos.

Stock gets the same tiles, a photo's in one batch, and neither joins their boxes nor writes anything.

    python benchmarks/screening.py WEIGHTS WIDTH_PX PHOTOS [--tile PX]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from scaling import CRACKLOOP, write_survey

from evaluator.scale import Scale
from loop.detector.jobs import Card
from loop.detector.process import open_detector
from loop.field.screening import unlabelled

STOCK = """
import json, pathlib, sys, cv2
from ultralytics import YOLO
model, windows = YOLO(sys.argv[1]), json.loads(sys.argv[2])
for path in sorted(pathlib.Path("photos").glob("*.jpg")):
    photo = cv2.imread(str(path))
    model.predict([photo[top:bottom, left:right] for left, top, right, bottom in windows], verbose=False)
"""


def main(weights, width, photos, tile):
    with TemporaryDirectory() as name:
        write_survey(root := Path(name), photos, width)
        with open_detector(root / "log", "cpu", 2) as detector:
            scale = Scale(detector.prepare(str(weights.resolve()), 0, root / "model.pt").size_px, tile)
            detector.export(
                root / "model.pt", Card(format=1, scale=scale, confidence=0.25), root / "model.onnx"
            )
        windows = scale.windows(unlabelled(next(root.glob("photos/*.jpg"))))
        commands = {
            "stock": [sys.executable, "-c", STOCK, "model.pt", json.dumps(windows)],
            "crackloop": [CRACKLOOP, "predict", "model.onnx", "photos", "--out", "out"],
        }
        seconds, offline = {}, {"YOLO_OFFLINE": "1", "YOLO_VERBOSE": "0", "YOLO_CONFIG_DIR": name}
        for title, command in commands.items():
            began = time.perf_counter()
            subprocess.run(command, cwd=root, env=os.environ | offline, check=True)
            seconds[title] = round(time.perf_counter() - began, 1)
        print(f"{len(windows)} tiles a photo: {seconds}; ratio {seconds['stock'] / seconds['crackloop']:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path)
    parser.add_argument("width", type=int)
    parser.add_argument("photos", type=int)
    parser.add_argument("--tile", type=int)
    main(**vars(parser.parse_args()))
