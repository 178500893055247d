"""Opens picture files, within limits."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from evaluator.boxes import Window
from evaluator.errors import DataError
from evaluator.photo import Photo
from evaluator.text import check_size

MOST_PIXELS = 500_000_000
Image.MAX_IMAGE_PIXELS = None  # its default refuses real survey photos


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """Only the header is read before the limits are checked."""
    check_size(path)
    try:
        with Image.open(path) as picture:
            if picture.width * picture.height > MOST_PIXELS:
                raise DataError(f"{path}: has more than the limit of {MOST_PIXELS // 10**6} megapixels")
            yield picture
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise DataError(f"{path}: not readable as a picture: {error}") from error


def decoded(photo: Photo, long_side_px: float) -> Image.Image:
    """RGB pixels, turned as the labels see them. A JPEG shrinks as it loads, to no less than this."""
    with opened(photo.path) as picture:
        if picture.mode in ("I", "F"):
            raise DataError(f"{photo.path}: has 32-bit pixels of no fixed range; save it with 8 or 16 bits")
        picture.draft(None, _within(picture.width, picture.height, long_side_px))
        picture.load()
        if photo.upright:
            ImageOps.exif_transpose(picture, in_place=True)
        if picture.mode.startswith("I;16"):  # convert() would clip these to white
            return Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8)).convert("RGB")
        return picture.convert("RGB")


def cut(picture: Image.Image, shown: Window, wanted: Window, long_side_px: float) -> Image.Image:
    """A window of a photo at this size, from a picture that shows another window of it."""
    spans = np.subtract(shown[2:], shown[:2])
    near, far = np.clip((np.reshape(wanted, (2, 2)) - shown[:2]) / spans, 0, 1) * picture.size
    size = _within(wanted[2] - wanted[0], wanted[3] - wanted[1], long_side_px)
    return picture.resize(size, Image.Resampling.BICUBIC, (*near, *far), reducing_gap=3)


def view(photo: Photo, long_side_px: int, window: Window | None = None) -> Image.Image:
    """From the closest small copy that holds the window, if there is one."""
    left, top, right, bottom = window = window or photo.whole
    if piece := photo.closest_piece(window):
        with opened(piece.path) as picture:
            return cut(picture, piece.window, window, long_side_px)
    zoom = photo.long_side / max(right - left, bottom - top)
    return cut(decoded(photo, long_side_px * zoom), photo.whole, window, long_side_px)


def _within(width: int, height: int, long_side_px: float) -> tuple[int, int]:
    scale = long_side_px / max(width, height)
    return max(1, round(width * scale)), max(1, round(height * scale))
