"""Makes Blender objects from arrays."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from generator.arrays import Floats, Ints


def add_object(data: Any, collection: Any = None) -> Any:
    item = bpy.data.objects.new(data.name, data)
    (collection or bpy.context.scene.collection).objects.link(item)
    return item


def place(item: Any, axes: Floats, position: Floats) -> None:
    # Blender takes nested lists column by column.
    item.matrix_world = [*([*axis, 0] for axis in axes), [*position, 1]]


def triangle_mesh(
    name: str, vertices: Floats, faces: Ints, uv: Floats, slots: Ints, materials: Sequence[Any]
) -> Any:
    """It has no edges yet: Cycles needs none, and they are the slowest part to make."""
    data = bpy.data.meshes.new(name)
    data.vertices.add(len(vertices))
    data.loops.add(faces.size)
    data.polygons.add(len(faces))
    data.polygons.foreach_set("loop_start", np.arange(0, faces.size, 3, dtype=np.int32))
    set_attribute(data, "position", "FLOAT_VECTOR", "POINT", vertices)
    set_attribute(data, ".corner_vert", "INT", "CORNER", faces)
    set_attribute(data, "material_index", "INT", "FACE", slots)
    set_attribute(data, data.uv_layers.new(do_init=False).name, "FLOAT2", "CORNER", uv)
    for material in materials:
        data.materials.append(material)
    data.shade_flat()
    return data


def set_attribute(data: Any, name: str, kind: str, domain: str, values: Floats | Ints) -> None:
    attribute = data.attributes.get(name) or data.attributes.new(name, kind, domain)
    flat = np.ascontiguousarray(values, np.int32 if kind == "INT" else np.float32).ravel()
    attribute.data.foreach_set("value" if kind in ("INT", "FLOAT") else "vector", flat)


def read_array(items: Any, name: str, dtype: type, width: int = 1) -> Any:
    values: Any = np.empty(len(items) * width, dtype)
    items.foreach_get(name, values)
    return values.reshape(-1, width) if width > 1 else values
