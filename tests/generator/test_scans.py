"""Importing scans, with real Blender."""

import numpy as np
import pytest
from plyfile import PlyData, PlyElement
from scipy import ndimage
from scipy.spatial import KDTree

from generator.errors import RequestError
from generator.mesh import TEXTURES, UV, area_vectors
from generator.rays import Rays
from generator.scans import preparing
from generator.scans.importing import import_scan, scale_from
from generator.scans.mending import mend
from generator.scans.raw import Album, Indexed
from generator.scans.store import Scan
from generator.scenes.checks import checked
from generator.scenes.editing import propose, set_component
from generator.scenes.files import read_scene
from generator.scenes.model import Model
from tests.generator.support import blender, facade, facade_uv, hover, request_for, shots, write_obj

VERTICES, FACES = facade(0.2)
SURVEY = np.array([463_396.123, 5_151_080.456, 256.789])  # where single precision has steps of half a metre
EXPORT = """
import numpy as np
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.wm.obj_import(filepath=sys.argv[1] + "/wall.obj", forward_axis="Y", up_axis="Z")
bpy.ops.export_scene.gltf(filepath=sys.argv[1] + "/wall.glb")
bpy.ops.export_scene.gltf(filepath=sys.argv[1] + "/wall.gltf", export_format="GLTF_SEPARATE")
script = bpy.data.texts.new("script.py")
script.write(f"open({sys.argv[1] + '/ran'!r}, 'w')")
script.use_module = True
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[1] + "/wall.blend")
from io_scene_fbx import export_fbx_bin as fbx
write = fbx.elem_data_single_float64_array
def surveyed(element, name, values):
    far = np.reshape(values, (-1, 3)) + [463396.123, 5151080.456, 256.789] if name == b"Vertices" else values
    return write(element, name, np.ravel(far))
fbx.elem_data_single_float64_array = surveyed
bpy.ops.export_scene.fbx(filepath=sys.argv[1] + "/wall.fbx", path_mode="RELATIVE")
"""


def write_ply(path, vertices, textured, text=False):
    colours = np.where(VERTICES[:, :1] < 0, [200, 120, 110], [110, 120, 200]) + 40 * (VERTICES[:, 2:] > 3.75)
    fields = [(axis, "f8") for axis in "xyz"] + [(name, "u1") for name in ("red", "green", "blue")]
    points = np.array([(*a, *b) for a, b in zip(vertices, colours, strict=True)], fields)
    faces = np.empty(len(FACES), [("vertex_indices", "i4", 3), ("texcoord", "f4", 6)])
    faces["vertex_indices"], faces["texcoord"] = FACES, facade_uv(VERTICES)[FACES].reshape(-1, 6)
    elements = [PlyElement.describe(points, "vertex"), PlyElement.describe(faces, "face")]
    PlyData(elements, text=text, comments=["TextureFile wall picture.png"] * textured).write(path)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    root, uv = tmp_path_factory.mktemp("files"), facade_uv(VERTICES)
    write_obj(root / "wall.obj", VERTICES, FACES, uv)
    write_obj(root / "survey.OBJ", VERTICES + SURVEY, FACES, uv)
    typed = (root / "survey.OBJ").read_text().replace("\nv ", "\n  v\t")
    (root / "typed.obj").write_text(typed, "utf-8-sig", newline="\r\n")
    (root / "unread.obj").write_text((root / "wall.obj").read_text().replace("usemtl wall", "usemtl other"))
    write_obj(root / "millimetres.obj", 1000 * VERTICES[:, [0, 2, 1]] * [1, 1, -1], FACES, uv)
    write_ply(root / "textured.ply", VERTICES + SURVEY, textured=True)
    write_ply(root / "coloured.ply", VERTICES[:, [2, 0, 1]], textured=False, text=True)
    blender(EXPORT, root)
    return root


