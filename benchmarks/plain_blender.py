"""The baseline of rendering.py: the paper's way, in one plain Blender process with all cores.

A boolean on the whole mesh, then a path-traced picture and an index pass. It takes its scene, cracks,
cameras, textures and cheap diffuse materials from crackloop. It has every advantage that keeps it the same
method: the fast solver, one boolean a flight, persistent data, the mask from the same render, and no spalls
or clutter.

    python benchmarks/plain_blender.py REQUEST.json OUT tuned|default
"""

import os
import sys
from pathlib import Path

import bpy
import cv2
import numpy as np
import shapely
from scipy import ndimage

from generator.blender.materials import Graph
from generator.blender.objects import add_object, triangle_mesh
from generator.blender.shoot import Shoot
from generator.blender.studio import Studio
from generator.flights.palette import palette
from generator.flights.sensor import draw_sensor, photograph
from generator.labels import Labels
from generator.mesh import strip
from generator.output import BatchFolder
from generator.request import Request
from generator.scans.mending import grouped
from generator.scenes.slabs import triangulated

# BlenderProc's defaults, and the cheapest setting that looks nearly the same.
SETTINGS = {
    "default": {"samples": 1024, "adaptive_threshold": 0.01, "max_bounces": 3, "use_denoising": True},
    "tuned": {"samples": 4, "use_adaptive_sampling": False, "max_bounces": 1, "use_denoising": False},
}


def plain_studio(settings, scratch):
    studio = Studio("high", len(os.sched_getaffinity(0)), scratch)
    for name, value in settings.items():
        setattr(studio.scene.cycles, name, value)
    return studio


def welded(triangles, uv, slots, materials):
    points = triangles.reshape(-1, 3)
    first, faces = grouped(np.round(points.astype(float) * 1e6).astype(np.int64))
    data = triangle_mesh("welded", points[first], faces.reshape(-1, 3), uv, slots, materials)
    data.update(calc_edges=True)
    if (np.diff(np.sort(faces.reshape(-1, 3))) == 0).any():  # a collapsed face hangs the solver
        data.validate()
    return data


def prism(cut, model):
    """The closed cutter of one outline, laid on the surface."""
    outline = shapely.orient_polygons(cut.outline)
    out, down = cut.chart.axes[2] * 0.02, -cut.chart.axes[2] * (cut.depth_m + 0.02)
    top = cut.chart.draped(triangulated(outline)[0].reshape(-1, 2), model.rays).reshape(-1, 3, 3) + out
    parts = [top, top[:, ::-1] + down]
    for ring in shapely.get_rings(shapely.get_parts(outline)):
        edge = cut.chart.draped(shapely.get_coordinates(ring), model.rays) + out
        parts.append(strip(edge[:-1], edge[1:], down))
    return np.concatenate(parts)


def ink(number):
    graph = Graph()
    graph.material.pass_index = number
    return graph.finish(graph.node("BsdfDiffuse", (0.1, 0.1, 0.1, 1)))


def subtract(item, flight, inks):
    """One boolean for all the cracks of a flight, each with a material whose index marks it."""
    prisms = [
        (prism(crack.cuts[-1], flight.model), number)
        for number, crack in enumerate(flight.cracks[:254])
        if crack.cuts
    ]
    if prisms:
        triangles = np.concatenate([each for each, _ in prisms])
        slots = np.concatenate([np.full(len(each), number) for each, number in prisms])
        cutter = add_object(
            welded(triangles, np.zeros((len(triangles), 3, 2)), slots, inks[: slots.max() + 1])
        )
        for each in cutter.data.materials:  # the solver keeps only the materials that the mesh has too
            item.data.materials.append(each)
        boolean = item.modifiers.new("cracks", "BOOLEAN")
        boolean.object, boolean.solver = cutter, "FLOAT"
        cut = bpy.data.meshes.new_from_object(item.evaluated_get(bpy.context.evaluated_depsgraph_get()))
        item.modifiers.clear()
        spent, item.data = item.data, cut
        bpy.data.batch_remove([cutter.data, cutter, spent])


def write_indices(scene, folder):
    """Has each render also write its materials' indices to mask.bmp."""
    scene.render.use_compositing = bpy.context.view_layer.use_pass_material_index = True
    scene.render.compositor_device = "CPU"
    tree = bpy.data.node_groups.new("mask", "CompositorNodeTree")
    scene.compositor_effects.new("mask").node_group = tree
    layers, scaled, writer = map(
        tree.nodes.new, ("CompositorNodeRLayers", "ShaderNodeMath", "CompositorNodeOutputFile")
    )
    scaled.operation, scaled.inputs[1].default_value = "DIVIDE", 255
    writer.directory, writer.file_name, writer.format.media_type = str(folder), "", "IMAGE"
    writer.format.file_format, writer.format.color_mode = "BMP", "BW"
    writer.format.color_management, writer.format.view_settings.view_transform = "OVERRIDE", "Raw"
    writer.file_output_items.new("FLOAT", "mask")
    tree.links.new(layers.outputs["Material Index"], scaled.inputs[0])
    tree.links.new(scaled.outputs[0], writer.inputs[0])


def main(request_file, out, setting):
    request, folder = Request.model_validate_json(Path(request_file).read_bytes()), BatchFolder(Path(out))
    folder.create()
    studio = plain_studio(SETTINGS[setting], folder.root)
    shoot = Shoot(request, studio)
    write_indices(studio.scene, folder.root)
    inks = [ink(number) for number in range(1, 255)]
    labelled = 0
    for index, assignment in enumerate(shoot.assignments):
        flight, rng = shoot.plan(index), shoot.rng(index, 2)
        mesh = flight.model.part(0)
        paints = palette(flight, np.unique(mesh.textures).tolist(), request.photo_textures)
        item = studio.stage(mesh, paints, flight.light)[0]
        loose, uv = item.data, np.empty(2 * len(item.data.loops), np.float32)
        loose.uv_layers[0].uv.foreach_get("vector", uv)
        points, slots = np.empty(3 * len(loose.vertices), np.float32), np.empty(len(loose.polygons), np.int32)
        loose.attributes["position"].data.foreach_get("vector", points)
        loose.attributes["material_index"].data.foreach_get("value", slots)
        item.data = welded(points, uv, slots, loose.materials)  # a boolean needs shared vertices
        subtract(item, flight, inks)
        for number, camera in zip(assignment.frames, flight.cameras, strict=True):
            drawn = request.distributions[flight.surface].draw("frame", rng) | draw_sensor(rng)
            studio.aim(camera)
            picture = photograph(studio.expose(), drawn, rng)
            mask = cv2.imread(str(folder.root / "mask.bmp"), cv2.IMREAD_GRAYSCALE)
            boxes = [(x.start, y.start, x.stop, y.stop) for y, x in filter(None, ndimage.find_objects(mask))]
            folder.write_frame(number, picture, Labels(mask, [], boxes))
            labelled += bool(boxes)
    (folder.root / "frames_with_cracks").write_text(str(labelled))


if __name__ == "__main__":
    main(*sys.argv[1:])
