"""Coarser copies of a mesh, made by merging the vertices in each cell of a grid."""

from dataclasses import replace

import numpy as np

from generator.arrays import Floats, Ints, unit
from generator.mesh import area_vectors
from generator.rays import Rays
from generator.scans.mending import grouped, means, pieces, without_repeats
from generator.scans.raw import Indexed

# These move 21 bits to every third place.
_SPREAD = (0x1F00000000FFFF, 0x1F0000FF0000FF, 0x100F00F00F00F00F, 0x10C30C30C30C30C3, 0x1249249249249249)


def islands(mesh: Indexed) -> Ints:
    """For each face, its unbroken patch of texture."""
    uv = np.round(mesh.uv.reshape(-1, 2) * 2**15).astype(np.int32)
    first, wedges = grouped(np.column_stack([mesh.faces.ravel(), np.repeat(mesh.pictures, 3), uv]))
    wedges = wedges.reshape(-1, 3)
    return pieces(len(first), wedges[:, :2].ravel(), wedges[:, 1:].ravel()).take(wedges[:, 0])


def coarsened(mesh: Indexed, patches: Ints, cell_m: float) -> tuple[Indexed, Ints, Ints]:
    """The coarser mesh, its faces' islands, and the new number of each old vertex."""
    _, cells = grouped(np.floor(mesh.vertices / cell_m).astype(np.int64))
    faces = cells[mesh.faces]
    # Averaged within an island, a corner cannot stray onto another part of the picture.
    _, wedges = grouped(np.stack([faces.ravel(), np.repeat(patches, 3)], axis=1))
    uv = means(wedges, mesh.uv.reshape(-1, 2)).astype(np.float32)[wedges].reshape(-1, 3, 2)
    uses = np.bincount(mesh.faces.ravel(), minlength=len(cells))[:, None] + 1e-9  # weighted as the UVs are
    vertices = means(cells, mesh.vertices * uses) / means(cells, uses)
    numbered = without_repeats(Indexed(vertices, faces, uv, mesh.pictures, np.arange(len(faces))))
    return replace(numbered, objects=mesh.objects[numbered.objects]), patches[numbered.objects], cells


def departure_m(sample: Indexed, coarse: Indexed, cell_m: float) -> float:
    """How far the coarse surface lies from nine in ten of these original faces."""
    triangles = sample.vertices[sample.faces]
    normals = unit(area_vectors(triangles))
    _, reach = Rays(coarse.vertices[coarse.faces]).cast(triangles.mean(axis=1) + cell_m * normals, -normals)
    return float(np.quantile(np.minimum(np.abs(reach - cell_m), cell_m), 0.9))


def neighbourly_order(points: Floats) -> Ints:
    """Along a Z curve, so that a run of points is a compact patch."""
    low = points.min(axis=0)
    cells = ((points - low) * (2**21 - 1) / (points - low).max(initial=1e-9)).astype(np.uint64)
    for shift, mask in zip((32, 16, 8, 4, 2), _SPREAD, strict=True):
        cells = (cells | cells << np.uint64(shift)) & np.uint64(mask)
    return np.argsort(cells @ np.array([1, 2, 4], np.uint64), kind="stable")
