"""Opens a scan with Blender's importers, without losing survey coordinates to its single precision."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import bpy
import numpy as np

from generator.arrays import Floats
from generator.errors import RequestError

FAR = 2000  # beyond this, single precision loses a tenth of a millimetre


def open_scan(path: Path) -> Floats:
    """Returns the offset that was taken off the vertices of every mesh."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    try:
        return _OPENERS[path.suffix.casefold()](path)
    except (RuntimeError, ValueError) as error:
        cause = str(error).strip().splitlines()[-1]
        raise RequestError(f"{path}: Blender cannot read it: {cause}") from error


def open_blend(path: Path) -> Floats:
    bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=False)
    return np.zeros(3)


def _gltf(path: Path) -> Floats:
    bpy.ops.import_scene.gltf(filepath=str(path), import_pack_images=False)
    return np.zeros(3)  # its vertices are single precision to begin with


def _obj(path: Path) -> Floats:
    offset: Floats = np.zeros(3)
    textured = False
    for kind, rest in _statements(path):
        if kind == "mtllib":
            if not (library := _library(path, rest)).is_file():
                raise RequestError(f"{path}: its materials, {library}, are missing")
            textured |= b"map_Kd" in library.read_bytes()
        elif kind == "v":
            offset = _offset(np.array(rest.split()[:3], float))
            break
    with TemporaryDirectory() as scratch:
        source = _shifted_obj(path, Path(scratch).resolve() / path.name, offset) if offset.any() else path
        bpy.ops.wm.obj_import(filepath=str(source), forward_axis="Y", up_axis="Z", use_split_groups=True)
        for image in bpy.data.images:  # while the folder that the paths pass through exists
            image.filepath = os.path.normpath(bpy.path.abspath(image.filepath))
    if textured and len(bpy.data.objects) and not len(bpy.data.images):
        raise RequestError(
            f"{path}: none of its textures was read; check `usemtl`, and save both files with no BOM"
        )
    return offset


def _statements(path: Path) -> Iterator[tuple[str, str]]:
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as lines:
        for line in lines:
            kind, rest, *_ = *line.split(maxsplit=1), "", ""
            yield kind, rest.rstrip()


def _library(path: Path, name: str) -> Path:
    return path.parent / name.strip('"').replace("\\", "/")


def _shifted_obj(path: Path, copy: Path, offset: Floats) -> Path:
    east, north, up = offset.tolist()
    with copy.open("w", encoding="utf-8", errors="surrogateescape") as out:
        for kind, rest in _statements(path):
            if kind == "v":
                x, y, z, *colour = rest.split()
                rest = f"{float(x) - east:f} {float(y) - north:f} {float(z) - up:f} {' '.join(colour)}"
            elif kind == "mtllib":
                rest = os.path.relpath(_library(path, rest).resolve(), copy.parent)
            out.write(f"{kind} {rest}\n")
    return copy


def _fbx(path: Path) -> Floats:
    from io_scene_fbx import parse_fbx  # an add-on, which is on the path only once Blender has started

    parse, offsets = parse_fbx.parse, list[Floats]()

    def shift(element: Any, parent: Any) -> None:
        if element.id == b"Vertices" and parent.props[-1] == b"Mesh" and len(element.props[0]):
            vertices = np.frombuffer(element.props[0]).reshape(-1, 3)
            offsets.append(offsets[0] if offsets else _offset(vertices[0]))
            vertices -= offsets[0]
        for child in element.elems:
            shift(child, element)

    def shifted(file: str) -> Any:
        root, version = parse(file)
        shift(root, None)
        return root, version

    with patch.object(parse_fbx, "parse", shifted):
        bpy.ops.import_scene.fbx(filepath=str(path), use_anim=False)
    return offsets[0] if offsets else np.zeros(3)


def _offset(vertex: Floats) -> Floats:
    return vertex.round() if np.abs(vertex).max() > FAR else np.zeros(3)


_OPENERS: dict[str, Callable[[Path], Floats]] = {
    ".obj": _obj,
    ".fbx": _fbx,
    ".glb": _gltf,
    ".gltf": _gltf,
    ".blend": open_blend,
}
