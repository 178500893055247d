"""Writes a scene as a light .blend to draw in, and reads back what was drawn."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from generator.arrays import Floats
from generator.blender.importers import open_blend
from generator.blender.materials import Graph, picture_image
from generator.blender.objects import add_object, read_array, triangle_mesh
from generator.errors import RequestError
from generator.flights.palette import plain_palette
from generator.mesh import UV
from generator.scans.mending import grouped
from generator.scenes.model import Model
from generator.scenes.scene import Scene

LINES, EXISTING = "meta-annotations", "existing cracks"
_MARK = "crackloop"  # the model's property that holds what the file was written with


def write_draft(scene: str, out: str) -> Iterator[None]:
    model = Model(Scene.model_validate_json(scene))
    bpy.ops.wm.read_factory_settings(use_empty=True)
    item, root = _model_object(model), bpy.context.scene.collection
    lines, existing = _collection(LINES, root), _collection(EXISTING, root)
    groups = {name: _collection(name, lines) for name in model.scene.groups}
    for name, line in model.scene.meta_annotations.items():
        _polyline(name, line.line_m, groups.get(line.group or "", lines), line.ranges)
    for name, crack in model.scene.existing_cracks.items():
        _polyline(name, crack.path_m, existing, {"thickness_mm": crack.thickness_mm})
    tools = bpy.context.scene.tool_settings  # so that a new point lands on the surface
    tools.use_snap, tools.snap_elements_individual = True, {"FACE_PROJECT"}
    tools.curve_paint_settings.depth_mode = "SURFACE"
    for area in (area for screen in bpy.data.screens for area in screen.areas if area.type == "VIEW_3D"):
        space, points = (
            area.spaces[0],
            np.array([each.line_m[0] for each in model.scene.meta_annotations.values()] or item.bound_box),
        )
        space.shading.color_type, space.region_3d.view_location = "TEXTURE", points.mean(axis=0)
        space.region_3d.view_distance = 1.5 * float(np.ptp(points, axis=0).max()) + 3
    item[_MARK] = json.dumps({"shape": _shape(item), "lines": _drawn(item), "selections": _selections(item)})
    bpy.ops.wm.save_as_mainfile(filepath=out, compress=True, copy=True)
    yield None


def read_draft(file: str, scene: str) -> Iterator[dict[str, Any]]:
    """Yields the lines and selections as they were written, and as they are now."""
    try:
        open_blend(Path(file))
    except RuntimeError as error:
        raise RequestError(f"{file}: Blender cannot read it: {str(error).strip()}") from error
    if not (item := next((each for each in bpy.data.objects if _MARK in each), None)):
        raise RequestError(f"{file}: was not written by `crackloop scene export`, or its model was deleted")
    before = json.loads(item[_MARK])
    if before["shape"] != _shape(item) or len(item.data.polygons) != len(
        Model(Scene.model_validate_json(scene)).mesh
    ):
        raise RequestError(
            f"{file}: its model is not this scene's: it was edited, or comes from another scene"
        )
    yield {"before": before, "after": {"lines": _drawn(item), "selections": _selections(item)}}


def _model_object(model: Model) -> Any:
    mesh = model.part()
    textures, slots = np.unique(mesh.textures, return_inverse=True)
    paints, materials = plain_palette(model, textures.tolist()), []
    for paint in paints.values():
        (image := picture_image(paint)).pack()
        graph = Graph()
        materials.append(graph.finish(graph.node("BsdfDiffuse", graph.node("TexImage", image=image))))
    points = mesh.triangles.reshape(-1, 3)
    first, faces = grouped(np.round(points.astype(float) * 1e5).astype(np.int64))
    uv = mesh.corners[..., UV] / np.array([paint.size_m for paint in paints.values()])[slots, None]
    data = triangle_mesh("model", points[first], faces.reshape(-1, 3), uv, slots, materials)
    data.update(calc_edges=True)
    item = add_object(data)
    for index, (name, part) in enumerate(model.scene.components.items()):
        if not part.slab:
            item.vertex_groups.new(name=name).add(
                np.unique(faces.reshape(-1, 3)[mesh.components == index]).tolist(), 1, "REPLACE"
            )
    return item


def _collection(name: str, parent: Any) -> Any:
    collection = bpy.data.collections.new(name)
    parent.children.link(collection)
    return collection


def _polyline(name: str, points: Any, collection: Any, properties: dict[str, Any]) -> None:
    data = bpy.data.meshes.new(name)
    data.from_pydata(points, [(index, index + 1) for index in range(len(points) - 1)], [])
    item = add_object(data, collection)
    item.show_in_front = True
    item[f"{_MARK} name"] = [name, item.name]  # Blender shortens long names, and numbers a second use of one
    for key, value in properties.items():
        item[key] = value


def _shape(item: Any) -> list[int]:
    return [len(item.data.vertices), len(item.data.polygons)]


def _selections(item: Any) -> dict[str, list[int]]:
    """The faces that lie wholly in each vertex group."""
    member = np.zeros((len(item.vertex_groups), len(item.data.vertices)), bool)
    for vertex in item.data.vertices if len(member) else ():
        for each in vertex.groups:
            member[each.group, vertex.index] = each.weight > 0
    faces = read_array(item.data.loops, "vertex_index", np.int32).reshape(-1, 3)
    return {
        each.name: np.flatnonzero(member[each.index][faces].all(axis=1)).tolist()
        for each in item.vertex_groups
    }


def _drawn(model: Any) -> dict[str, dict[str, Any]]:
    """Every other mesh or curve, as the entries of a scene file."""
    tree: dict[str, dict[str, Any]] = {"meta_annotations": {}, "existing_cracks": {}}
    collections = bpy.data.collections
    groups = collections[LINES].children_recursive if LINES in collections else []
    for item in bpy.context.scene.objects:
        if item == model or item.type not in ("MESH", "CURVE"):
            continue
        written = item.get(f"{_MARK} name")
        name = written[0] if written and written[1] == item.name else item.name
        own = _properties(item)
        matrix = np.linalg.inv(_world(model)) @ _world(item)
        paths = [(path @ matrix[:3, :3].T + matrix[:3, 3]).round(4).tolist() for path in _paths(item)]
        if EXISTING in collections and item.name in collections[EXISTING].all_objects:
            section, entries = "existing_cracks", [{"path_m": path, **own} for path in paths]
        else:
            group = next(({"group": each.name} for each in groups if item.name in each.objects), {})
            pairs = [path[index : index + 2] for path in paths for index in range(len(path) - 1)]
            section, entries = (
                "meta_annotations",
                [{"line_m": pair, **group, "ranges": own} for pair in pairs],
            )
        tree[section] |= {
            name + (f" part {number + 1}" if number else ""): each for number, each in enumerate(entries)
        }
    return tree


def _properties(item: Any) -> dict[str, Any]:
    """The custom ones, but for the tables that add-ons leave. Text is kept, to be refused by name."""
    own = {
        key: value for key, value in item.items() if not key.startswith(_MARK) and not hasattr(value, "keys")
    }
    return {
        key: value if isinstance(value, str) else np.round(value, 6).tolist() for key, value in own.items()
    }


def _world(item: Any) -> Floats:
    """Blender leaves `matrix_world` stale for an object that is hidden."""
    own = np.array(item.matrix_basis)
    return _world(item.parent) @ np.array(item.matrix_parent_inverse) @ own if item.parent else own


def _paths(item: Any) -> list[Floats]:
    if item.type == "CURVE":
        return [
            np.array([each.co[:3] for each in spline.bezier_points or spline.points])
            for spline in item.data.splines
        ]
    if len(item.data.polygons):
        raise RequestError(
            f"{bpy.data.filepath}: the object {item.name!r} has faces, so it is no line; delete it"
        )
    chains: list[list[int]] = []
    for start, end in (each.vertices for each in item.data.edges):
        if chains and chains[-1][-1] in (start, end):
            chains[-1].append(start + end - chains[-1][-1])
        else:
            chains.append([start, end])
    points = read_array(item.data.vertices, "co", np.float32, 3)
    return [points[chain].astype(float) for chain in chains]
