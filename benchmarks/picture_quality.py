"""SSIM against a converged render, before any sensor effect: of whole frames, and of the pixels near cracks.

All settings render the same cut mesh, so only the rendering differs. Converged is 128 samples with 3 bounces
on the whole scene, not denoised. A frame above 256 px is judged by a 256 px crop around a crack.

    python benchmarks/picture_quality.py SCENE SIZE [--frames 4] [--sheet PNG] > /dev/null
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw
from plain_blender import SETTINGS, plain_studio
from scipy import ndimage
from skimage.metrics import structural_similarity

from generator.blender.shoot import Shoot
from generator.blender.studio import Studio
from generator.colour import encoded
from generator.flights.camera import look_at
from generator.parameters import built_in_distributions
from generator.request import Request, Settings
from generator.scenes.files import load_scenes

CONVERGED = {"samples": 128, "use_adaptive_sampling": False, "max_bounces": 3, "use_denoising": False}
STUDIOS = {
    "converged": lambda scratch: plain_studio(CONVERGED, scratch),
    "crackloop fast": lambda scratch: Studio("fast", 2, scratch),
    "crackloop high": lambda scratch: plain_studio({}, scratch),
    "plain tuned": lambda scratch: plain_studio(SETTINGS["tuned"], scratch),
}


def pictures(request, name, frames):
    with TemporaryDirectory() as scratch:
        shoot = Shoot(request, STUDIOS[name](Path(scratch)))
        for index in np.linspace(0, len(shoot.assignments) - 1, frames).astype(int).tolist():
            flight = shoot.plan(index)
            camera = flight.cameras[0]
            if request.size_px > 256:
                lens = replace(camera.lens, width_px=256, height_px=256)
                camera = look_at(lens, camera.position, flight.marks[0].point, camera.axes[1])
            setting = shoot.stage(index, flight, whole=name != "crackloop fast")
            coverage, cracked = setting.coverage(camera), np.zeros((camera.lens.height_px,) * 2, bool)
            cracked[*coverage.pixels[(coverage.met > 0).any(axis=1)].T[::-1]] = True
            yield encoded(shoot.studio.render(camera, coverage.pixels)), ndimage.binary_dilation(cracked)


def main(scene, size, frames, seed, sheet):
    request = Request(
        scenes=load_scenes([scene], seed),
        distributions=built_in_distributions(),
        count=16 * frames,
        size_px=size,
        seed=seed,
        settings=Settings(undamaged_share=0),
    )
    rendered = {name: list(pictures(request, name, frames)) for name in STUDIOS}
    for name in list(STUDIOS)[1:]:
        whole, near = [], []
        for (picture, _), (truth, cracked) in zip(rendered[name], rendered["converged"], strict=True):
            mean, local = structural_similarity(picture, truth, channel_axis=2, full=True)
            whole.append(mean)
            near.append(local[cracked].ravel())
        near = np.concatenate(near).mean()
        print(
            f"{name}: SSIM {np.mean(whole):.3f} (worst {min(whole):.3f}), near cracks {near:.3f}",
            file=sys.stderr,
        )
    if sheet:
        whole = Image.fromarray(
            np.vstack([np.hstack([each for each, _ in row]) for row in rendered.values()])
        )
        for row, name in enumerate(rendered):
            ImageDraw.Draw(whole).text(
                (4, row * min(size, 256) + 2),
                name,
                "yellow",
                font_size=16,
                stroke_width=1,
                stroke_fill="black",
            )
        whole.save(sheet, quality=92)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene")
    parser.add_argument("size", type=int)
    parser.add_argument("--frames", type=int, default=4)
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--sheet", type=Path)
    main(**vars(parser.parse_args()))
