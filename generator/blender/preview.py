"""Overview pictures of a scene, with its components and lines marked."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw

from generator.arrays import UP, Floats, face_axes, unit
from generator.blender.studio import Studio
from generator.colour import encoded
from generator.flights.camera import Camera, Lens, look_at
from generator.flights.light import Light
from generator.flights.palette import plain_palette
from generator.mesh import TEXTURES, area_vectors
from generator.scenes.model import Model, main_direction
from generator.scenes.scene import Scene

_LENS = Lens(1200, 640, 2400)
_LEGEND = (
    "red: meta-annotations    yellow: existing cracks    green tint: can crack    white: x, y, z in metres"
)


def draw_preview(scene: str, threads: int, out: str) -> Iterator[None]:
    """From the front, from behind at a slant, and from above."""
    model = Model(Scene.model_validate_json(scene))
    mesh = model.part()
    triangles = mesh.triangles[mesh.textures != TEXTURES.index("ground")]
    areas = area_vectors(triangles)
    upright = np.abs(unit(areas)[:, 2]) < 0.5
    right, _, front = face_axes(main_direction(areas[upright]) * [1, 1, 0] if upright.any() else [0, -1, 0])
    light = Light("clear", datetime.now(UTC), unit(front + right + 2 * UP), 1, 1, None)
    sheet = Image.new("RGB", (_LENS.width_px, 3 * _LENS.height_px))
    with TemporaryDirectory() as scratch:
        studio = Studio("fast", threads, Path(scratch))
        studio.stage(mesh, plain_palette(model, np.unique(mesh.textures).tolist()), light)
        for row, back in enumerate((front + 0.1 * UP, 0.7 * right - front + 0.6 * UP, 0.05 * front + UP)):
            camera = _framing(triangles.reshape(-1, 3), unit(back))
            sheet.paste(
                _marked(model, camera, studio.render(camera, np.empty((0, 2), int))),
                (0, row * _LENS.height_px),
            )
    ImageDraw.Draw(sheet).text((6, 4), _LEGEND, "black", font_size=16)
    sheet.save(out)
    yield None


def _framing(points: Floats, back: Floats) -> Camera:
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    local = (points - centre) @ look_at(_LENS, centre + back, centre, UP).axes.T
    distance_m = (2.1 * (np.abs(local[:, :2]) / _LENS.size).max(axis=1) * _LENS.focal_px + local[:, 2]).max()
    return look_at(_LENS, centre + distance_m * back, centre, UP)


def _marked(model: Model, camera: Camera, render: Floats) -> Image.Image:
    pixels = np.stack(np.meshgrid(range(_LENS.width_px), range(_LENS.height_px)), axis=-1) + 0.5
    faces = model.rays.faces(camera.position, camera.directions(pixels))
    crackable = [index for index, name in enumerate(model.scene.components) if name in model.scene.crackable]
    render[(faces >= 0) & np.isin(model.mesh.components[faces], crackable)] *= np.array(
        [0.75, 1.15, 0.75], np.float32
    )
    picture = Image.fromarray(encoded(render))
    pen = ImageDraw.Draw(picture)
    paths = [(np.array(each.line_m), "red") for each in model.scene.meta_annotations.values()]
    paths += [(np.array(each.path_m), "yellow") for each in model.scene.existing_cracks.values()]
    for path, colour in paths:
        if model.rays.sees(camera.position, path, 0.25).any():
            pen.line(camera.project(path).ravel().tolist(), colour, 2)
    spots = (0.1 + 0.8 * camera.grid(6)[::2] / _LENS.size + [0, 0.08]).reshape(-1, 2) * _LENS.size
    for spot, reach in zip(spots, model.rays.cast(camera.position, camera.directions(spots))[1], strict=True):
        if reach < 1.5 * camera.distance_m:
            text = "+ {:.1f}, {:.1f}, {:.1f}".format(*camera.position + reach * camera.directions(spot))
            pen.text(
                tuple(spot - [4, 0]),
                text,
                "white",
                anchor="lm",
                font_size=16,
                stroke_width=1,
                stroke_fill="black",
            )
    return picture
