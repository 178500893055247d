"""Scene files, and their round trip through Blender."""

import pytest

from generator.errors import RequestError
from generator.scenes.checks import checked
from generator.scenes.editing import update
from generator.scenes.families import built_in_scene
from generator.scenes.files import load_scenes, read_scene, write_scene
from generator.scenes.model import Model
from generator.scenes.round_trip import export_blend
from tests.generator.support import ROOT, blender

WALL = """format: 1
components:
  wall: {surface: Plaster, slab: {facing: south, origin_m: [0, 0, 0], size_m: [4, 4]}}
"""
ON = "meta_annotations: {a: {line_m: [[1, 0, 1], [2, 0, 2]]"
NOTES = """\
groups:
  piers: {stage: 2, ranges: {depth_mm: [5, 9.5]}}  # from the survey
  spare: {}
meta_annotations:
  # Seen in 2016.
  7: {line_m: [[-0.81234, 0, 1.6], [0.8, 0, 2.8]], component: wall, group: piers, ranges: {thickness_mm: 3}}
  moved: {line_m: [[3, 0, 1], [3.5, 0, 2]], component: wall}
  gone: {line_m: [[-3, 0, 1], [-3.5, 0, 2]], component: wall}
  süd, too long for Blender, ääääääääääääääääääää: {line_m: [[-3, 0, 4], [-2, 0, 4]], component: wall}
existing_cracks:
  moved: {path_m: [[0, 0, 4], [0.2, 0, 4.3], [0.1, 0, 4.6]], thickness_mm: 12}
"""
EDIT = """
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
objects, collections = bpy.data.objects, bpy.data.collections
assert bpy.data.images and all(each.packed_file for each in bpy.data.images if each.type == "IMAGE")
objects["moved"].location.z += 0.5
objects["moved"]["thickness_mm"] = [4, 6]
objects["7"].hide_viewport = True
objects.remove(objects["gone"])
lintels = collections.new("lintels")
collections["meta-annotations"].children.link(lintels)
curve = bpy.data.curves.new("drawn", "CURVE")
spline = curve.splines.new("POLY")
spline.points.add(2)
for point, place in zip(spline.points, [(1, 0, 3.2), (1.6, 0, 3.3), (2.2, 0, 3.2)]):
    point.co = (*place, 1)
lintels.objects.link(objects.new("drawn", curve))
model = objects["model"]
chosen = [each.index for each in model.data.vertices if each.co.x > 0.95 and 2.95 < each.co.z]
model.vertex_groups.new(name="east lintel: Concrete, school").add(chosen, 1, "REPLACE")
bpy.ops.wm.save_mainfile()
"""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (WALL + "meta_annotations: {a: {line_m: [[1, -1, 1], [2, -1, 2]]}}", "line 'a' is off the mesh"),
        (
            WALL + "meta_annotations: {a: {line_m: [[3, 0, 1], [6, 0, 1]], component: wall}}",
            "'a' is off 'wall'",
        ),
        (WALL + "existing_cracks: {a: {path_m: [[1, 1, 1], [2, 2, 2]]}}", "existing crack 'a' is off"),
        (WALL + ON + ", group: b}}", "no group 'b'"),
        (WALL + ON + ", ranges: {depth_mm: [9, 1]}}}", "smaller value first"),
        (WALL + ON + ", ranges: {width: 3}}}", "no range width"),
        (WALL + ON + "}, a: {}}", "duplicate key"),
        (
            WALL
            + "flights: [{kind: waypoints, waypoints: [{position_m: [2, 0.1, 2], look_at_m: [2, 1, 2]}]}]",
            "waypoint 1, .* is inside a wall",
        ),
        (WALL + "site: {latitude: 42, longitude: 13, captured: 2024-05-14T10:30:00}", "timezone"),
        (WALL + "site: {latitude: 42, longitude: 13, captured: 2024-05-14T01:30:00Z}", "the sun is down"),
        (WALL + "site: {captured: 2024-05-14T10:30:00Z}", "needs a latitude"),
        (WALL.replace("Plaster", "plaster, structure: =1+1"), "structure"),
        ("format: 2", "format"),
        ("a: [", "not valid YAML"),
    ],
)
def test_a_bad_scene_is_named_with_its_fault(tmp_path, text, cause):
    (path := tmp_path / "scene.yaml").write_text(text)
    with pytest.raises(RequestError, match=f"(?s)scene.yaml.*{cause}"):
        load_scenes([str(path)], 0)


def test_the_documented_example_is_valid(tmp_path):
    (path := tmp_path / "scene.yaml").write_text((ROOT / "docs/scenes.md").read_text().split("```")[1][4:])
    (scene,) = load_scenes([str(path)], 0)
    assert [each.component for each in scene.meta_annotations.values()] == ["wall", "wall"]


def test_a_lost_picture_is_named(scan):
    (scan / "scan/picture0.png").unlink()
    with pytest.raises(RequestError, match=r"picture0\.png: missing"):
        load_scenes([str(scan)], 0)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_a_windows_editor_reads_the_same(tmp_path, encoding):
    (path := tmp_path / "scene.yaml").write_text(WALL + ON + "}}")
    clean = read_scene(path)
    path.write_text(WALL + ON + "}}\ngroups:\n", encoding, newline="\r\n")
    assert read_scene(path) == clean


def test_a_built_in_scene_survives_its_file_and_blender(tmp_path):
    scene = built_in_scene("arch-bridge", 3)
    write_scene(scene, path := tmp_path / "bridge.yaml")
    assert read_scene(path) == scene.changed(name=str(path))
    text = path.read_text()
    export_blend(read_scene(path), tmp_path / "bridge.blend")
    update(path, tmp_path / "bridge.blend")
    assert path.read_text() == text


def test_only_what_was_changed_in_blender_changes(scan, tmp_path):
    path, blend = scan / "scene.yaml", tmp_path / "draft.blend"
    path.write_text(text := path.read_text() + NOTES)
    before = checked(read_scene(scan))
    export_blend(before, blend)
    assert set(update(scan, blend).values()) == {(0, 0, 0)}
    assert path.read_text() == text
    blender(EDIT, blend)
    path.write_text(
        text.replace(
            "thickness_mm: 3}}", "thickness_mm: 8}}\n  typed: {line_m: [[-3, 0, 0.5], [-2, 0, 0.5]]}"
        )
    )
    update(scan, blend)
    after = read_scene(scan)
    lines = after.meta_annotations
    assert lines.keys() == before.meta_annotations.keys() - {"gone"} | {"typed", "drawn", "drawn part 2"}
    assert lines["7"] == before.meta_annotations["7"].model_copy(update={"ranges": {"thickness_mm": (8, 8)}})
    assert (lines["moved"].line_m, lines["moved"].ranges) == (
        ((3, 0, 1.5), (3.5, 0, 2.5)),
        {"thickness_mm": (4, 6)},
    )
    assert (lines["drawn"].group, lines["drawn"].component) == ("lintels", "east lintel")
    assert (after.existing_cracks, after.groups["piers"]) == (before.existing_cracks, before.groups["piers"])
    lintel = after.components["east lintel"]
    assert (lintel.surface, lintel.structure) == ("concrete", "school")
    assert (Model(after).mesh.components == 1).sum() == 2 * 30 * 20
    assert all(comment in path.read_text() for comment in ("# from the survey", "# Seen in 2016."))
    assert set(update(scan, blend).values()) == {(0, 0, 0)}
