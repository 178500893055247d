"""From a scan as read to the stored one: upright, in metres, centred, mended and at several levels."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from generator.arrays import Floats, Ints, signed_areas, unit
from generator.errors import RequestError
from generator.mesh import area_vectors
from generator.rays import Rays
from generator.scans.levels import coarsened, departure_m, islands, neighbourly_order
from generator.scans.mending import means, mend
from generator.scans.raw import Album, Indexed
from generator.scans.store import Faces, ScanRecord, save_level

MOST_FACES = 30_000_000
LIGHT_FACES = 250_000
# A level serves while its surface is true to within a pixel, and its triangles are still small.
_DEPARTURE_PX, _CELL_PX = 1, 14
_SIZES_M = (0.2, 5000)
# Rows: the scene's x, y and z in the file's axes.
UP_AXES = {
    "z": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    "-z": [[1, 0, 0], [0, -1, 0], [0, 0, -1]],
    "y": [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
    "-y": [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
    "x": [[0, 1, 0], [0, 0, 1], [1, 0, 0]],
    "-x": [[0, 1, 0], [0, 0, -1], [-1, 0, 0]],
}


def store_scan(
    mesh: Indexed, objects: list[str], album: Album, source: Path, up: str, scale: float, folder: Path
) -> None:
    if len(mesh.faces) > MOST_FACES:
        raise RequestError(f"{source}: has {len(mesh.faces):,} faces, over the limit of {MOST_FACES:,}")
    mesh, to_scene = _placed(mesh, source, scale * np.array(UP_AXES[up], float))
    mesh, mended = mend(mesh)
    if not len(mesh.faces):
        raise RequestError(f"{source}: has no face with an area")
    sample = mesh[np.arange(0, len(mesh.faces), len(mesh.faces) // 50_000 + 1)]
    areas = np.linalg.norm(area_vectors(sample.vertices[sample.faces]), axis=1)
    edge_m = float(np.sqrt(2 * np.median(areas)))
    levels, pixels_m, merges, cell_m = [mesh], [0.0], list[Ints](), max(edge_m, 1e-4)
    patches = islands(mesh) if len(mesh.faces) > LIGHT_FACES else np.empty(0, int)
    while len(levels[-1].faces) > LIGHT_FACES:
        coarse, patches, cells = coarsened(levels[-1], patches, cell_m := 2 * cell_m)
        pixels_m.append(max(departure_m(sample, coarse, cell_m) / _DEPARTURE_PX, cell_m / _CELL_PX))
        levels.append(coarse)
        merges.append(cells)
    _save_levels(levels, merges, folder)
    record = ScanRecord(
        source=source.name,
        to_scene=to_scene.tolist(),
        size_m=np.ptp(mesh.vertices, axis=0).round(2).tolist(),
        objects=objects,
        pictures=album.names,
        texel_m=_texel_m(sample, areas, album) or edge_m,
        pixels_m=pixels_m,
        faces=[len(each.faces) for each in levels],
        mended=mended,
    )
    (folder / "scan.json").write_text(record.model_dump_json(indent=1), encoding="utf-8")


def _placed(mesh: Indexed, source: Path, turn: Floats) -> tuple[Indexed, Floats]:
    mesh = mesh[np.isfinite(mesh.vertices).all(axis=1)[mesh.faces].all(axis=1)]
    if not len(mesh.faces):
        raise RequestError(f"{source}: holds no faces; export the mesh, not the point cloud")
    used = np.bincount(mesh.faces.ravel(), minlength=len(mesh.vertices)) > 0
    vertices = mesh.vertices[used] @ turn.T
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    if not _SIZES_M[0] <= (size_m := (high - low).max()) <= _SIZES_M[1]:
        raise RequestError(
            f"{source}: would be {size_m:.3g} m across; give its unit with --scale or --scale-from"
        )
    origin = np.array([*(low + high)[:2] / 2, low[2]])
    to_scene = np.block([[turn, -origin[:, None]], [np.zeros(3), 1]])
    return replace(
        mesh, vertices=vertices - origin, faces=(np.cumsum(used, dtype=np.int32) - 1)[mesh.faces]
    ), to_scene


def _texel_m(sample: Indexed, areas: Floats, album: Album) -> float:
    """The median over the surface, or 0 if it has no photo."""
    texels = np.abs(signed_areas(sample.uv)) * np.array(album.texels)[sample.pictures]
    if not (texels > 0).any():
        return 0
    areas, sizes = areas[texels > 0], np.sqrt(areas[texels > 0] / texels[texels > 0])
    order = np.argsort(sizes)
    return float(sizes[order][np.searchsorted(np.cumsum(areas[order]), areas.sum() / 2)])


def _save_levels(levels: list[Indexed], merges: list[Ints], folder: Path) -> None:
    light = levels[-1]
    triangles = light.vertices[light.faces]
    normals = unit(means(light.faces.ravel(), np.repeat(area_vectors(triangles), 3, axis=0)))
    openness = np.ones(len(light.vertices), np.float32)
    openness[: len(normals)] = Rays(triangles).openness(light.vertices[: len(normals)], normals, 0.02)
    nearest = None
    for level in reversed(range(len(levels))):
        mesh, vertices = levels[level], levels[level].vertices.astype(np.float32)
        centres = vertices[mesh.faces].mean(axis=1)
        order = neighbourly_order(centres)
        mesh, centres = mesh[order], centres[order]
        if nearest is None:
            nearest, parents = KDTree(centres), np.arange(len(centres))
        else:
            openness, parents = openness[merges[level]], nearest.query(centres, workers=-1)[1]
        corners = np.concatenate([vertices[mesh.faces], mesh.uv, openness[mesh.faces, None]], axis=2)
        save_level(folder, level, Faces(corners, mesh.pictures, mesh.objects, parents.astype(np.int32)))
