"""Photo textures, from a folder laid out as SURFACE/NAME/ with a colour map and perhaps a height map."""

import re
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from pydantic import BaseModel, ConfigDict

from generator.arrays import Floats
from generator.colour import linear
from generator.errors import RequestError
from generator.parameters import SURFACES
from generator.surfaces.mortar import joints_from_colour, joints_from_height
from generator.surfaces.texture import Texture

_FOLDERS = {name: name for name in (*SURFACES, "ground")} | {
    "stone": "masonry",
    "brick": "masonry",
    "bricks": "masonry",
}
_COLOUR, _HEIGHT = re.compile("colou?r|diff|albedo"), re.compile("disp|height")
_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp")
_RELIEF_MM = {"masonry": 2.5, "asphalt": 1.2, "ground": 2.0}  # RMS; height maps carry no unit
_LARGEST_PX = 2048
WIDTH_M = 1.6


class PhotoTexture(BaseModel):
    model_config = ConfigDict(frozen=True)

    surface: str
    colour: Path
    height: Path | None
    width_m: float = WIDTH_M
    weight: float = 1  # among the photos of its surface

    def texture(self, texel_m: float) -> Texture:
        colour, height = _maps(self)
        rows, columns = height.shape
        shrink = min(1, self.width_m / columns / texel_m)
        size = max(4, round(columns * shrink)), max(4, round(rows * shrink))
        colour, height = (cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in (colour, height))
        relief_mm = height * _RELIEF_MM.get(self.surface, 0.4)
        return Texture(np.moveaxis(colour, 2, 0), relief_mm, (self.width_m, self.width_m * rows / columns))

    def joints(self, uv_m: Floats) -> Floats:
        found = _joints(self)
        columns, rows = np.moveaxis(np.floor(uv_m * found.shape[1] / self.width_m).astype(int), -1, 0)
        return np.asarray(found[rows % found.shape[0], columns % found.shape[1]])


def find_textures(root: Path) -> tuple[PhotoTexture, ...]:
    if not root.is_dir():
        raise RequestError(f"{root}: no such folder of textures")
    found = []
    for folder in sorted(each for each in root.resolve().glob("[!._]*/[!.]*") if each.is_dir()):
        if not (surface := _FOLDERS.get(folder.parent.name.strip().casefold())):
            raise RequestError(f"{folder.parent}: not a surface; name it one of {', '.join(_FOLDERS)}")
        maps = sorted(each for each in folder.glob("[!.]*") if each.suffix.casefold() in _SUFFIXES)
        # An asset's own name may hold such a word too.
        kinds = {each: each.stem.casefold().replace(folder.name.casefold(), "") for each in maps}
        colour, height = (
            next((each for each in maps if word.search(kinds[each])), None) for word in (_COLOUR, _HEIGHT)
        )
        if not (colour := colour or (maps[0] if len(maps) == 1 and not height else None)):
            raise RequestError(f"{folder}: no colour map, a picture with Color, diff or albedo in its name")
        for path in filter(None, (colour, height)):
            _opened(path, draft_px=8)
        found.append(PhotoTexture(surface=surface, colour=colour, height=height))
    if not found:
        raise RequestError(f"{root}: holds no SURFACE/NAME/ folder, such as masonry/old_wall/wall_Color.jpg")
    return tuple(found)


def _opened(path: Path, draft_px: int = _LARGEST_PX) -> Image.Image:
    try:
        with Image.open(path) as picture:
            picture.draft(None, (draft_px, draft_px))
            return picture.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    except (OSError, Image.DecompressionBombError) as error:
        raise RequestError(f"{path}: not a readable picture: {error}") from error


@lru_cache(8)
def _maps(photo: PhotoTexture) -> tuple[Floats, Floats]:
    """(h, w, 3) linear colour, and the height with unit variance."""
    picture = _opened(photo.colour).convert("RGB")
    picture.thumbnail((_LARGEST_PX, _LARGEST_PX))
    height = np.zeros(picture.size[::-1], np.float32)
    if photo.height:
        height = np.asarray(_opened(photo.height).convert("F").resize(picture.size))
        height = (height - height.mean()) / (height.std() + np.float32(1e-6))
    return linear(np.asarray(picture)), height


@lru_cache(8)
def _joints(photo: PhotoTexture) -> Floats:
    colour, height = _maps(photo)
    texel_m = photo.width_m / height.shape[1]
    return joints_from_height(height, texel_m) if photo.height else joints_from_colour(colour, texel_m)
