"""Crack shapes and the cut, without Blender."""

from itertools import pairwise

import numpy as np
import pytest
import shapely

from generator.damage.cracks import draw_crack, stray_m
from generator.damage.cut import Cut, cut_into
from generator.damage.state import Damage
from generator.mesh import TEXTURES, UV, Layer, Mesh, area_vectors
from generator.parameters import PARAMETERS, built_in_distributions
from generator.rays import Rays
from generator.scenes.charts import chart_of
from generator.scenes.model import Model
from generator.surfaces.facing import Facing
from tests.generator.support import facade, plain, wall_scene

LINE = np.array([[0, 0], [2, 0]])


def crack(seed, line=LINE, **values):
    rng = np.random.default_rng(seed)
    return draw_crack(line, plain(**values).draw("crack", rng), None, rng)


def anything(seed):
    """Over the whole of every parameter's bounds, since a tuner may go anywhere in them."""
    rng = np.random.default_rng(seed)
    return {
        name: (each.low, rng.uniform(each.low, each.high))
        for name, each in PARAMETERS.items()
        if each.of == "crack"
    }


def damage(scene, seed=0, shared=None):
    return Damage(Model(scene), "plaster", shared or plain(), Facing("plaster", 0), seed)


@pytest.mark.parametrize("thickness_mm", [0.5, 4, 20])
def test_thickness_is_the_mean_width_and_the_tips_taper(thickness_mm):
    outlines = [crack(seed, thickness_mm=thickness_mm).outline() for seed in range(30)]
    middle, tip = (
        np.mean(shapely.area(shapely.clip_by_rect(outlines, a, -1, b, 1))) / (b - a)
        for a, b in ((0.5, 1.5), (0, 0.05))
    )
    assert 1000 * middle == pytest.approx(thickness_mm, rel=0.06)
    assert tip < 0.35 * middle


def test_each_roughness_is_an_rms_offset_in_its_own_band():
    low, high = (
        np.array([crack(seed, **{name: 10}).path()[:, 1] for seed in range(30)])
        for name in ("roughness_low_mm", "roughness_high_mm")
    )
    assert (low.std(), high.std()) == pytest.approx((0.01, 0.01), rel=0.12)
    assert np.diff(high).std() > 5 * np.diff(low).std()


@pytest.mark.parametrize("seed", range(25))
def test_a_growing_crack_keeps_all_that_it_had_and_stays_near_its_line(seed):
    values = anything(seed)
    drawn = crack(seed, **values)
    stages = [drawn.outline(each).union(drawn.spalled(each)) for each in (0.2, 0.5, 0.75, 1)]
    for earlier, later in pairwise(stages):
        assert earlier.difference(later).area <= 0.02 * earlier.area < later.area
    paths = shapely.points(np.concatenate([each.path for each in drawn.strands]))
    assert shapely.distance(paths, shapely.LineString(LINE)).max() < stray_m(
        LINE, values["roughness_low_mm"][1]
    )


@pytest.mark.parametrize("seed", range(16))
def test_a_cut_in_an_open_mesh_takes_only_its_outline_and_leaks_nothing(seed):
    vertices, faces = facade(0.2)
    mesh, rng = (
        Mesh.of(np.concatenate([vertices, vertices[:, [0, 2]]], axis=1)[faces], 0, 0),
        np.random.default_rng(seed),
    )
    before, cut, lids = Rays(mesh.triangles), mesh, []
    for number, ends in enumerate(
        ([[-1, 0, 1.5], [0.5, 0, 3]], [[-0.9, 0, 2.9], [0.6, 0, 1.6]])
    ):  # they cross, by a hole
        chart = chart_of(np.array(ends), mesh, before)
        drawn = crack(2 * seed + number, chart.line, **anything(seed))
        for outline, depth_m, inner in (
            (drawn.spalled(), 0.008, True),
            (drawn.outline(), drawn.drawn["depth_mm"] / 1000, False),
        ):
            skin = np.linalg.norm(area_vectors(cut.triangles[cut.layers == Layer.SKIN]), axis=1).sum()
            cut, lid = cut_into(cut, Cut(chart, outline, depth_m, inner))
            lost = skin - np.linalg.norm(area_vectors(cut.triangles[cut.layers == Layer.SKIN]), axis=1).sum()
            lids.append(lid[before.cast(lid.mean(axis=1) - [0, 1, 0], np.array([0, 1, 0]))[1] > 0.9999])
            assert -1e-9 <= lost <= 1.01 * outline.area + 1e-9
    assert cut.corners[cut.layers == Layer.SKIN][..., UV] == pytest.approx(
        cut.triangles[cut.layers == Layer.SKIN][..., [0, 2]]
    )
    areas = np.linalg.norm(area_vectors(lids := np.concatenate(lids)), axis=1)
    chosen = lids[rng.choice(len(lids), 4000, p=areas / areas.sum())]
    targets = np.einsum("nk,nkc->nc", rng.dirichlet([1] * 3, len(chosen)), chosen)
    eyes = targets + rng.uniform([-1, -1, -1], [1, -0.3, 1], targets.shape)
    met, reach = Rays(cut.triangles).cast(eyes, targets - eyes)
    assert (met >= 0).all()
    assert (cut.layers[met] != Layer.SKIN).mean() > 0.98
    assert np.median(reach) > 1