@pytest.mark.parametrize(
    ("name", "up", "scale"),
    [
        ("survey.OBJ", None, 1),
        ("millimetres.obj", None, scale_from((-4000, 0, 0, 4000, 0, 0, 8))),
        ("typed.obj", None, 1),
        ("wall.glb", None, 1),
        ("wall.gltf", None, 1),
        ("wall.fbx", None, 1),
        ("wall.blend", None, 1),
        ("textured.ply", None, 1),
        ("coloured.ply", "X", 1),
    ],
)
def test_every_format_gives_the_same_upright_textured_wall(files, tmp_path, name, up, scale):
    record, _ = import_scan(files / name, tmp_path, up, scale, {})
    model = Model(read_scene(tmp_path))
    assert record.faces == [len(FACES)]
    assert KDTree(VERTICES).query(model.mesh.triangles.reshape(-1, 3))[0].max() < 0.0005
    assert (model.mesh.normals[:, 1] < -0.9).all()
    faces, weights = model.rays.spots(np.array([[-3, -1, 1], [3, -1, 1], [3, -1, 4.6]]), np.array([0, 1, 0]))
    uv = np.einsum("nk,nkc->nc", weights, model.mesh.corners[faces, :, UV])
    colours = 255 * model.scan.colours(model.mesh.textures[faces] - len(TEXTURES), uv) ** (1 / 2.2)
    assert colours == pytest.approx(np.array([[200, 120, 110], [110, 120, 200], [150, 160, 240]]), abs=3)
    assert not (files / "ran").exists()


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("wall.obj", "wall picture.png", "texture .*wall picture.png is missing"),
        ("wall.obj", "wall.mtl", "materials, .*wall.mtl, are missing"),
        ("textured.ply", "wall picture.png", "wall picture.png is missing"),
        ("wall.glb", None, "wall.glb: Blender cannot read it"),
        ("unread.obj", "wall.glb", "none of its textures was read"),
        ("textured.ply", None, "not a readable PLY"),
        ("millimetres.obj", "wall.glb", "would be 8e.03 m across"),
    ],
)
def test_a_bad_scan_is_named_and_leaves_nothing(files, tmp_path, name, spoil, cause):
    for each in files.glob("*.*"):
        if each.name != spoil:
            (tmp_path / each.name).write_bytes(
                each.read_bytes()[: 600 if each.name == name and not spoil else None]
            )
    with pytest.raises(RequestError, match=cause):
        import_scan(tmp_path / name, tmp_path / "out", None, 1, {})
    assert not any((tmp_path / "out").iterdir())


@pytest.mark.parametrize(("name", "up", "shrunk"), [("coloured.ply", "x", 1), ("textured.ply", "z", 4)])
def test_photos_are_shrunk_for_far_views_but_vertex_colours_are_not(files, tmp_path, name, up, shrunk):
    import_scan(files / name, tmp_path, up, 1, {})
    scan = Scan(tmp_path / "scan")
    assert len(scan.picture(0)) == shrunk * len(scan.picture(0, halvings=2))


def indexed(vertices=VERTICES, faces=FACES):
    tags = np.zeros(len(faces), np.int16)
    return Indexed(vertices, faces, facade_uv(vertices).astype(np.float32)[faces], tags, tags)


@pytest.mark.parametrize("seed", range(5))
def test_small_defects_are_mended_and_windows_stay_open(seed):
    vertices, faces = facade(0.1)
    inner = np.flatnonzero(np.abs(vertices[faces, 2].mean(axis=1) - 4.03) < 0.01)
    holes, flipped = np.split(np.random.default_rng(seed).permutation(inner[5:75:5]), 2)
    broken = faces.copy()
    broken[flipped] = broken[flipped, ::-1]
    broken = np.concatenate([np.delete(broken, holes, axis=0), faces[:3], [[0, 0, 1]]])
    mended, counts = mend(indexed(vertices[broken].reshape(-1, 3), np.arange(broken.size).reshape(-1, 3)))
    areas = area_vectors(mended.vertices[mended.faces])
    assert [counts[name] for name in ("small holes", "flipped faces", "empty or doubled faces")] == [7, 7, 4]
    assert (areas[:, 1] < 0).all()
    assert -areas[:, 1].sum() == pytest.approx(40 - 2 * 1.2 * 1.4)


def test_coarser_levels_keep_the_surface_its_texture_and_selections(tmp_path, monkeypatch):
    monkeypatch.setattr(preparing, "LIGHT_FACES", 3000)
    album = Album(tmp_path, tmp_path)
    album.add_colours(np.zeros((1, 3, 3), np.uint8))
    preparing.store_scan(indexed(*facade(0.05)), ["wall"], album, tmp_path, "z", 1, tmp_path)
    scan, points = (
        Scan(tmp_path),
        np.random.default_rng(0).uniform([-3.7, -1, 3.3], [3.7, -1, 4.7], (2000, 3)),
    )
    assert len(scan.record.faces) >= 3
    assert scan.record.faces[-1] <= 3000
    assert (scan.level_for(0), scan.level_for(9)) == (0, len(scan.record.faces) - 1)
    light = scan.faces(-1).corners[..., :3].mean(axis=1)
    for level in range(len(scan.record.faces)):
        faces = scan.faces(level)
        corners = faces.corners.reshape(-1, 6)
        assert Rays(faces.corners[..., :3]).cast(points, np.array([0, 1, 0]))[1] == pytest.approx(
            1, abs=0.011
        )
        assert corners[:, UV] == pytest.approx(facade_uv(corners[:, :3]), abs=0.001)
        assert np.linalg.norm(faces.corners[..., :3].mean(axis=1) - light[faces.parents], axis=1).max() < 0.3


