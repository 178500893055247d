"""Renders gallery.jpg: a row for each built-in family, from afar and close up.

python docs/gallery.py
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageDraw

from evaluator.datasets.reading import read_photos
from evaluator.sheets import overlay
from generator.parameters import SURFACES
from generator.scenes.families import FAMILIES

SIZE = 288
AFAR = {"distance_m": [7, 11], "thickness_mm": [25, 50], "depth_mm": [60, 120], "probability": 0.25}


def frames(family, count, values):
    settings = [f"distributions.{each}.{name}={value}" for each in SURFACES for name, value in values.items()]
    options = {"--scene": family, "--count": 4 * count, "--size": SIZE, "--seed": FAMILIES.index(family)}
    with TemporaryDirectory() as out:
        command = [Path(sys.executable).with_name("crackloop"), "generate", "--out", out]
        command += [f"{name}={value}" for name, value in options.items()]
        subprocess.run(
            command + [f"--set={each}" for each in (*settings, "render.undamaged_share=0")], check=True
        )
        return [overlay(each, SIZE) for each in read_photos(Path(out))[::4]]


sheet = Image.new("RGB", (6 * SIZE, len(FAMILIES) * SIZE))
for row, family in enumerate(FAMILIES):
    for column, picture in enumerate(frames(family, 1, AFAR) + frames(family, 5, {})):
        sheet.paste(picture, (column * SIZE, row * SIZE))
    ImageDraw.Draw(sheet).text(
        (4, row * SIZE), family, "yellow", font_size=20, stroke_width=1, stroke_fill="black"
    )
sheet.save(Path(__file__).with_name("gallery.jpg"), quality=85)