def test_a_cut_spares_the_back_of_a_thin_wall_and_other_components():
    model = Model(
        wall_scene(
            components={
                "wall": {
                    "surface": "plaster",
                    "slab": {
                        "facing": "south",
                        "origin_m": [-3, 0, 0],
                        "size_m": [3.2, 6],
                        "thickness_m": 0.03,
                    },
                },
                "next": {
                    "surface": "plaster",
                    "slab": {"facing": "south", "origin_m": [0.2, 0, 0], "size_m": [3, 6]},
                },
            },
            meta_annotations={"a": {"line_m": [[-0.8, 0, 3], [0.1, 0, 3]]}},
        )
    )
    _, lid = cut_into(model.mesh, Cut(model.chart("a"), shapely.box(-1, -0.01, 1, 0.01), 0.01))
    assert np.abs(lid[..., 1]).max() < 1e-9
    assert 0.19 < lid[..., 0].max() < 0.2


def test_a_spall_has_a_floor_of_the_inner_layer_that_the_crack_cuts_too():
    model = Model(wall_scene())
    chart = model.chart("level")
    mesh, _ = cut_into(model.mesh, Cut(chart, shapely.box(-0.1, -0.1, 0.1, 0.1), 0.008, True))
    mesh, _ = cut_into(mesh, Cut(chart, shapely.box(-0.3, -0.005, 0.3, 0.005), 0.03))
    faces, reach = Rays(mesh.triangles).cast(
        np.array([[0, -1, 3.05], [0, -1, 3], [0.2, -1, 3]]), np.array([0, 1, 0])
    )
    assert reach == pytest.approx([1.008, 1.038, 1.03], abs=1e-5)
    assert mesh.textures[faces[0]] == TEXTURES.index("inner")


def grouped_scene():
    lines = {
        f"{group} {k}": {"line_m": [[k - 2, 0, z], [k - 1.5, 0, z]], "group": group}
        for group, z in (("fine", 1), ("wide", 2))
        for k in range(4)
    }
    lines["wide 3"]["ranges"] = {"thickness_mm": 45}
    groups = {
        "fine": {"ranges": {"thickness_mm": [1, 2]}},
        "wide": {"stage": 2, "ranges": {"thickness_mm": [20, 30]}},
    }
    return wall_scene(meta_annotations=lines, groups=groups)


@pytest.mark.parametrize("tuned_mm", [(0.3, 0.3), (1.5, 7), (80, 100)])
def test_no_tuning_takes_a_line_out_of_its_own_or_its_groups_ranges(tuned_mm):
    state = damage(grouped_scene(), shared=plain(thickness_mm=tuned_mm))
    drawn = [state.crack(name).drawn["thickness_mm"] for name in state.growths(1)]
    assert all(1 <= each <= 2 for each in drawn[:4])
    assert all(20 <= each <= 30 for each in drawn[4:7])
    assert drawn[7] == 45


def test_own_ranges_hold_as_written_until_the_surface_is_tuned():
    start, own = built_in_distributions()["masonry"], {"thickness_mm": (10, 30)}
    assert start.within(own, "masonry").thickness_mm == (10, 30)
    doubled = start.changed({"thickness_mm": tuple(2 * each for each in start.thickness_mm)})
    assert doubled.within(own, "masonry").thickness_mm == pytest.approx((20, 30))


def test_a_group_opens_at_its_stage():
    state = damage(grouped_scene())
    assert state.growths(0.5) == {f"fine {k}": 0.5 for k in range(4)}
    assert list(state.growths(1).values()) == [1] * 8


@pytest.mark.parametrize(("probability", "expected"), [(0.001, 1), (0.5, 4), (1, 8)])
def test_probability_sets_how_many_lines_crack_but_never_none(probability, expected):
    model, shared = Model(grouped_scene()), plain(probability=probability)
    counts = [
        len(Damage(model, "plaster", shared, Facing("plaster", 0), seed).growths(1)) for seed in range(100)
    ]
    assert np.mean(counts) == pytest.approx(expected, rel=0.1)
