import numpy as np
import pytest
import shapely

from generator.bond import Bond
from generator.camera import look_at
from generator.cracks import draw_crack, draw_cracks
from generator.mesh import Layer, build_mesh
from generator.parameters import PARAMETERS, SURFACES, built_in_distributions
from generator.request import sites
from generator.scene import BUILT_IN, MetaAnnotation, load_scene
from generator.textures import TILE_M, draw_texture

SCENES = tuple(map(load_scene, BUILT_IN))
WALL = SCENES[0].components[0]
LINE = MetaAnnotation(line_m=((0, 0), (2, 0)))
STRAIGHT = built_in_distributions()["plaster"].changed(
    {"length_pct": (100, 100), "roughness_low_mm": (0, 0), "roughness_high_mm": (0, 0)}
)


def cracks(**values):
    return [
        draw_crack(LINE, STRAIGHT.changed(values), None, np.random.default_rng(seed)) for seed in range(30)
    ]


def area(triangles):
    edges = triangles[:, 1:] - triangles[:, :1]
    return np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1).sum() / 2


def test_length_is_a_percentage_of_the_line():
    for crack in cracks(length_pct=(20, 40)):
        assert 0.4 <= np.ptp(crack.path[:, 0]) <= 0.8
        assert 0 <= crack.path[:, 0].min() < crack.path[:, 0].max() <= 2


@pytest.mark.parametrize("thickness_mm", [0.5, 4, 20])
def test_thickness_is_the_mean_width_away_from_the_tips(thickness_mm):
    middle = shapely.box(0.5, -1, 1.5, 1)
    widths = [each.outline.intersection(middle).area for each in cracks(thickness_mm=(thickness_mm,) * 2)]
    assert 1000 * np.mean(widths) == pytest.approx(thickness_mm, rel=0.06)


def test_each_roughness_is_an_rms_offset_in_its_own_band():
    low = np.array([each.path[:, 1] for each in cracks(roughness_low_mm=(10, 10))])
    high = np.array([each.path[:, 1] for each in cracks(roughness_high_mm=(10, 10))])
    assert (low.std(), high.std()) == pytest.approx((0.01, 0.01), rel=0.12)
    assert np.diff(high).std() > 5 * np.diff(low).std()


@pytest.mark.parametrize(("probability", "expected"), [(0, 0), (0.5, 5.5), (1, 11)])
def test_probability_sets_how_many_lines_crack(probability, expected):
    shared, rng = STRAIGHT.changed({"probability": probability}), np.random.default_rng(0)
    counts = [len(draw_cracks(WALL, shared, None, rng)) for _ in range(40)]
    assert np.mean(counts) == pytest.approx(expected, rel=0.12)


def test_a_line_holds_the_shared_ranges_within_its_own_limits():
    line = MetaAnnotation(line_m=((1, 3), (3, 3)), limits={"thickness_mm": (1, 3), "probability": (0, 0.2)})
    wall, shared = (
        WALL.model_copy(update={"meta_annotations": (line,)}),
        STRAIGHT.changed({"thickness_mm": (2, 40)}),
    )
    drawn = [draw_cracks(wall, shared, None, np.random.default_rng(seed))[0] for seed in range(20)]
    assert all(2 <= each.thickness_mm <= 3 for each in drawn)
    assert line.distribution(STRAIGHT).probability == 0.2


@pytest.mark.parametrize("seed", range(32))
def test_the_cut_takes_exactly_the_cracks_out_of_the_face(seed):
    """Over the whole of every parameter's bounds, since a tuner may go anywhere in them."""
    rng, surface = np.random.default_rng(seed), SURFACES[seed % 4]
    names = ["length_pct", "roughness_low_mm", "roughness_high_mm", "thickness_mm", "depth_mm"]
    values = {
        name: tuple(np.sort(rng.uniform(PARAMETERS[name].low, PARAMETERS[name].high, 2))) for name in names
    }
    _, component = sites(SCENES, surface)[seed // 4 % len(sites(SCENES, surface))]
    drawn = draw_cracks(
        component, STRAIGHT.changed(values), Bond(0.25, 0.08) if surface == "masonry" else None, rng
    )
    mesh = build_mesh(component, drawn)
    heights = component.to_face(mesh.triangles)[..., 2]
    cut = sum(each.outline.area for each in drawn)
    assert cut > 0
    assert area(mesh.triangles[np.isclose(heights, 0).all(1)]) == pytest.approx(
        component.face().area - cut, abs=1e-6
    )
    for crack in drawn:
        floor = (mesh.layers == Layer.FRACTURE) & np.isclose(heights, -crack.depth_mm / 1000, atol=1e-9).all(
            1
        )
        assert area(mesh.triangles[floor]) == pytest.approx(crack.outline.area)


def test_masonry_cracks_run_in_the_joints_of_the_texture():
    rng = np.random.default_rng(1)
    texture = draw_texture("masonry", 1024, 0, rng)
    line = MetaAnnotation(line_m=((0.1, 0.1), (1.7, 1.8)))

    def in_mortar(bond):
        columns, rows = (draw_crack(line, STRAIGHT, bond, rng).path / TILE_M * 1024).astype(int).T
        return np.mean(texture.relief_mm[rows, columns] < np.median(texture.relief_mm) / 2)

    assert in_mortar(texture.bond) > 0.8 > 0.4 > in_mortar(None)


@pytest.mark.parametrize("seed", range(10))
def test_projection_and_its_inverse_agree(seed):
    rng = np.random.default_rng(seed)
    target = WALL.to_world(rng.uniform(1, 5, 2))
    camera = look_at(target, target + 2 * WALL.axes[2] + rng.uniform(-0.5, 0.5, 3), np.array([0, 0, 1]), 200)
    pixels = rng.uniform(0, 200, (20, 2))
    assert camera.project(target[None]) == pytest.approx(np.array([[100, 100]]))
    assert camera.project(camera.onto_face(pixels, WALL)) == pytest.approx(pixels)


def test_a_wall_hides_what_is_behind_it_but_not_its_own_face():
    points = np.array([[3, 0, 3], [3, 0.5, 3], [3, -1, 3], [30, 0.5, 3]])
    assert WALL.blocks(np.array([3, -2, 3]), points).tolist() == [False, True, False, False]
