"""With real Blender: each parameter and setting moves the picture as it should."""

import numpy as np
import pytest
from scipy import ndimage

from generator.parameters import PARAMETERS
from tests.generator.support import hover, request_for, shots, slab, wall_scene

LINES = {
    f"line {k}": {"line_m": [[-0.4, 0, z], [0.4, 0, z]]} for k, z in enumerate(np.linspace(2.62, 3.38, 12))
}
NEAR_AND_FAR = {name: LINES[name] for name in ("line 0", "line 1", "line 11")}
MORNING, AFTERNOON = "2025-03-20T09:15+01:00", "2025-03-20T15:15+01:00"
UPRIGHT = {"upright": {"line_m": [[0, 0, 2.6], [0, 0, 3.4]]}}
CHANGES = {
    "probability": [0.3, 1],
    "length_pct": [50, 100],
    "roughness_low_mm": [25],
    "roughness_high_mm": [6],
    "thickness_mm": [2, 10, 20, 40],
    "unevenness": [0.7],
    "depth_mm": [3, 12, 60],
    "branches_per_m": [6],
    "map_pattern": [1],
    "spalls_per_m": [5],
    "distance_m": [2, 4],
    "weathering": [1],
    "clutter": [1],
    "blur_px": [2],
    "motion_px": [12],
    "exposure": [0.002, 0.5],
    "noise": [6],
    "padding_pct": [2.6],
    "join_pct": [0, 10],
}
AVERAGED = (
    "unevenness",
    "thickness_mm",
    "roughness_low_mm",
    "roughness_high_mm",
    "branches_per_m",
    "map_pattern",
)  # 8 cracks each


def requests():
    scenes = {
        "probability": wall_scene(meta_annotations=LINES),
        "join_pct": wall_scene(meta_annotations=NEAR_AND_FAR),
        "distance_m": wall_scene(flights=[{"kind": "sweep", "weather": "overcast"}]),
    }
    made = {
        (name, value): request_for(scenes.get(name), count=32 if name in AVERAGED else 1, **{name: value})
        for name, values in CHANGES.items()
        for value in values
    }
    made["plain"] = request_for()
    made["high"] = request_for(settings={"quality": "high"}, size_px=96)
    made["fast"] = request_for(size_px=96)
    made["tele"] = request_for(wall_scene(flights=hover((0, -5, 3))), settings={"camera": "mavic-3e-tele"})
    made["stages"] = request_for(
        count=12, settings={"stages": 3}, roughness_low_mm=30, branches_per_m=4, size_px=128
    )
    for weather in ("overcast", "haze", "wet"):
        made[weather] = request_for(wall_scene(flights=hover(weather=weather)))
    for time in (MORNING, AFTERNOON):
        scene = wall_scene(meta_annotations=UPRIGHT, flights=hover(weather="clear", time=time))
        made[time] = request_for(scene, thickness_mm=60, depth_mm=15)
    for depth_mm in (1, 40):
        scene = wall_scene(meta_annotations=UPRIGHT, flights=hover((0.7, -0.7, 3), weather="overcast"))
        made["aslant", depth_mm] = request_for(scene, thickness_mm=80, depth_mm=depth_mm)
    cover = slab("concrete", (0, -0.2, 0), (3, 6), thickness_m=0.1)
    made["covered"] = request_for(wall_scene(components={"wall": slab(), "cover": cover}))
    made["invisible"] = request_for(thickness_mm=0.3, depth_mm=0.5, noise=3, blur_px=2)
    for surface in ("plaster", "masonry", "concrete", "asphalt"):
        scene = wall_scene(surface, flights=[{"kind": "inspection"}, {"kind": "orbit"}])
        rough = {"roughness_low_mm": 30, "roughness_high_mm": 3, "weathering": 0.3, "branches_per_m": 2}
        made[surface] = request_for(scene, surface, count=8, size_px=128, thickness_mm=20, **rough)
    return made


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    return shots(requests(), tmp_path_factory.mktemp("shots"))


@pytest.fixture
def shot(frames):
    return lambda *key: frames[key if len(key) > 1 else key[0]][0]


def middle_line_mm(frame):
    columns = np.flatnonzero(frame.mask.any(axis=0))
    return np.array([np.flatnonzero(frame.mask[:, each]).mean() for each in columns]) * frame.pixel_mm


def span_mm(frame):
    left, _, right, _ = frame.boxes[0]
    return (right - left) * frame.pixel_mm


