"""Contact sheets: photos with their boxes."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw

from evaluator.boxes import Boxes, Window
from evaluator.photo import Photo
from evaluator.pictures import view

TILE_PX, TILES = 256, 24
_COLUMNS, _CAPTION_PX = 6, 16


def overlay(
    photo: Photo, long_side_px: int, layers: Mapping[str, Boxes] | None = None, window: Window | None = None
) -> Image.Image:
    """The photo, or a window of it, with boxes by colour; by default its true boxes."""
    left, top, right, bottom = window = window or photo.whole
    picture = view(photo, long_side_px, window)
    scale = np.tile([picture.width / (right - left), picture.height / (bottom - top)], 2)
    for colour, boxes in (layers or {"lime": photo.boxes}).items():
        for x0, y0, x1, y1 in np.clip((boxes - [left, top, left, top]) * scale, -2, long_side_px + 2):
            ImageDraw.Draw(picture).rectangle((x0, y0, max(x0, x1 - 1), max(y0, y1 - 1)), outline=colour)
    return picture


def label_sheet(photos: Sequence[Photo]) -> Image.Image:
    """An even sample of the photos."""
    count = min(TILES, len(photos))
    chosen = [photos[index * len(photos) // count] for index in range(count)]
    return sheet(
        [(f"{each.surface}: {each.id}", overlay(each, TILE_PX)) for each in chosen], ["green: labelled crack"]
    )


def sheet(tiles: Sequence[tuple[str, Image.Image]], heading: Sequence[str]) -> Image.Image:
    width, height, first = TILE_PX + 4, TILE_PX + _CAPTION_PX + 4, _CAPTION_PX * len(heading)
    page = Image.new("RGB", (_COLUMNS * width, first + -(-len(tiles) // _COLUMNS) * height), "white")
    pen = ImageDraw.Draw(page)
    for index, line in enumerate(heading):
        pen.text((2, 1 + index * _CAPTION_PX), line[:240], "black", font_size=12)
    for index, (caption, picture) in enumerate(tiles):
        left, top = index % _COLUMNS * width + 2, index // _COLUMNS * height + first
        pen.text(
            (left, top + 2),
            caption if len(caption) <= 42 else f"{caption[:26]}...{caption[-13:]}",
            "black",
            font_size=11,
        )
        page.paste(picture, (left, top + _CAPTION_PX))
    return page
