"""A batch without the loop, with pictures to check it by."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from pydantic import ValidationError

from evaluator.datasets.reading import read_photos
from evaluator.photo import Photo
from evaluator.sheets import label_sheet, overlay
from generator.formats import FORMATS
from generator.output import BatchFolder
from generator.parameters import SURFACES, built_in_distributions
from loop import terminal
from loop.config import BatchConfig, usable_cores
from loop.config_layers import layered
from loop.errors import UsageError
from loop.rendering import Stock, render
from loop.translation import generator_surface


def batch_config(
    count: int,
    scenes: Sequence[str] | None,
    textures: Path | None,
    surfaces: Sequence[str],
    settings: Sequence[str],
) -> BatchConfig:
    if unknown := [name for name in surfaces if not generator_surface(name)]:
        raise UsageError(f"cannot render {unknown[0]!r}; the surfaces are {', '.join(SURFACES)}")
    unwanted = set(SURFACES) - set(map(generator_surface, surfaces or SURFACES))
    given = {
        "render": {"frames": count, "textures": textures} | ({"scenes": scenes} if scenes else {}),
        "distributions": {name: {"weight": 0} for name in unwanted},
    }
    return layered(BatchConfig(distributions=built_in_distributions()), [given], settings)


def generate(
    config: BatchConfig, out: Path, size_px: int, seed: int, formats: Sequence[str], debug: bool
) -> None:
    if unknown := [name for name in formats if name.casefold() not in (*FORMATS, "voc")]:
        raise UsageError(
            f"there is no format {unknown[0]!r}; VOC is always written, and {' or '.join(FORMATS)} on request"
        )
    try:
        request = Stock.of(config.render).request(config.distributions, config.render.frames, size_px, seed)
    except ValidationError as error:
        raise UsageError("\n".join(f"{each['loc'][0]}: {each['msg']}" for each in error.errors())) from error
    render(request, out, usable_cores(), "Rendering")
    for name in FORMATS.keys() & map(str.casefold, formats):
        FORMATS[name](BatchFolder(out))
    frames = read_photos(out)
    label_sheet(frames).save(out / "sheet.png")
    if debug:
        (out / "debug").mkdir(exist_ok=True)
        for frame in frames:
            _debug_picture(frame, BatchFolder(out)).save(out / "debug" / frame.path.name, quality=92)
    cracks = sum(len(each.boxes) for each in frames)
    terminal.say(f"{len(frames)} frames with {cracks} cracks; see {out / 'sheet.png'}")


def _debug_picture(frame: Photo, folder: BatchFolder) -> Image.Image:
    picture, mask = overlay(frame, frame.width), np.asarray(Image.open(folder.mask(frame.path.name)))
    picture.paste("red", mask=Image.fromarray(np.uint8(140) * (mask > 0)))
    return picture
