"""The pictures that a flight's mesh is painted with."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from generator.arrays import UP, Floats, Pixels
from generator.colour import encoded, linear
from generator.damage.joints import colours_at
from generator.flights.flight import Flight
from generator.mesh import TEXTURES
from generator.scans.store import Scan
from generator.scenes.model import Model
from generator.surfaces.facing import Facing
from generator.surfaces.photos import PhotoTexture

_INNER = {"plaster": "masonry", "masonry": "aggregate", "concrete": "aggregate", "asphalt": "asphalt"}
_BACKGROUND_TEXEL_M = 0.004


@dataclass(frozen=True, eq=False)
class Paint:
    pixels: Pixels  # (h, w, 3) sRGB, from the bottom row
    size_m: tuple[float, float] = (1, 1)
    lasting: bool = True  # a later flight may get this very object, so Blender should keep it


def palette(flight: Flight, textures: list[int], photos: tuple[PhotoTexture, ...]) -> dict[int, Paint]:
    pixel_m = min(camera.pixel_m for camera in flight.cameras)
    paints = {}
    for index in textures:
        name = TEXTURES[index] if index < len(TEXTURES) else None
        if name is None:
            assert flight.model.scan
            halvings = int(np.log2(max(1, 1.3 * pixel_m / flight.model.scan.record.texel_m)))
            paints[index] = _pictured(flight.model.scan, index - len(TEXTURES), halvings)
        elif name == flight.surface:
            # Texels much finer than a frame can use would cost more to paint than the flight to render.
            texel_m = max(pixel_m, 0.45 / flight.cameras[0].lens.width_px)
            texture = flight.facing.texture(texel_m, flight.drawn["weathering"])
            to_sun = flight.subjects[0].axes @ flight.light.to_sun
            paints[index] = _paint(texture.lit(to_sun, flight.sun_share), texture.size_m, lasting=False)
        else:
            recipe = _INNER[flight.surface] if name == "inner" else name
            photo = next((each for each in photos if each.surface == recipe == "ground"), None)
            paints[index] = _background(Facing(recipe, flight.facing.seed % 3, photo))
            if name == "inner" and flight.model.has_own_picture(flight.subjects[0].component):
                paints[index] = _in_the_scans_light(paints[index], flight)
    return paints


def plain_palette(model: Model, textures: list[int]) -> dict[int, Paint]:
    """For an overview, with small pictures."""
    paints = {}
    for index in textures:
        if model.scan and index >= len(TEXTURES):
            halvings = int(np.log2(max(1, (max(model.scan.picture(index - len(TEXTURES)).shape) - 1) / 1024)))
            paints[index] = _pictured(model.scan, index - len(TEXTURES), halvings)
        else:
            paints[index] = _background(Facing(TEXTURES[index], 0))
    return paints


def _in_the_scans_light(paint: Paint, flight: Flight) -> Paint:
    """A scan's pictures hold their light and shade, which a spall must share."""
    around = np.concatenate([colours_at(flight.model, each, each.along_line()) for each in flight.subjects])
    colour = linear(paint.pixels)
    return Paint(encoded(colour * (around.mean(axis=0) / colour.mean()) ** 0.8), paint.size_m, lasting=False)


def _paint(colour: Floats, size_m: tuple[float, float], lasting: bool = True) -> Paint:
    return Paint(cv2.merge(list(encoded(colour))), size_m, lasting)


@lru_cache(32)
def _background(facing: Facing) -> Paint:
    plain = facing.recipe in ("paint", "glass", "cable", "ground")
    texture = facing.texture(_BACKGROUND_TEXEL_M * (2 if plain else 1), 0.7)
    return _paint(texture.lit(UP, 0), texture.size_m)


@lru_cache(64)
def _pictured(scan: Scan, index: int, halvings: int) -> Paint:
    return Paint(scan.picture(index, halvings))