def darkening(frame):
    return 1 - frame.grey[frame.mask > 0].mean() / frame.intact[frame.mask > 0].mean()


def test_no_parameter_is_left_out():
    assert {*CHANGES, "weight"} == set(PARAMETERS)  # test_request.py has the weight


def test_unevenness_varies_the_width_along_the_crack_and_keeps_its_mean(frames):
    even, uneven = (
        np.concatenate([(each.mask > 0).sum(axis=0)[60:130] * each.pixel_mm for each in frames[key]])
        for key in (("thickness_mm", 10), ("unevenness", 0.7))
    )
    assert uneven.std() / uneven.mean() > 1.4 * even.std() / even.mean()
    assert uneven.mean() == pytest.approx(12, rel=0.2)


@pytest.mark.parametrize("thickness_mm", [10, 20, 40])
def test_thickness_is_the_width_of_the_mask(frames, thickness_mm):
    own = frames["thickness_mm", thickness_mm]
    widths_mm = [(each.mask[:, 36:156] > 0).sum(axis=0).mean() * each.pixel_mm for each in own]
    assert np.mean(widths_mm) == pytest.approx(thickness_mm, abs=0.1 * thickness_mm + own[0].pixel_mm / 4)


def test_a_crack_thinner_than_a_pixel_keeps_one_whole_mask(shot):
    frame = shot("thickness_mm", 2)
    assert frame.pixel_mm > 4
    assert frame.mask[:, 40:150].any(axis=0).all()


@pytest.mark.parametrize("length_pct", [50, 100])
def test_length_is_the_part_of_the_line_that_is_boxed(shot, length_pct):
    assert span_mm(shot("length_pct", length_pct)) == pytest.approx(8 * length_pct, rel=0.04)


def test_each_roughness_bends_the_crack_in_its_own_band(frames):
    def rms_mm(key, fine=False):
        lines = [middle_line_mm(each) - 96 * each.pixel_mm for each in frames[key]]
        return np.concatenate([each - fine * ndimage.gaussian_filter1d(each, 3) for each in lines]).std()

    low, high = ("roughness_low_mm", 25), ("roughness_high_mm", 6)
    assert rms_mm("plain") < 2.5
    assert (rms_mm(low), rms_mm(high)) == pytest.approx((25, 6), rel=0.25)
    assert rms_mm(high, fine=True) > 1.5 * rms_mm(low, fine=True)


def test_a_deeper_crack_is_darker(shot):
    shallow, middling, deep = (darkening(shot("depth_mm", each)) for each in CHANGES["depth_mm"])
    assert shallow + 0.05 < middling < deep - 0.05


def test_probability_sets_how_many_lines_crack(shot):
    assert 1 <= len(shot("probability", 0.3).boxes) <= 7
    assert len(shot("probability", 1).boxes) == 12


def test_branches_join_the_crack_and_a_map_pattern_closes_cells(frames):
    def cells(frame):
        return ndimage.label(~ndimage.binary_dilation(frame.mask))[1] - 1

    (plain,), branched, nets = frames["plain"], frames["branches_per_m", 6], frames["map_pattern", 1]
    assert all(len(each.boxes) == 1 for each in branched + nets)
    assert np.mean([each.mask.any(axis=1).sum() for each in branched]) > 5 * plain.mask.any(axis=1).sum()
    assert cells(plain) == 0
    assert np.mean(list(map(cells, nets))) >= 3


def test_spalls_bare_the_brick_under_plaster(shot):
    frame = shot("spalls_per_m", 5)
    bared = ndimage.binary_opening(frame.mask > 0, np.ones((6, 6)))
    redness = frame.colour[..., 0] / frame.colour[..., 2]
    assert bared.sum() > 100
    assert np.quantile(redness[bared], 0.7) > 1.15 * np.median(redness)


def test_distance_scales_the_crack(shot):
    for distance_m in CHANGES["distance_m"]:
        frame = shot("distance_m", distance_m)
        assert frame.boxes[0][2] - frame.boxes[0][0] == pytest.approx(
            0.8 / distance_m * frame.camera.lens.focal_px, rel=0.1
        )


def test_weathering_stains_the_wall(shot):
    assert shot("weathering", 1).intact.std() > 2 * shot("plain").intact.std()


def test_clutter_shows_but_is_not_labelled(shot):
    frame = shot("clutter", 1)
    dark = frame.intact < 0.8 * np.median(frame.intact)
    assert dark.sum() > 100
    assert frame.names == [["level"]]
    assert (frame.mask[dark] > 0).mean() < 0.1


