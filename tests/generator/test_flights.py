from datetime import datetime

import numpy as np
import pytest

from generator.arrays import UP
from generator.flights.camera import PRESETS, Lens, look_at
from generator.flights.flight import draw_flight
from generator.flights.light import to_sun
from generator.flights.setting import build_setting
from generator.flights.view import view
from generator.parameters import built_in_distributions
from generator.rays import Rays
from generator.request import Request, Settings, assign
from generator.scenes.checks import checked
from generator.scenes.families import FAMILIES, built_in_scene
from generator.scenes.files import read_scene
from generator.scenes.model import Model
from generator.scenes.scene import Site
from tests.generator.support import request_for, slab, wall_scene

LINE = {"a": {"line_m": [[-0.5, 0, 4], [0.5, 0, 4]]}}


def flights(request):
    models = list(map(Model, request.scenes))
    return [
        draw_flight(request, each, models.__getitem__, np.random.default_rng(index))
        for index, each in enumerate(assign(request))
    ]


def positions(kind):
    (flight,) = flights(request_for(count=4, settings={"flights": [kind]}))
    return np.array([each.position for each in flight.cameras]), flight


@pytest.mark.parametrize("name", PRESETS)
def test_projection_and_its_inverse_agree(name):
    rng, lens = np.random.default_rng(0), Lens.of(name, 300)
    camera, pixels = look_at(lens, *rng.normal(size=(2, 3)), UP), rng.uniform(-0.5, 1.5, (50, 2)) * lens.size
    points = camera.position + 3 * camera.directions(pixels)
    assert camera.project(points) == pytest.approx(pixels)
    assert (camera.takes_in(points, 0) == ((pixels > 0) & (pixels < lens.size)).all(axis=1)).all()


def test_a_sweep_keeps_its_distance_and_heading_and_an_orbit_its_height_and_target():
    swept, flight = positions("sweep")
    assert swept[:, 1] == pytest.approx(-1)
    assert np.ptp(np.diff(swept, axis=0), axis=0) == pytest.approx(0, abs=1e-9)
    assert np.ptp(swept, axis=0).max() > 0.5
    circled, flight = positions("orbit")
    assert np.ptp(circled[:, 2]) < 0.01
    assert np.ptp(circled[:, 0]) > 1.2
    assert np.ptp([each.position - each.axes[2] for each in flight.cameras], axis=0) == pytest.approx(
        0, abs=1e-9
    )


def test_waypoints_are_flown_in_order():
    route = [{"position_m": [x, -2, 3], "look_at_m": [x, 0, 3]} for x in (-2, 2)]
    (flight,) = flights(request_for(wall_scene(flights=[{"kind": "waypoints", "waypoints": route}]), count=4))
    assert np.diff([each.position for each in flight.cameras], axis=0) == pytest.approx(
        np.tile([1, 0, 0], (3, 1))
    )


@pytest.mark.parametrize(
    ("site", "time", "expected"),
    [
        (
            Site(latitude=42, longitude=0),
            "2025-03-20T12:07Z",
            (0, -np.sin(np.radians(42)), np.cos(np.radians(42))),
        ),
        (
            Site(latitude=-33, longitude=150),
            "2025-03-20T12:07+10:00",
            (0, np.sin(np.radians(33)), np.cos(np.radians(33))),
        ),
        (Site(latitude=0, longitude=0), "2025-03-20T09:07Z", (0.5**0.5, 0, 0.5**0.5)),
        (Site(latitude=0, longitude=0, north_deg=90), "2025-03-20T09:07Z", (0, -(0.5**0.5), 0.5**0.5)),
    ],
)
def test_the_sun_at_the_equinox(site, time, expected):
    assert to_sun(site, datetime.fromisoformat(time)) == pytest.approx(expected, abs=0.01)


def test_a_scan_is_lit_by_the_sun_of_its_capture_or_by_none(imported):
    scene = checked(read_scene(imported).changed(meta_annotations=LINE))
    assert {each.light.sun for each in flights(request_for(scene, count=40))} == {0}
    site = Site(latitude=48, longitude=2, north_deg=20, captured="2020-06-01T10:00+02:00")
    lights = [each.light for each in flights(request_for(scene.changed(site=site), count=40))]
    assert all(each.to_sun == pytest.approx(to_sun(site, site.captured)) for each in lights)
    assert any(each.sun for each in lights)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_is_valid_varied_and_shows_its_cracks(family):
    scene = built_in_scene(family, 1)
    assert checked(scene) == scene == built_in_scene(family, 1)
    assert scene.components != built_in_scene(family, 2).components
    request = Request(
        scenes=(scene,),
        distributions=built_in_distributions(),
        count=40,
        size_px=128,
        seed=0,
        settings=Settings(undamaged_share=0),
    )
    shown = []
    for flight in flights(request):
        setting = build_setting(flight, {})
        shown += [(setting.coverage(camera).met > 0).any() for camera in flight.cameras]
    assert np.mean(shown) >= 0.95


def test_a_flights_view_holds_all_that_its_cameras_see():
    request = Request(
        scenes=(built_in_scene("frame-building", 0),),
        distributions=built_in_distributions(),
        count=60,
        size_px=64,
        seed=0,
        settings=Settings(undamaged_share=0.5),
    )
    for flight in flights(request):
        part, whole = (
            Rays(view(flight.model, flight.cameras, flight.light.to_sun, False)[0].triangles),
            flight.model.rays,
        )
        for camera in flight.cameras:
            directions = camera.directions(camera.grid(40))
            reach = whole.cast(camera.position, directions)[1]
            assert np.isclose(part.cast(camera.position, directions)[1], reach).mean() > 0.999
            lit = camera.position + (reach[np.isfinite(reach), None] - 0.01) * directions[np.isfinite(reach)]
            assert (
                (part.faces(lit, flight.light.to_sun) < 0) == (whole.faces(lit, flight.light.to_sun) < 0)
            ).mean() > 0.99


def test_a_state_whose_only_crack_is_hidden_is_drawn_again():
    lines = {
        name: {"line_m": [[x, 0, 2], [x, 0, 3]]} for name, x in (("open", -2), ("also", -1), ("hidden", 2))
    }
    parts = {"wall": slab(), "cover": slab("concrete", (0, -0.3, 0), thickness_m=0.1)}
    scene = wall_scene(components=parts, meta_annotations=lines, flights=[{"kind": "sweep"}])
    assert all(each.marks[0].point[0] < 0 for each in flights(request_for(scene, count=60, probability=0.01)))
