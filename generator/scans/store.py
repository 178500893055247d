"""An imported scan on disk. Its faces are in chunks of neighbours, so a flight reads only what it sees."""

from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image
from pydantic import BaseModel, ValidationError

from generator.arrays import Array, Flags, Floats, Ints, Pixels
from generator.colour import linear
from generator.errors import RequestError
from generator.scans.raw import COLOURS

CHUNK = 128
if Image.MAX_IMAGE_PIXELS:  # Pillow refuses the atlases that scans come with, unless its limit is already off
    Image.MAX_IMAGE_PIXELS = 16384**2


class ScanRecord(BaseModel):
    format: Literal[1] = 1
    source: str
    to_scene: list[list[float]]  # (4, 4), from the file's coordinates
    size_m: tuple[float, float, float]
    objects: list[str]
    pictures: list[str]
    texel_m: float
    faces: list[int]  # of each level: the first is the scan itself, the last the light mesh
    pixels_m: list[float]  # of each level: the smallest pixel at which it can stand in for the scan
    mended: dict[str, int]

    def described(self, up: str) -> str:
        size = " x ".join(f"{each:g}" for each in self.size_m)
        mended = ", ".join(f"{count:,} {name}" for name, count in self.mended.items() if count)
        return (
            f"{self.faces[0]:,} faces, {size} m with {up} taken as up, {1000 * self.texel_m:.1f} mm a texel\n"
            f"Objects: {', '.join(self.objects[:20])}{', ...' if len(self.objects) > 20 else ''}\n"
            f"Mended: {mended or 'nothing'}"
        )


@dataclass(frozen=True)
class Faces:
    corners: Floats  # (n, 3, 6), as in a Mesh
    pictures: Ints
    objects: Ints
    parents: Ints  # the nearest face of the light mesh, on which selections are made


class Scan:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.record = ScanRecord.model_validate_json(self._existing("scan.json").read_bytes())
        except ValidationError as error:
            raise RequestError(f"{folder / 'scan.json'}: damaged, or from a later crackloop") from error
        for name in self.record.pictures:
            self._existing(name)

    def level_for(self, pixel_m: float) -> int:
        return max(level for level, least_m in enumerate(self.record.pixels_m) if least_m <= pixel_m)

    def spheres(self, level: int) -> Floats:
        """(chunks, 4): centres and radii."""
        return np.array(self._array(level, "spheres"))

    def faces(self, level: int, chunks: Flags | None = None) -> Faces:
        count = self.record.faces[level]
        chosen = (
            np.arange(count)
            if chunks is None
            else (np.flatnonzero(chunks)[:, None] * CHUNK + np.arange(CHUNK)).ravel()
        )
        return Faces(
            *(self._array(level, each.name).take(chosen[chosen < count], 0) for each in fields(Faces))
        )

    def selection(self, name: str) -> Flags:
        chosen = np.zeros(self.record.faces[-1], bool)
        chosen[np.load(self._existing(name))] = True
        return chosen

    def object_index(self, name: str) -> int:
        if name not in self.record.objects:
            raise RequestError(
                f"{self.folder}: has no object {name!r}, only {', '.join(self.record.objects)}"
            )
        return self.record.objects.index(name)

    def picture(self, index: int, halvings: int = 0) -> Pixels:
        """From the bottom row. A table of colours is never shrunk, which would mix unrelated faces."""
        name = self.record.pictures[index]
        return _picture(self.folder / name, 0 if name.startswith(COLOURS) else halvings)

    def colours(self, pictures: Ints, uv: Floats) -> Floats:
        """(n, 3) linear colours."""
        found = np.zeros((len(uv), 3), np.uint8)
        for index in np.unique(pictures):
            picture, own = self.picture(int(index)), pictures == index
            columns, rows = (np.floor(uv[own] * picture.shape[1::-1]).astype(int) % picture.shape[1::-1]).T
            found[own] = picture[rows, columns]
        return linear(found)

    def _array(self, level: int, name: str) -> Array:
        return np.asarray(
            np.load(self._existing(array_name(level % len(self.record.faces), name)), mmap_mode="r")
        )

    def _existing(self, name: str) -> Path:
        if not (self.folder / name).is_file():
            raise RequestError(f"{self.folder / name}: missing; restore it, or import the scan again")
        return self.folder / name


def array_name(level: int, name: str) -> str:
    return f"level{level}-{name}.npy"


def save_level(folder: Path, level: int, faces: Faces) -> None:
    for each in fields(Faces):
        np.save(folder / array_name(level, each.name), getattr(faces, each.name))
    points = faces.corners[..., :3].reshape(-1, 3)
    chunks = np.pad(points, ((0, -len(points) % (3 * CHUNK)), (0, 0)), "edge").reshape(-1, 3 * CHUNK, 3)
    np.save(folder / array_name(level, "spheres"), bounding_spheres(chunks))


def bounding_spheres(points: Floats) -> Floats:
    """From (n, k, 3) points to (n, 4) centres and radii."""
    low, high = points.min(axis=1), points.max(axis=1)
    return np.column_stack([(low + high) / 2, np.linalg.norm(high - low, axis=1) / 2])


@lru_cache(32)
def _picture(path: Path, halvings: int) -> Pixels:
    try:
        with Image.open(path) as picture:
            return np.asarray(
                picture.convert("RGB").reduce(2**halvings).transpose(Image.Transpose.FLIP_TOP_BOTTOM)
            )
    except (OSError, Image.DecompressionBombError) as error:
        raise RequestError(f"{path}: not a readable picture: {error}") from error
