"""Imports a scan."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from generator.arrays import Floats
from generator.blender.importers import FAR, open_scan
from generator.blender.objects import read_array
from generator.colour import encoded
from generator.errors import RequestError
from generator.scans.ply import read_ply
from generator.scans.preparing import UP_AXES, store_scan
from generator.scans.raw import Album, Indexed, joined


def import_scan(file: str, out: str, up: str | None, scale: float) -> Iterator[str]:
    """Yields the axis that it took to be up."""
    path, suffix = Path(file), Path(file).suffix.casefold()
    album = Album(Path(out), path)
    mesh, objects = (read_ply(path, album), [path.stem]) if suffix == ".ply" else _read(path, album)
    if suffix in (".glb", ".gltf"):  # back from Blender's axes to the file's
        mesh, up = replace(mesh, vertices=mesh.vertices @ UP_AXES["y"]), up or "y"
    surveyed = (
        np.abs(mesh.vertices[0]).max() > FAR
        and np.abs(mesh.vertices[0]).max() > 20 * np.ptp(mesh.vertices, axis=0).max()
    )
    up = up or ("y" if suffix == ".obj" and not surveyed else "z")
    store_scan(mesh, objects, album, path, up, scale, Path(out))
    yield up


def _read(path: Path, album: Album) -> tuple[Indexed, list[str]]:
    offset, known = open_scan(path), dict[str, int]()
    parts, names = [], list[str]()
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        item = instance.object
        if item.type == "MESH" and len(item.data.polygons) and not item.original.hide_render:
            names += [item.name] * (item.name not in names)
            matrix = np.array(instance.matrix_world)[:3] * bpy.context.scene.unit_settings.scale_length
            parts.append(_part(item, matrix, offset, names.index(item.name), album, known))
    if not parts:
        raise RequestError(f"{path}: holds no faces; export the mesh, not the point cloud")
    bpy.ops.wm.read_factory_settings(use_empty=True)  # frees Blender's copy
    return joined(parts), names


def _part(
    item: Any, matrix: Floats, offset: Floats, number: int, album: Album, known: dict[str, int]
) -> Indexed:
    data = item.data
    loops = read_array(data.loop_triangles, "loops", np.int32, 3)
    if np.linalg.det(matrix[:, :3]) < 0:  # a mirrored object would be inside out
        loops = loops[:, ::-1]
    faces = read_array(data.attributes[".corner_vert"].data, "value", np.int32)[loops]
    vertices = (read_array(data.attributes["position"].data, "vector", np.float32, 3) + offset) @ matrix[
        :, :3
    ].T + matrix[:, 3]
    slots = read_array(data.polygons, "material_index", np.int32)[
        read_array(data.loop_triangle_polygons, "value", np.int32)
    ]
    layer = next((each for each in data.uv_layers if each.active_render), None)
    uv = (
        read_array(layer.uv, "vector", np.float32, 2)[loops]
        if layer
        else np.zeros((len(faces), 3, 2), np.float32)
    )
    pictures = np.zeros(len(faces), np.int16)
    for slot in np.flatnonzero(np.bincount(slots)):
        own, material = (
            slots == slot,
            item.material_slots[slot].material if slot < len(item.material_slots) else None,
        )
        if layer and (lookup := _colour_lookup(material)):
            if lookup.image.name not in known:
                known[lookup.image.name] = _add_image(lookup.image, album)
            pictures[own] = known[lookup.image.name]
            if (mapping := _source(lookup.inputs["Vector"])) and mapping.type == "MAPPING":
                shift, stretch = (mapping.inputs[each].default_value[:2] for each in ("Location", "Scale"))
                uv[own] = uv[own] * stretch + shift
        elif len(data.color_attributes):
            colours = data.color_attributes[0]
            values = encoded(read_array(colours.data, "color", np.float32, 4)[:, :3])
            pictures[own], uv[own] = album.add_colours(
                values[(faces if colours.domain == "POINT" else loops)[own]]
            )
        else:
            plain = np.array(material.diffuse_color[:3] if material else (0.5, 0.5, 0.5))
            pictures[own], uv[own] = album.add_colours(np.tile(encoded(plain), (1, 3, 1)))
    return Indexed(vertices, faces, uv, pictures, np.full(len(faces), number, np.int32))


def _source(socket: Any) -> Any:
    return socket.links[0].from_node if socket.is_linked else None


def _colour_lookup(material: Any) -> Any:
    """The image node nearest to the material's output along its colour inputs."""
    output = material and material.node_tree and material.node_tree.get_output_node("ALL")
    nodes = [output] if output else []
    for node in nodes:
        if node.type == "TEX_IMAGE" and node.image:
            return node
        nodes += filter(None, (_source(each) for each in node.inputs if each.type in ("SHADER", "RGBA")))
    return None


def _add_image(image: Any, album: Album) -> int:
    if image.packed_file:
        return album.add_bytes(image.packed_file.data, image.name)
    return album.add_file(Path(bpy.path.abspath(image.filepath or image.name, library=image.library)))
