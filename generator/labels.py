"""Instance masks, from the outlines of the cracks as the camera sees them.

Projecting the outlines keeps hairline cracks whole, where a rendered id pass breaks them into dots.
"""

from dataclasses import dataclass

import numpy as np
import shapely
from PIL import Image, ImageDraw
from scipy import ndimage

from generator.arrays import Flags, Pixels
from generator.camera import Camera
from generator.cracks import Crack
from generator.flight import Flight

MOST_OBJECTS = 254  # 255 means "void" in a VOC mask
_SUBPIXELS = 4
_SHORTEST_PX = 4
_FAINTEST = 2.0  # grey levels between a crack and what is beside it


@dataclass(frozen=True)
class Labels:
    mask: Pixels  # k for the k-th crack, else 0
    cracks: list[Crack]
    boxes: list[tuple[int, int, int, int]]  # left, top, right, bottom: pixel edges from 0


def label_frame(flight: Flight, camera: Camera, picture: Image.Image) -> Labels:
    """Leaves out the cracks that are out of frame, hidden, a mere speck or too faint to see."""
    grey = np.asarray(picture.convert("L"))
    mask = np.zeros(grey.shape, np.uint8)
    cracks: list[Crack] = []
    for crack in flight.cracks:
        covered = _covered(flight, camera, crack)
        if len(cracks) < MOST_OBJECTS and _stands_out(covered := covered & (mask == 0), grey):
            cracks.append(crack)
            mask[covered] = len(cracks)
    boxes = [(x.start, y.start, x.stop, y.stop) for y, x in ndimage.find_objects(mask)]
    return Labels(mask, cracks, boxes)


def _covered(flight: Flight, camera: Camera, crack: Crack) -> Flags:
    component, size = flight.component, camera.size_px
    corners = np.array([[0, 0], [size, 0], [size, size], [0, size]], dtype=float)
    footprint = shapely.Polygon(component.to_face(camera.onto_face(corners, component))[:, :2])
    pieces = [piece for piece in shapely.get_parts(crack.outline.intersection(footprint)) if piece.area]
    if not pieces:
        return np.zeros((size, size), bool)
    canvas = Image.new("L", (size * _SUBPIXELS, size * _SUBPIXELS))
    for piece in pieces:
        for index, ring in enumerate(shapely.get_rings(piece)):
            points = camera.project(component.to_world(shapely.get_coordinates(ring))) * _SUBPIXELS
            ImageDraw.Draw(canvas).polygon(points.ravel().tolist(), fill=0 if index else 255)
    covered = np.asarray(canvas.reduce(_SUBPIXELS)) >= 255 // _SUBPIXELS
    rows, columns = np.nonzero(covered)
    seen = camera.onto_face(np.column_stack([columns, rows]) + 0.5, component)
    covered[rows, columns] = ~flight.scene.hides(camera.position, seen)
    return covered


def _stands_out(covered: Flags, grey: Pixels) -> bool:
    if max(covered.any(axis=0).sum(), covered.any(axis=1).sum()) < _SHORTEST_PX:
        return False
    beside = ndimage.binary_dilation(covered, iterations=2) & ~covered
    return bool(beside.any() and abs(grey[beside].mean() - grey[covered].mean()) >= _FAINTEST)
