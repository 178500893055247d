"""Cycles materials. All are plain diffuse, which is several times faster than the Principled shader."""

from typing import Any

import bpy
import cv2
import numpy as np

from generator.flights.light import Light
from generator.flights.palette import Paint
from generator.mesh import Layer

_WET_DARKENING = 1.2  # water darkens a porous surface and deepens its colour, as a power does
_WET_SHEEN = 0.04  # roughness keeps a grazing view from mirroring more
_DIRT = 0.6  # cracks gather it, and spalls are fresh
_CUT_BOUNCE = 0.05  # the light that reaches the bottom of a cut off its walls


class Graph:
    """Builds a material's nodes afresh."""

    def __init__(self, material: Any = None) -> None:
        self.material = material or bpy.data.materials.new("surface")
        self.material.cycles.emission_sampling = "NONE"
        self._tree = self.material.node_tree
        self._tree.nodes.clear()

    def node(self, kind: str, *inputs: Any, **settings: Any) -> Any:
        """Each input is a socket, a value or None. Returns the node's first output."""
        node = self._tree.nodes.new(f"ShaderNode{kind}")
        node.location = (200 * len(self._tree.nodes), 0)
        for name, value in settings.items():
            setattr(node, name, value)
        for socket, value in zip(node.inputs, inputs, strict=False):
            if isinstance(value, bpy.types.NodeSocket):
                self._tree.links.new(value, socket)
            elif value is not None:
                socket.default_value = value
        return node.outputs[0]

    def finish(self, shader: Any) -> Any:
        self._tree.links.new(shader, self._tree.nodes.new("ShaderNodeOutputMaterial").inputs["Surface"])
        return self.material


def build_surface(graph: Graph, image: Any, light: Light, layer: Layer, traced_sky: bool) -> None:
    """Unless the sky is traced, its light is emitted: from each corner's openness, which has no noise."""
    colour = graph.node("TexImage", image=image)
    in_cut = layer in (Layer.FRACTURE, Layer.SPALL)
    if layer == Layer.FRACTURE:
        colour = graph.node("VectorMath", colour, (_DIRT,) * 3, operation="MULTIPLY")
    if light.weather == "wet":
        colour = graph.node("Gamma", colour, _WET_DARKENING)
    if traced_sky:
        shader = graph.node("BsdfDiffuse", colour)
    else:
        openness = graph.node("Attribute", attribute_name="openness").node.outputs["Fac"]
        darkest = light.ambient(0)
        ambient = graph.node("Math", openness, light.ambient(1) - darkest, darkest, operation="MULTIPLY_ADD")
        if in_cut:
            seen = graph.node("AmbientOcclusion", None, 0.2, samples=2).node.outputs["AO"]
            seen = graph.node("Math", seen, 1 - _CUT_BOUNCE, _CUT_BOUNCE, operation="MULTIPLY_ADD")
            ambient = graph.node("Math", ambient, seen, operation="MULTIPLY")
        shader = graph.node("Emission", colour, ambient)
        if light.sun:
            shader = graph.node("AddShader", shader, graph.node("BsdfDiffuse", colour))
    if light.weather == "wet" and not in_cut:  # under cloud, a film of water mirrors an even sky
        sheen = graph.node("Math", graph.node("Fresnel", 1.33), _WET_SHEEN, operation="MINIMUM")
        shader = graph.node("AddShader", shader, graph.node("Emission", (*[0.5 * light.sky] * 3, 1), sheen))
    graph.finish(shader)


def picture_image(paint: Paint) -> Any:
    height, width, _ = paint.pixels.shape
    pixels = cv2.cvtColor(paint.pixels, cv2.COLOR_RGB2RGBA) * np.float32(1 / 255)
    image = bpy.data.images.new("texture", width, height)
    image.pixels.foreach_set(pixels.ravel())
    return image
