"""Mends the small defects of a photogrammetry mesh."""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from generator.arrays import Array, Floats, Ints
from generator.mesh import area_vectors
from generator.scans.raw import Indexed, joined

_WELD_M = 1e-4
_HOLE_EDGES, _HOLE_M = 12, 0.25  # a larger hole may be a real one


def mend(mesh: Indexed) -> tuple[Indexed, dict[str, int]]:
    """Also returns how many of each defect it mended."""
    before = len(mesh.faces)
    first, merged = grouped(np.round(mesh.vertices / _WELD_M).astype(np.int64))
    doubles = len(mesh.vertices) - len(first)
    mesh = without_repeats(replace(mesh, vertices=mesh.vertices[first], faces=merged[mesh.faces]))
    dropped = before - len(mesh.faces)
    uses, same_way = _edge_uses(mesh)
    backwards = (same_way.sum(axis=1) >= 2) & (same_way == (uses == 2)).all(axis=1)
    for array in (mesh.faces, mesh.uv):
        array[backwards] = array[backwards, ::-1]
    uses[backwards] = uses[backwards][:, [1, 0, 2]]
    mesh, holes = _filled(mesh, np.flatnonzero(uses == 1))
    counts = {
        "doubled vertices": doubles,
        "empty or doubled faces": dropped,
        "flipped faces": int(backwards.sum()),
    }
    return mesh, counts | {"small holes": holes}


def grouped(rows: Ints) -> tuple[Ints, Ints]:
    """Of (n, k) integers: the first of each distinct row, and each row's number among those."""
    keys = np.zeros(len(rows), np.uint64)
    for column in rows.T:  # a 64-bit hash sorts many times faster than rows do
        keys = (keys ^ keys >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15) + column.astype(np.uint64)
        keys *= np.uint64(0xBF58476D1CE4E5B9)
    _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return first, numbers.astype(np.int32)


def without_repeats(mesh: Indexed) -> Indexed:
    """Drops the faces that repeat a vertex or another face. Two that lie back to back both stay."""
    a, b, c = mesh.faces.T
    proper = np.flatnonzero((a != b) & (b != c) & (c != a))
    turned = np.take_along_axis(
        mesh.faces[proper], (mesh.faces[proper].argmin(axis=1)[:, None] + range(3)) % 3, 1
    )
    return mesh[proper[np.sort(grouped(turned)[0])]]


def pieces(count: int, starts: Ints, ends: Ints) -> Ints:
    """The connected piece of each of `count` nodes."""
    links = coo_array((np.ones(len(starts), bool), (starts, ends)), shape=(count, count))
    return np.asarray(connected_components(links, directed=False)[1])


def means(labels: Ints, values: Floats) -> Floats:
    counts = np.maximum(np.bincount(labels), 1)
    return np.column_stack([np.bincount(labels, column) / counts for column in values.T])


def _edge_uses(mesh: Indexed) -> tuple[Ints, Array]:
    """For each (n, 3) edge: how many faces have it, and whether just one other runs it the same way."""
    starts, ends = mesh.faces.ravel(), mesh.faces[:, [1, 2, 0]].ravel()
    keys = np.minimum(starts, ends).astype(np.int64) * len(mesh.vertices) + np.maximum(starts, ends)
    _, edges, uses = np.unique(keys, return_inverse=True, return_counts=True)
    same_way = (uses == 2) & (np.bincount(edges, starts < ends) != 1)
    return uses.astype(np.int32)[edges].reshape(-1, 3), same_way[edges].reshape(-1, 3)


def _filled(mesh: Indexed, rim: Ints) -> tuple[Indexed, int]:
    """Fans each small hole shut, in the colours of its rim."""
    owners, corners = np.divmod(rim, 3)
    starts, ends = mesh.faces[owners, corners], mesh.faces[owners, (corners + 1) % 3]
    if not len(rim):
        return mesh, 0
    loops = np.unique(pieces(len(mesh.vertices), starts, ends)[starts], return_inverse=True)[1]
    centres = means(loops, mesh.vertices[starts])
    spokes = mesh.vertices[starts] - centres[loops], mesh.vertices[ends] - centres[loops]
    beside = mesh.vertices[mesh.faces[owners]]
    # The outline of a loose scrap runs the other way round, and is no hole.
    agreeing = (np.cross(spokes[1], spokes[0]) * area_vectors(beside)).sum(1)
    small = (np.bincount(loops) <= _HOLE_EDGES) & (np.bincount(loops, agreeing) > 0)
    small &= np.bincount(loops, np.linalg.norm(spokes[0], axis=1) > _HOLE_M / 2) == 0
    fan = small[loops]
    rims = mesh[owners[fan]]
    uv = rims.uv[
        np.arange(fan.sum())[:, None], (corners[fan, None] + [1, 0, 2]) % 3
    ]  # the rim face, mirrored
    # `joined` will shift these indices past the mesh's own vertices.
    faces = np.column_stack([ends[fan] - len(mesh.vertices), starts[fan] - len(mesh.vertices), loops[fan]])
    return joined([mesh, Indexed(centres, faces.astype(np.int32), uv, rims.pictures, rims.objects)]), int(
        small.sum()
    )
