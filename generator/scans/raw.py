"""A scan as its file holds it."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from generator.arrays import Flags, Floats, Ints, Pixels
from generator.errors import RequestError

COLOURS = "colours"  # begins the name of a picture that is a table of face colours


@dataclass(frozen=True)
class Indexed:
    vertices: Floats  # (v, 3), in double precision: survey coordinates need it
    faces: Ints  # (n, 3)
    uv: Floats  # (n, 3, 2)
    pictures: Ints  # (n,)
    objects: Ints  # (n,)

    def __getitem__(self, kept: Ints | Flags) -> "Indexed":
        return Indexed(
            self.vertices, self.faces[kept], self.uv[kept], self.pictures[kept], self.objects[kept]
        )


def joined(parts: Sequence[Indexed]) -> Indexed:
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(len(each.vertices) for each in parts)]).tolist()
    parts = [replace(each, faces=each.faces + start) for each, start in zip(parts, starts, strict=False)]
    return Indexed(
        *(np.concatenate(arrays) for arrays in zip(*(vars(each).values() for each in parts), strict=True))
    )


class Album:
    """Gathers a scan's pictures in its folder. Vertex colours and plain colours become pictures too."""

    def __init__(self, folder: Path, source: Path) -> None:
        self._folder, self._source = folder, source
        self.names: list[str] = []
        self.texels: list[int] = []  # 0 where a picture is no photo

    def add_file(self, path: Path) -> int:
        if not path.is_file():
            raise RequestError(f"{self._source}: its texture {path} is missing")
        return self.add_bytes(path.read_bytes(), str(path))

    def add_bytes(self, content: bytes, name: str) -> int:
        try:
            with Image.open(io.BytesIO(content)) as picture:
                picture.load()
        except (OSError, Image.DecompressionBombError) as error:
            raise RequestError(f"{self._source}: its texture {name} is not a readable picture") from error
        self._next(str(picture.format).lower(), picture.width * picture.height).write_bytes(content)
        return len(self.names) - 1

    def add_colours(self, corners: Pixels) -> tuple[int, Floats]:
        """Gives each face 2 by 2 texels, from (n, 3, 3) corner colours. Returns the picture and its UVs."""
        side = int(np.ceil(np.sqrt(len(corners))))
        cells = np.zeros((side * side, 4, 3), np.uint8)
        cells[: len(corners), :3] = corners
        cells[:, 3] = cells[:, 1] // 2 + cells[:, 2] // 2
        pixels = cells.reshape(side, side, 2, 2, 3).transpose(0, 2, 1, 3, 4).reshape(2 * side, 2 * side, 3)
        Image.fromarray(pixels[::-1]).save(self._next("png", 0), compress_level=1)
        rows, columns = np.divmod(np.arange(len(corners)), side)
        uv = 2 * np.column_stack([columns, rows])[:, None] + np.array([[0.5, 0.5], [1.5, 0.5], [0.5, 1.5]])
        return len(self.names) - 1, (uv / (2 * side)).astype(np.float32)

    def _next(self, suffix: str, texels: int) -> Path:
        self.names.append(f"{'picture' if texels else COLOURS}{len(self.names)}.{suffix}")
        self.texels.append(texels)
        return self._folder / self.names[-1]