def test_proposals_start_at_the_corners_of_windows_and_cross_the_pier(scan):
    assert propose(scan) > 10
    scene = checked(read_scene(scan))
    ends = {
        group: np.array([each.line_m for each in scene.meta_annotations.values() if each.group == group])
        for group in scene.groups
    }
    corners = [(x, z) for x in (-2.2, -1, 1, 2.2) for z in (1.5, 2.9)]
    assert KDTree(ends["corner"][:, 0, [0, 2]]).query(corners)[0].max() < 0.1
    assert (np.abs(ends["x shear"].mean(axis=1) - [0, 0, 2.2]).max(axis=1) < 0.1).sum() == 2
    assert propose(scan) == 0


def test_a_low_box_is_taken_for_a_beam_and_the_rest_is_background(scan):
    set_component(scan, "wall", {"surface": "Concrete", "box_m": ((-5, -1, 4), (5, 1, 5))})
    propose(scan)
    lines = read_scene(scan).meta_annotations.values()
    flexure = np.array([each.line_m for each in lines if each.group == "flexure"])
    assert len(flexure) == 4
    assert np.abs(flexure[..., 0]).max() < 8 / 6
    assert min(each.line_m[0][2] for each in lines) >= 4
    with pytest.raises(RequestError, match="'low' lies on the background"):
        checked(read_scene(scan).changed(meta_annotations={"low": {"line_m": [[-3, 0, 1], [-2, 0, 1]]}}))
    with pytest.raises(RequestError, match="no object 'roof', only wall"):
        set_component(scan, "roof", {"surface": "concrete", "object": "roof"})


def test_a_scan_renders_with_its_old_cracks_labelled_and_a_texture_can_be_swapped(imported, tmp_path):
    scene = read_scene(imported).changed(
        meta_annotations={
            "new": {"line_m": [[-0.6, 0, 4.2], [0.6, 0, 4.2]]},
            "far": {"line_m": [[3, 0, 0.5], [3.5, 0, 1]]},
        },
        existing_cracks={"old": {"path_m": [[-0.5, 0, 3.6], [0, 0, 3.5], [0.4, 0, 3.6]], "thickness_mm": 30}},
        distance_m=None,
    )
    hovering = checked(scene.changed(flights=hover((0, -2, 4), (0, 0, 4), weather="overcast")))
    swapped = hovering.changed(components={"wall": {"surface": "masonry", "swap_texture": True}})
    requests = {
        "own": request_for(hovering, thickness_mm=30),
        "swapped": request_for(swapped, "masonry", thickness_mm=30),
        "undamaged": request_for(checked(scene), count=16, size_px=48, settings={"undamaged_share": 1}),
    }
    frames = shots(requests, tmp_path)
    (own,), (bricks,) = frames["own"], frames["swapped"]
    assert own.names == [["new"], ["old"]]
    assert np.array(own.boxes[1])[[0, 2]] == pytest.approx(
        own.camera.project(np.array([[-0.5, 0, 3.6], [0.4, 0, 3.6]]))[:, 0], abs=3
    )
    assert (
        own.colour[96, 20, 0] - own.colour[96, 20, 2] > 50 < own.colour[96, 170, 2] - own.colour[96, 170, 0]
    )
    assert (own.changed[own.mask == 1] > 20).mean() > 0.9
    assert own.changed[~ndimage.binary_dilation(own.mask == 1, iterations=2)].max() < 12
    assert bricks.names == [["new"]]
    assert np.abs(np.diff(bricks.intact, axis=0)).mean() > 5 * np.abs(np.diff(own.intact, axis=0)).mean()
    for frame in frames["undamaged"]:
        assert not frame.boxes
        assert not frame.camera.takes_in(np.array(scene.existing_cracks["old"].path_m), 0).any()
