"""Reads PLY. Blender's importer drops its double precision, and the textures of MeshLab and Metashape."""

from pathlib import Path

import numpy as np
from plyfile import PlyData, PlyParseError

from generator.arrays import Array
from generator.errors import RequestError
from generator.scans.raw import Album, Indexed

_TRIANGLES = {"face": {"vertex_indices": 3, "vertex_index": 3, "texcoord": 6}}


def read_ply(path: Path, album: Album) -> Indexed:
    try:
        try:
            ply = PlyData.read(path, known_list_len=_TRIANGLES)  # many times faster
        except PlyParseError:
            ply = PlyData.read(path)
        if "face" not in ply or not ply["face"].count:
            raise RequestError(f"{path}: holds points but no faces; export the mesh, not the point cloud")
        return _mesh(ply, path, album)
    except (PlyParseError, ValueError, IndexError, KeyError) as error:
        raise RequestError(f"{path}: not a readable PLY mesh: {error}") from error


def _mesh(ply: PlyData, path: Path, album: Album) -> Indexed:
    points, polygons = ply["vertex"].data, ply["face"].data

    def columns(*choices: tuple[str, ...]) -> Array | None:
        names = next((each for each in choices if set(each) <= set(points.dtype.names)), None)
        return np.column_stack([points[name] for name in names]) if names else None

    def flat(lists: Array) -> Array:
        return np.concatenate(lists) if lists.dtype == object else lists.ravel()

    lists = polygons["vertex_indices" if "vertex_indices" in polygons.dtype.names else "vertex_index"]
    sizes = np.array([len(each) for each in lists]) if lists.dtype == object else np.full(len(lists), 3)
    owners = np.repeat(np.arange(len(sizes)), np.maximum(sizes - 2, 0))  # each polygon becomes a fan
    blades = np.arange(len(owners)) - np.searchsorted(owners, owners)
    loops = (np.cumsum(sizes) - sizes)[owners, None] + blades[:, None] * [0, 1, 1] + [0, 1, 2]
    faces = flat(lists)[loops].astype(np.int32)
    vertices = np.column_stack([points[axis] for axis in "xyz"]).astype(float)
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise ValueError("a face names a vertex that does not exist")
    files = [each.split(maxsplit=1)[1] for each in ply.comments if each.casefold().startswith("texturefile ")]
    per_point = columns(("s", "t"), ("u", "v"), ("texture_u", "texture_v"))
    pictures = np.zeros(len(faces), np.int16)
    if files and (per_point is not None or "texcoord" in polygons.dtype.names):
        indices = np.array([album.add_file(path.parent / name.strip()) for name in files], np.int16)
        pictures = indices[polygons["texnumber"][owners] if "texnumber" in polygons.dtype.names else pictures]
        uv = flat(polygons["texcoord"]).reshape(-1, 2)[loops] if per_point is None else per_point[faces]
    else:
        colours = columns(("red", "green", "blue"), ("diffuse_red", "diffuse_green", "diffuse_blue"))
        if colours is None:
            colours = np.full(vertices.shape, 180)
        elif colours.dtype.kind == "f" and colours.max() <= 1:
            colours = colours * 255
        pictures[:], uv = album.add_colours(colours.astype(np.uint8)[faces])
    return Indexed(vertices, faces, uv.astype(np.float32), pictures, np.zeros(len(faces), np.int16))
