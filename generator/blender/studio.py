"""Sets a flight up in Blender and renders its frames with Cycles."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from PIL import Image

from generator.arrays import Floats
from generator.blender.materials import plain_material, textured_material
from generator.camera import FIELD_OF_VIEW_RAD, Camera
from generator.flight import Flight, Light
from generator.mesh import Mesh, build_mesh
from generator.textures import TILE_M, draw_texture

_BACKGROUND_TEXELS = 512


class Studio:
    def __init__(self, size_px: int, samples: int, threads: int, scratch: Path) -> None:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        self._scene = scene = bpy.context.scene
        self._file = scratch / "frame.bmp"
        self._backgrounds: dict[str, Any] = {}
        self._flight_data: list[Any] = []
        self._glass = plain_material((0.03, 0.04, 0.05))
        self._sun = self._add(bpy.data.lights.new("sun", "SUN"))
        scene.camera = self._add(bpy.data.cameras.new("camera"))
        scene.camera.data.angle, scene.camera.data.clip_start = FIELD_OF_VIEW_RAD, 0.01
        scene.world = bpy.data.worlds.new("sky")
        scene.world.use_nodes = True
        scene.world.cycles.sampling_method = "NONE"  # an even sky is noise-free on an open wall without it
        scene.view_settings.view_transform = "Standard"
        render, cycles = scene.render, scene.cycles
        render.engine = "CYCLES"
        render.resolution_x = render.resolution_y = size_px
        render.threads_mode, render.threads = "FIXED", threads
        render.image_settings.file_format, render.filepath = "BMP", str(self._file)
        render.use_compositing = render.use_sequencer = False
        cycles.samples, cycles.max_bounces, cycles.filter_width = samples, 0, 1.2
        cycles.use_denoising = cycles.use_adaptive_sampling = cycles.use_light_tree = False

    def stage(self, flight: Flight) -> None:
        # Cycles knows a kept image by its address, so it would show the last flight's texture again.
        self._scene.render.use_persistent_data = False
        bpy.data.batch_remove(self._flight_data)
        self._scene.render.use_persistent_data = True
        skin = textured_material(flight.texture)
        # The cut gets no bounced light, so its own colour is only a little darker than the face.
        red, green, blue = 0.7 * flight.texture.colour[:, ::16, ::16].mean(axis=(1, 2))
        fracture = plain_material((red, green, blue))
        self._flight_data = [skin, fracture, skin.node_tree.nodes["Image Texture"].image]
        for component in flight.scene.components:
            same = component.surface == flight.component.surface
            mesh = _blender_mesh(
                build_mesh(component, flight.cracks if component is flight.component else ())
            )
            for material in (skin if same else self._background(component.surface), fracture, self._glass):
                mesh.materials.append(material)
            item = self._add(mesh)
            # Sky seen through the ground stands in for the light that it would bounce.
            item.visible_diffuse = component.surface != "ground"
            self._flight_data += [item, mesh]
        self._light(flight.light)

    def render(self, camera: Camera) -> Image.Image:
        _place(self._scene.camera, camera.axes, camera.position)
        bpy.ops.render.render(write_still=True)
        with Image.open(self._file) as picture:
            return picture.convert("RGB")

    def _add(self, data: Any) -> Any:
        item = bpy.data.objects.new(data.name, data)
        self._scene.collection.objects.link(item)
        return item

    def _background(self, surface: str) -> Any:
        if surface not in self._backgrounds:
            texture = draw_texture(surface, _BACKGROUND_TEXELS, 0.5, np.random.default_rng(0))
            self._backgrounds[surface] = textured_material(texture)
        return self._backgrounds[surface]

    def _light(self, light: Light) -> None:
        x, y, z = light.to_sun
        self._sun.rotation_euler = (0, np.arccos(z), np.arctan2(y, x))
        self._sun.data.energy, self._sun.data.color = light.sun, (1, 0.97, 0.92)
        sky = self._scene.world.node_tree.nodes["Background"]
        sky.inputs["Color"].default_value = (0.96, 0.99, 1.05, 1)
        sky.inputs["Strength"].default_value = light.sky


def _place(item: Any, axes: Floats, position: Floats) -> None:
    # Blender takes nested lists column by column.
    item.matrix_world = [*([*axis, 0] for axis in axes), [*position, 1]]


def _blender_mesh(mesh: Mesh) -> Any:
    count = len(mesh.triangles)
    data = bpy.data.meshes.new("component")
    data.vertices.add(3 * count)
    data.vertices.foreach_set("co", mesh.triangles.astype(np.float32).ravel())
    data.loops.add(3 * count)
    data.loops.foreach_set("vertex_index", np.arange(3 * count, dtype=np.int32))
    data.polygons.add(count)
    data.polygons.foreach_set("loop_start", np.arange(0, 3 * count, 3, dtype=np.int32))
    data.polygons.foreach_set("material_index", mesh.layers)
    data.uv_layers.new().uv.foreach_set("vector", (mesh.uv_m / TILE_M).astype(np.float32).ravel())
    data.shade_flat()
    data.update(calc_edges=True)
    return data
