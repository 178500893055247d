"""Sets a flight up in Blender and renders its frames with Cycles."""

from pathlib import Path
from typing import Any

import bpy
import cv2
import numpy as np

from generator.arrays import Array, Floats, Ints
from generator.blender.devices import use_gpu
from generator.blender.materials import Graph, build_surface, picture_image
from generator.blender.objects import add_object, place, set_attribute, triangle_mesh
from generator.blender.portal import Portal
from generator.colour import linear
from generator.flights.camera import Camera
from generator.flights.light import Light
from generator.flights.palette import Paint
from generator.flights.setting import SUBPIXELS
from generator.mesh import OPENNESS, TEXTURES, UV, Layer, Mesh

_HEADROOM = 2  # frames leave Blender in 8 bits, darkened so that the sensor can still expose them
_IDLE_TEXELS = 50_000_000
_EDGE_SHARE, _EDGE_CONTRAST = 0.015, 0.25
_PIXEL_FILTER = np.array([0.07, 0.86, 0.07], np.float32)  # the rest of the softness of Cycles' own filter


class Studio:
    """Fast: one ray a pixel, and 8 on cracks and edges. High: plain path tracing."""

    def __init__(self, quality: str, threads: int, scratch: Path) -> None:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        self.scene = scene = bpy.context.scene
        self._fast, self._file = quality == "fast", scratch / "frame.bmp"
        self._images: dict[Paint, Any] = {}
        self._staged: list[Any] = []
        self._materials: list[Any] = []
        self._sun = add_object(bpy.data.lights.new("sun", "SUN"))
        self._camera = add_object(bpy.data.cameras.new("camera"))
        self._camera.data.clip_start, self._camera.data.clip_end = 0.01, 10_000
        scene.world = bpy.data.worlds.new("sky")
        scene.world.cycles.sampling_method = "NONE"  # an even sky gains nothing from it
        scene.view_settings.view_transform = "Standard"
        render, cycles = scene.render, scene.cycles
        # Fast frames have too few rays to repay a copy of the scene on the card for each worker.
        render.engine, cycles.device = "CYCLES", "GPU" if not self._fast and use_gpu() else "CPU"
        render.threads_mode, render.threads = "FIXED", max(2, threads)  # with 1, an idle thread spins
        render.image_settings.file_format, render.filepath = "BMP", str(self._file)
        render.use_compositing = render.use_sequencer = cycles.use_light_tree = False
        render.use_persistent_data, render.dither_intensity = True, 0
        cycles.film_exposure = 1 / _HEADROOM
        if self._fast:
            cycles.samples, cycles.max_bounces, cycles.filter_width = 1, 0, 0.01
            cycles.use_denoising = cycles.use_adaptive_sampling = False
            scene.world.cycles_visibility.diffuse, self._sun.data.angle = False, 0
            self._portal = Portal()
        else:
            cycles.samples, cycles.max_bounces, cycles.adaptive_threshold = 64, 3, 0.02

    def stage(self, mesh: Mesh, paints: dict[int, Paint], light: Light) -> list[Any]:
        """Returns the objects that it made."""
        spent, self._staged = self._staged, []
        for paint in paints.values():  # the latest go last
            self._images[paint] = self._images.pop(paint, None) or picture_image(paint)
        shade, ground = mesh.layers == Layer.SHADE, mesh.textures == TEXTURES.index("ground")
        kinds, slots = np.unique(len(Layer) * mesh.textures + mesh.layers, return_inverse=True)
        textures, layers = (each.tolist() for each in np.divmod(kinds, len(Layer)))
        # Cycles never frees a removed material or its image, so they are rebuilt instead.
        graphs = [Graph(each) for each in self._materials + [None] * (len(kinds) - len(self._materials))]
        self._materials = [graph.material for graph in graphs]
        for graph, texture, layer in zip(graphs, textures, layers, strict=False):
            build_surface(graph, self._images[paints[texture]], light, Layer(layer), not self._fast)
        sizes_m = np.array([paints[texture].size_m for texture in textures], np.float32)
        items = []
        for name, faces in (("structure", ~shade & ~ground), ("ground", ground), ("twigs", shade)):
            if faces.any():
                items.append(item := add_object(self._mesh(name, mesh[faces], slots[faces], sizes_m)))
                item.visible_camera = name != "twigs"
                # Sky seen through the ground stands in for the light that it would bounce.
                item.visible_diffuse = name == "structure" and not self._fast
                self._staged += [item, item.data]
        x, y, z = light.to_sun
        self._sun.rotation_euler = (0, np.arccos(z), np.arctan2(y, x))
        self._sun.data.energy, self._sun.data.color = light.sun, (1, 0.97, 0.92)
        self._sun.hide_render = not light.sun
        sky = self.scene.world.node_tree.nodes["Background"]
        sky.inputs["Color"].default_value, sky.inputs["Strength"].default_value = (1, 1, 1, 1), light.sky
        # Cycles knows an image by its address. Were an old one freed first, a new one could pass for it.
        bpy.data.batch_remove(spent + [self._images.pop(paint) for paint in self._stale(len(paints))])
        return items

    def aim(self, camera: Camera) -> None:
        lens = camera.lens
        self._camera.data.lens = self._camera.data.sensor_width * lens.focal_px / lens.width_px
        place(self._camera, camera.axes, camera.position)
        self._frame(self._camera, lens.width_px, lens.height_px)

    def render(self, camera: Camera, detailed: Ints) -> Floats:
        """(h, w, 3) linear light. `detailed` are the (n, 2) columns and rows that hold fine detail."""
        self.aim(camera)
        light = self.expose()
        if not self._fast:
            return light
        again = _edges(light)
        again[detailed[:, 1], detailed[:, 0]] = True
        rows, columns = np.nonzero(again)
        if len(rows):
            directions = camera.directions(np.column_stack([columns, rows])[:, None] + SUBPIXELS).reshape(
                -1, 3
            )
            self._frame(self._portal.camera, *self._portal.load(camera.position, directions))
            rays = self.expose().reshape(-1, 3)[: len(directions)]
            light[rows, columns] = rays.reshape(len(rows), -1, 3).mean(axis=1)
        return np.asarray(cv2.sepFilter2D(light, -1, _PIXEL_FILTER, _PIXEL_FILTER))

    def expose(self) -> Floats:
        bpy.ops.render.render(write_still=True)
        return linear(cv2.imdecode(np.fromfile(self._file, np.uint8), cv2.IMREAD_COLOR_RGB)) * _HEADROOM

    def save(self, path: Path) -> None:
        self.scene.cycles.film_exposure, self.scene.render.filepath = 1, "//"
        self.scene.render.image_settings.file_format, self.scene.render.threads_mode = "PNG", "AUTO"
        for image in self._images.values():
            image.pack()
        for data in bpy.data.meshes:
            data.update(calc_edges=True)
        bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=True, copy=True)

    def _stale(self, in_use: int) -> list[Paint]:
        idle = list(self._images)[: len(self._images) - in_use][::-1]
        texels = np.cumsum([each.pixels.size // 3 * each.lasting for each in idle])
        return [
            each for each, held in zip(idle, texels, strict=True) if held > _IDLE_TEXELS or not each.lasting
        ]

    def _frame(self, camera: Any, width: int, height: int) -> None:
        self.scene.camera, self.scene.render.resolution_x, self.scene.render.resolution_y = (
            camera,
            width,
            height,
        )

    def _mesh(self, name: str, mesh: Mesh, slots: Ints, sizes_m: Floats) -> Any:
        uv = mesh.corners[..., UV] / sizes_m[slots, None]
        faces = np.arange(3 * len(mesh)).reshape(-1, 3)
        data = triangle_mesh(name, mesh.triangles.reshape(-1, 3), faces, uv, slots, self._materials)
        set_attribute(data, "openness", "FLOAT", "POINT", mesh.corners[..., OPENNESS])
        return data


def _edges(light: Floats) -> Array:
    """The few pixels with the hardest steps, which one ray each leaves jagged."""
    grey = np.sqrt(cv2.cvtColor(light, cv2.COLOR_RGB2GRAY))
    steps = np.abs(cv2.Laplacian(grey, -1))
    return np.asarray(steps > max(_EDGE_CONTRAST, np.quantile(steps.ravel()[::7], 1 - _EDGE_SHARE)))
