"""Cracks follow the mortar, however it is found."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from generator.damage.state import Damage
from generator.errors import RequestError
from generator.scenes.checks import checked
from generator.scenes.files import read_scene
from generator.scenes.model import Model
from generator.surfaces.bond import Bond
from generator.surfaces.facing import Facing
from generator.surfaces.photos import WIDTH_M, find_textures
from generator.surfaces.procedural import TILE_M, draw_bond, paint_texture
from tests.generator.support import plain, wall_scene
from tests.support import SHARED

DIAGONAL = {"diagonal": {"line_m": [[-0.7, 0, 3.1], [0.7, 0, 4.4]]}}
BOND = Bond(0.32, 0.1)


def paths(scene, facing):
    """Of several cracks, as x and z."""
    model = Model(scene)
    drawn = (Damage(model, "masonry", plain("masonry"), facing, seed).crack("diagonal") for seed in range(8))
    return model.chart("diagonal").to_world(np.concatenate([each.path() for each in drawn]))[:, [0, 2]]


def in_mortar(points, bond):
    return (bond.locate(*points.T)[2] < 9).mean()


def brickwork(x, z, brick, mortar):
    rng = np.random.default_rng(0)
    column, course, to_joint_mm = BOND.locate(x, z[::-1, None])
    tones = rng.uniform(0.8, 1.2, (64, 64))[column.astype(int) % 64, course.astype(int) % 64, None]
    pixels = np.where(to_joint_mm[..., None] < 6, mortar, tones * brick) + rng.normal(
        0, 6, (*column.shape, 1)
    )
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def test_in_the_brick_layout_and_now_and_then_through_a_brick():
    points = paths(wall_scene("masonry", meta_annotations=DIAGONAL), Facing("masonry", 5))
    assert 0.8 < in_mortar(points, draw_bond(5)) < 0.99
    relief = paint_texture("masonry", 1024, 0, 5).relief_mm
    columns, rows = (points % TILE_M / TILE_M * 1024).astype(int).T
    assert np.mean(relief[rows, columns] < np.median(relief) / 2) > 0.6


@pytest.mark.parametrize("source", ["height", "light mortar", "dark mortar"])
def test_in_a_photo_texture(tmp_path, source):
    (folder := tmp_path / "Masonry" / "old wall").mkdir(parents=True)
    x, z = (np.arange(800) + 0.5) * WIDTH_M / 800, (np.arange(400) + 0.5) * WIDTH_M / 800
    mortar = {"height": (150, 70, 50), "light mortar": (190, 185, 175), "dark mortar": (50, 45, 40)}[source]
    brickwork(x, z, (150, 70, 50), mortar).save(folder / "wall_COLOR.PNG")
    if source == "height":
        brickwork(x, z, (180,) * 3, (40,) * 3).save(folder / "wall_disp.png")
    (photo,) = find_textures(tmp_path)
    assert (
        in_mortar(paths(wall_scene("masonry", meta_annotations=DIAGONAL), Facing("masonry", 0, photo)), BOND)
        > 0.7
    )


@pytest.mark.parametrize("brick_m", [None, (0.32, 0.1)])
def test_on_a_scan_by_its_colours_or_its_brick_size(scan, brick_m):
    shares = ((np.arange(2000) + 0.5) / 2000 - 0.01) / 0.98
    # With the size given, joints too faint to follow still fix where the courses lie.
    mortar = (160, 95, 75) if brick_m else (190, 185, 175)
    brickwork(8 * shares - 4 + 0.04, 5 * shares + 0.025, (150, 70, 50), mortar).save(
        scan / "scan/picture0.png"
    )
    scene = read_scene(scan).changed(
        components={"wall": {"surface": "masonry", "brick_m": brick_m}}, meta_annotations=DIAGONAL
    )
    assert in_mortar(paths(checked(scene), Facing("masonry", 0)) + np.array([0.04, 0.025]), BOND) > 0.7


@pytest.mark.skipif(not SHARED.exists(), reason="needs the photo textures")
@pytest.mark.parametrize("name", ["Bricks001", "Bricks010"])
def test_real_brickwork_shows_the_same_joints_in_colour_as_in_height(name):
    photos = find_textures(SHARED / "textures")
    photo = next(each for each in photos if each.colour.parent.name == name)
    grid = np.random.default_rng(0).uniform(0, WIDTH_M, (20000, 2))
    by_height, by_colour = photo.joints(grid), photo.model_copy(update={"height": None}).joints(grid)
    assert len(photos) == 23
    assert by_height[by_colour > 0.8].mean() > 2 * by_height.mean()
    assert replace(Facing("masonry", 0), photo=photo).texture(0.004, 0).colour.shape[2] == 400


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("wood/a/a_Color.jpg", "wood: not a surface"),
        ("plaster/a/a_disp.jpg", "no colour map"),
        ("plaster/a/a_Color.jpg", "not a readable picture"),
        ("a_Color.jpg", "holds no SURFACE/NAME/"),
    ],
)
def test_a_bad_texture_folder_is_named(tmp_path, file, cause):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text("")
    with pytest.raises(RequestError, match=cause):
        find_textures(tmp_path)
