"""Instance masks and boxes, from the rays that enter each crack."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from generator.arrays import Flags, Floats, Pixels
from generator.flights.setting import Coverage, Setting, Subject

MOST_OBJECTS = 254  # 255 means "void" in a VOC mask
_SHORTEST_PX = 4
_DARKEST, _BRIGHTEST = 10, 252  # grey levels past which a picture shows nothing
_FAINTEST = 1.5  # grey levels by which a crack must outdo the grain beside it
_SQUARE = np.ones((3, 3), np.uint8)
Box = tuple[int, int, int, int]  # left, top, right, bottom: pixel edges from 0


@dataclass(frozen=True)
class Labels:
    mask: Pixels  # k for the k-th object, else 0
    objects: list[list[Subject]]  # the cracks of each
    boxes: list[Box]


def label_frame(setting: Setting, coverage: Coverage, picture: Pixels, style: Mapping[str, float]) -> Labels:
    """Leaves out what is out of frame, hidden, a mere speck, lost in the dark or too faint to see."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    mask, subjects = np.zeros(grey.shape, np.uint8), list[Subject]()
    for number in np.unique(coverage.met[coverage.met > 0]):
        subject, shares = setting.subjects[number - 1], (coverage.met == number).mean(axis=1)
        pixels, shares = coverage.pixels[shares > 0], shares[shares > 0]
        (left, top), (right, bottom) = np.maximum(pixels.min(axis=0) - 8, 0), pixels.max(axis=0) + 9
        window = np.s_[top:bottom, left:right]
        cover = np.zeros(grey[window].shape, np.float32)
        cover[pixels[:, 1] - top, pixels[:, 0] - left] = shares
        # Half of the fullest neighbour is the true edge of a wide crack, and keeps a hairline whole.
        inside = (cover > 0) & (2 * cover >= cv2.dilate(cover, _SQUARE)) & (mask[window] == 0)
        seen = inside if subject.existing else _seen(inside, cover, grey[window])
        if seen.any() and len(subjects) < MOST_OBJECTS:
            subjects.append(subject)
            mask[window][seen] = len(subjects)
    return _styled(
        mask, subjects, *(style[name] / 100 * max(mask.shape) for name in ("join_pct", "padding_pct"))
    )


def _seen(inside: Flags, cover: Floats, grey: Pixels) -> Flags:
    near = [cv2.dilate(inside.view(np.uint8), _SQUARE, iterations=each) > 0 for each in (1, 4)]
    beside = near[1] & ~near[0]
    weights = cv2.blur(beside.astype(np.float32), (15, 15))
    around = cv2.blur(np.where(beside, grey, 0).astype(np.float32), (15, 15)) / np.maximum(weights, 1e-6)
    rim = weights > 1e-3  # the middle of a wide crack is too far from its sides to compare
    unlike = np.abs(grey - around)
    lost = rim & ((around < _DARKEST) | (np.minimum(around, grey) > _BRIGHTEST))
    seen = inside & ~lost
    if max(seen.any(axis=0).sum(), seen.any(axis=1).sum()) < _SHORTEST_PX or not (seen & rim).any():
        return np.zeros(seen.shape, bool)
    # A hairline in a dark joint differs from its sides too, but can cause no more contrast than it covers.
    contrast = np.minimum(unlike, 0.7 * cover * np.maximum(around, grey))[seen & rim].mean()
    return np.asarray(seen & (contrast > unlike[beside & ~lost].sum() / beside.sum() + _FAINTEST))


def _styled(mask: Pixels, subjects: list[Subject], join_px: float, padding_px: float) -> Labels:
    objects = np.arange(len(subjects) + 1)
    if join_px:
        for number in range(1, len(subjects) + 1):
            apart = cv2.distanceTransform((mask != number).view(np.uint8), cv2.DIST_L2, 5)
            neighbours = objects[np.unique(mask[(apart <= join_px) & (mask > 0)])]
            objects[np.isin(objects, neighbours)] = neighbours.min()
        objects = np.unique(objects, return_inverse=True)[1]
        mask = objects.astype(np.uint8)[mask]
    (height, width), pad = mask.shape, round(padding_px)
    boxes = [
        (max(x.start - pad, 0), max(y.start - pad, 0), min(x.stop + pad, width), min(y.stop + pad, height))
        for y, x in ndimage.find_objects(mask)
    ]
    members = [[subjects[each] for each in np.flatnonzero(objects[1:] == k + 1)] for k in range(len(boxes))]
    return Labels(mask, members, boxes)
