"""Runs the loop on 60 made-up 20-megapixel photos, whole and as tiles, and counts how often each is decoded.

The cracks are 1 to 4 px wide and span up to 600 px. Each run is then resumed, which must decode nothing.

    python benchmarks/large_photos.py
"""

import json
import os
import subprocess
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from scaling import CRACKLOOP, write_survey

# Loaded by every process of the run.
COUNTER = """
from PIL.JpegImagePlugin import JpegImageFile as Jpeg
plain = Jpeg.load_prepare
Jpeg.load_prepare = lambda self: (print(self.filename, file=open("{}", "a")), plain(self))
"""
SETTINGS = "size_px=224 train.batch=16 train.steps=400 train.challenger_steps=100 score_sealed=false"

with TemporaryDirectory() as name:
    root = Path(name)
    write_survey(root, 60, 5472, 600)
    (root / "sitecustomize.py").write_text(COUNTER.format(root / "decoded"))
    for scale in ("whole", "auto"):
        began, settings = (
            time.perf_counter(),
            [f"--set={each}" for each in (*SETTINGS.split(), f"scale={scale}")],
        )
        for arguments in (["--data", "photos", "--preset", "smoke", *settings], []):
            command = [CRACKLOOP, "run", "--out", scale, *arguments]
            subprocess.run(
                command, cwd=root, env=os.environ | {"PYTHONPATH": name}, check=True, capture_output=True
            )
        decodes = Counter(line for line in (root / "decoded").read_text().splitlines() if "/photos/" in line)
        (root / "decoded").unlink()
        ap50 = json.loads((root / scale / "summary.json").read_text())["iterations"][0]["mined_ap50"]
        print(
            json.loads((root / scale / "roles.json").read_text())["scale"],
            f"{time.perf_counter() - began:.0f} s",
        )
        print(f"{len(decodes)} photos, decodes of each: {set(decodes.values())}; mined AP50 {ap50:.3f}")
        print(
            *(
                line
                for line in (root / scale / "run.log").read_text().splitlines()
                if "Reading the photos" in line
            )
        )
