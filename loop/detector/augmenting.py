"""Turns, stretches, tints and joins pictures, with their boxes and masks."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from evaluator.boxes import Boxes, Floats, Window, areas
from generator.arrays import Pixels
from loop.detector.jobs import Sample

UNKNOWN, BARE, CRACK = 0, 1, 255  # in the fourth channel
_GREY = 114  # what ultralytics pads with when it predicts
_ZOOM, _STRETCH, _SHIFT = 0.3, 0.1, 0.05
_LEAST_PX, _LEAST_SHARE = 3, 0.15  # of a box that is cut off


@dataclass(frozen=True)
class Picture:
    pixels: Pixels  # (h, w, 4): RGB, then what is known of each pixel
    boxes: Boxes


def read_picture(sample: Sample) -> Picture:
    with Image.open(sample.path) as file:
        pixels = cv2.cvtColor(np.asarray(file.convert("RGB")), cv2.COLOR_RGB2RGBA)
    pixels[..., 3] = UNKNOWN
    if sample.mask:
        with Image.open(sample.mask) as file:
            pixels[..., 3] = np.where(np.asarray(file) > 0, np.uint8(CRACK), np.uint8(BARE))
    return Picture(pixels, sample.corners(*pixels.shape[1::-1]))


def augmented(pictures: Sequence[Picture], size_px: int, rng: np.random.Generator) -> Picture:
    """One picture, or a mosaic of four."""
    cells: list[Window] = [(0, 0, size_px, size_px)]
    if len(pictures) > 1:
        x, y = rng.integers(size_px // 5, size_px - size_px // 5, 2).tolist()
        cells = [(0, 0, x, y), (x, 0, size_px, y), (0, y, x, size_px), (x, y, size_px, size_px)]
    pixels, boxes = np.empty((size_px, size_px, 4), np.uint8), []
    for picture, (left, top, right, bottom) in zip(pictures, cells, strict=True):
        placed = _placed(picture, (right - left, bottom - top), size_px, rng)
        pixels[top:bottom, left:right] = cv2.transform(placed.pixels, _tint(rng))
        boxes.append(placed.boxes + [left, top] * 2)
    return Picture(pixels, np.concatenate(boxes))


def _placed(picture: Picture, cell: tuple[int, int], size_px: int, rng: np.random.Generator) -> Picture:
    """Quarter turns and mirrors only: any other angle would loosen the box of a long, thin crack."""
    own = np.array(picture.pixels.shape[1::-1])
    zoom = (
        size_px
        / own.max()
        * np.exp(rng.uniform(-_ZOOM, _ZOOM) + rng.uniform(-1, 1) * _STRETCH * np.array([1, -1]))
    )
    turn = np.eye(2)[:: rng.choice([1, -1])] * rng.choice([1, -1], 2) * zoom
    slack = np.abs(np.abs(turn) @ own - cell) / 2 + _SHIFT * size_px * (min(cell) == size_px)
    shift = np.divide(cell, 2) + rng.uniform(-1, 1, 2) * slack - turn @ own / 2
    matrix = np.column_stack([turn, shift + turn @ [0.5, 0.5] - 0.5])  # OpenCV counts from pixel centres
    pixels = cv2.warpAffine(picture.pixels, matrix, cell, borderValue=(_GREY, _GREY, _GREY, UNKNOWN))
    whole = np.sort(picture.boxes.reshape(-1, 2, 2) @ turn.T + shift, axis=1).reshape(-1, 4)
    cut = whole.clip(0, cell * 2)
    is_whole = (cut == whole).all(axis=1)
    enough = (cut[:, 2:] - cut[:, :2] > _LEAST_PX).all(axis=1) & (areas(cut) > _LEAST_SHARE * areas(whole))
    return Picture(pixels, cut[is_whole | enough])


def _tint(rng: np.random.Generator) -> Floats:
    """Brightness, colour cast, saturation and contrast, as one affine map."""
    gains = np.exp(rng.uniform(-0.35, 0.3) + rng.normal(0, 0.03, 3))
    saturation, contrast = rng.uniform(0.4, 1.5), np.exp(rng.uniform(-0.3, 0.3))
    matrix = np.eye(4, 5)
    matrix[:3, :3] = gains[:, None] * (saturation * np.eye(3) + (1 - saturation) / 3) * contrast
    matrix[:3, 4] = gains * 128 * (1 - contrast)
    return matrix
