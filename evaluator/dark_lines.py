"""Finds the crack within its box, as the darkest line there."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from evaluator.boxes import Floats

_WIDEST = 0.08  # of the frame: a wider dark patch is taken for shade


@dataclass(frozen=True)
class DarkLine:
    light: float  # of the wall, from 0 to 1
    width_px: float = 0  # at half depth
    contrast: float = 0
    margin_px: float = 0  # between the line and its box, on the mean side
    tangle: float = 0  # the line's length over the diagonal that it spans: about 1 for a straight one


def dark_line(picture: Image.Image, box: Floats, frame_px: float) -> DarkLine:
    """The box and the frame's long side are in the picture's pixels."""
    reach = max(3, round(_WIDEST * frame_px / 2))
    far = np.minimum(np.ceil(box[2:]).astype(int), picture.size)
    near = np.minimum(np.floor(box[:2]).astype(int), far - 1)
    start, stop = np.maximum(near - reach, 0), np.minimum(far + reach, picture.size)
    inner = tuple(slice(*ends) for ends in zip((near - start)[::-1], (far - start)[::-1], strict=True))
    around = picture.crop((*start.tolist(), *stop.tolist()))  # Pillow refuses numpy's integers
    smooth = cv2.GaussianBlur(np.asarray(around.convert("L")), (3, 3), 0.5)
    wall = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((2 * reach + 1,) * 2, np.uint8))[inner]
    depth = (wall - smooth[inner]) / np.maximum(wall, 16).astype(np.float32)
    return _line_in(depth, float(np.median(wall)) / 255)


def _line_in(depth: Floats, light: float) -> DarkLine:
    # A crack that spans its box has at least `length` pixels. Grain alone gives the floor.
    length = max(depth.shape)
    floor, peak = np.median(depth), np.partition(depth.ravel(), -length)[-length:].mean()
    floor = min(floor, peak / 3)
    count, parts, sizes, _ = cv2.connectedComponentsWithStats((depth > (peak + floor) / 2).view(np.uint8))
    if count < 2:
        return DarkLine(light)
    spans = np.pad(sizes[1:, 2:4].max(axis=1), (1, 0))
    line = (spans >= spans.max() / 3)[parts]
    inwards = cv2.distanceTransform(np.pad(line, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    width, extent = max(1, 4 * float(inwards[line].mean()) - 2), cv2.boundingRect(line.view(np.uint8))[2:]
    return DarkLine(
        light=light,
        width_px=width,
        contrast=float(depth[line].mean() - floor),
        margin_px=(sum(depth.shape) - sum(extent)) / 4,
        tangle=float(line.sum() / width / np.hypot(*extent)),
    )
