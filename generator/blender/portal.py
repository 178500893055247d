"""Has Cycles trace any list of rays, so that extra samples go only to the pixels that need them."""

import bpy
import numpy as np

from generator.arrays import Floats
from generator.blender.materials import Graph
from generator.blender.objects import add_object

_WIDTH = 256
_BELOW_M = -20_000  # beyond the far clip of any camera in the scene


class Portal:
    """A camera that looks at a ray portal, each of whose pixels leads off in its own direction."""

    def __init__(self) -> None:
        graph = Graph()
        window = graph.node("TexCoord").node.outputs["Window"]
        directions, origin = graph.node("TexImage", window, interpolation="Closest"), graph.node("CombineXYZ")
        self._lookup, self._origin = directions.node, origin.node
        pane = bpy.data.meshes.new("portal")
        pane.from_pydata([(-9, -9, _BELOW_M), (9, -9, _BELOW_M), (0, 18, _BELOW_M)], [], [(0, 1, 2)])
        pane.materials.append(graph.finish(graph.node("BsdfRayPortal", (1, 1, 1, 1), origin, directions)))
        item = add_object(pane)
        item.visible_diffuse = item.visible_shadow = False
        self.camera = add_object(bpy.data.cameras.new("portal"))
        self.camera.location, self.camera.data.clip_end = (0, 0, _BELOW_M + 1), 10_000

    def load(self, origin: Floats, directions: Floats) -> tuple[int, int]:
        """Returns the size to render. The rays are its pixels, from the top left."""
        height = max(4, -(-len(directions) // _WIDTH))
        pixels = np.ones((height * _WIDTH, 4), np.float32)
        pixels[: len(directions), :3] = directions
        spent = self._lookup.image
        self._lookup.image = bpy.data.images.new("rays", _WIDTH, height, float_buffer=True, is_data=True)
        self._lookup.image.pixels.foreach_set(pixels.reshape(height, -1)[::-1].ravel())
        for socket, value in zip(self._origin.inputs, origin, strict=True):
            socket.default_value = value
        if spent:  # only now: see Studio.stage
            bpy.data.images.remove(spent)
        return _WIDTH, height