def test_blur_and_motion_soften_the_crack(shot):
    sharp, soft, moved = (
        np.abs(np.diff(each.grey, axis=0)).max()
        for each in (shot("plain"), shot("blur_px", 2), shot("motion_px", 12))
    )
    assert soft < 0.4 * sharp
    assert moved < 0.8 * sharp


def test_exposure_scales_the_light_and_noise_is_in_grey_levels(shot):
    plain = shot("plain").grey
    assert (shot("exposure", 0.5).grey.mean() / plain.mean()) ** 2.2 == pytest.approx(0.5, rel=0.05)
    assert (shot("noise", 6).grey - plain).std() == pytest.approx(6, rel=0.05)


def test_padding_grows_boxes_and_leaves_masks(shot):
    plain, padded = shot("plain"), shot("padding_pct", 2.6)
    assert np.subtract(padded.boxes, plain.boxes).tolist() == [[-5, -5, 5, 5]]
    assert (padded.mask == plain.mask).all()


def test_joining_merges_only_neighbours(shot):
    apart, joined = shot("join_pct", 0), shot("join_pct", 10)
    assert apart.names == [["line 0"], ["line 1"], ["line 11"]]
    assert joined.names == [["line 0", "line 1"], ["line 11"]]
    assert (joined.mask == np.array([0, 1, 1, 2])[apart.mask]).all()


@pytest.mark.parametrize("surface", ["plaster", "masonry", "concrete", "asphalt"])
def test_boxes_masks_and_changed_pixels_agree(frames, surface):
    for frame in frames[surface]:
        rows, columns = np.nonzero(frame.mask)
        assert frame.boxes == [(columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)]
        assert (frame.changed[frame.mask > 0] > 5).mean() > 0.85
        assert ndimage.binary_dilation(frame.mask, np.ones((3, 3)))[frame.changed > 25].mean() > 0.97


def test_what_is_hidden_dark_or_faint_is_not_labelled(shot):
    assert shot("covered").boxes[0][2] == pytest.approx(96, abs=1)
    assert shot("exposure", 0.002).boxes == shot("invisible").boxes == []


def test_the_cut_casts_a_shadow_away_from_the_sun(shot):
    def east_less_west(frame):
        inside = [
            row[ndimage.binary_erosion(own)]
            for row, own in zip(frame.grey[70:120], frame.mask[70:120], strict=True)
        ]
        return np.mean([each[-2:].mean() - each[:2].mean() for each in inside])

    assert east_less_west(shot(MORNING)) < -15 < 15 < east_less_west(shot(AFTERNOON))


def test_depth_shows_as_parallax(shot):
    """From the east, the floor of a deep cut slides out of sight, and its west wall shows instead."""

    def west_less_east(frame):
        inside = [
            row[ndimage.binary_erosion(own)]
            for row, own in zip(frame.grey[70:120], frame.mask[70:120], strict=True)
        ]
        return np.mean([each[:2].mean() - each[-2:].mean() for each in inside])

    assert abs(west_less_east(shot("aslant", 1))) < 2 < 5 < abs(west_less_east(shot("aslant", 40)))


def test_haze_lowers_contrast_and_rain_darkens(shot):
    assert darkening(shot("haze")) < darkening(shot("overcast")) - 0.03
    assert shot("wet").grey.mean() < shot("overcast").grey.mean() - 3


def test_a_camera_preset_sets_the_shape_and_the_field_of_view(shot):
    frame = shot("tele")
    assert frame.mask.shape == (144, 192)
    assert (frame.boxes[0][2] - frame.boxes[0][0]) / 240 == pytest.approx(
        0.8 / (2 * 5 * np.tan(np.radians(7.5))), rel=0.04
    )


def test_damage_only_grows_from_stage_to_stage(frames):
    early, middle, late = (each.mask > 0 for each in frames["stages"])
    assert 0 < 1.3 * early.sum() < middle.sum() < late.sum() / 1.3
    assert ndimage.binary_dilation(middle)[early].all()
    assert ndimage.binary_dilation(late)[middle].all()


def test_the_fast_picture_is_close_to_the_path_traced_one(shot):
    fast, high = shot("fast"), shot("high")
    assert (fast.mask == high.mask).all()
    assert np.abs(fast.grey - high.grey).mean() < 1.5
    assert darkening(fast) == pytest.approx(darkening(high), abs=0.06)
