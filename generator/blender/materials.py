"""Cycles materials. All are plain diffuse, which is several times faster than the Principled shader."""

from typing import Any

import bpy
import numpy as np

from generator.textures import Texture

_RELIEF_SPAN_MM = 20  # the heights that fit the image's alpha channel


def plain_material(colour: tuple[float, float, float]) -> Any:
    material = bpy.data.materials.new("plain")
    material.use_nodes = True
    nodes = material.node_tree.nodes
    diffuse = nodes.new("ShaderNodeBsdfDiffuse")
    diffuse.name = "diffuse"
    diffuse.inputs["Color"].default_value = (*colour, 1)
    material.node_tree.links.new(diffuse.outputs[0], nodes["Material Output"].inputs["Surface"])
    return material


def textured_material(texture: Texture) -> Any:
    material = plain_material((0, 0, 0))
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    lookup, bump = nodes.new("ShaderNodeTexImage"), nodes.new("ShaderNodeBump")
    lookup.image = _image(texture)
    bump.inputs["Distance"].default_value = _RELIEF_SPAN_MM / 1000
    link(lookup.outputs["Color"], nodes["diffuse"].inputs["Color"])
    link(lookup.outputs["Alpha"], bump.inputs["Height"])
    link(bump.outputs["Normal"], nodes["diffuse"].inputs["Normal"])
    return material


def _image(texture: Texture) -> Any:
    texels = len(texture.relief_mm)
    pixels = np.empty((texels, texels, 4), np.float32)
    pixels[..., :3] = np.moveaxis(texture.colour, 0, -1)
    pixels[..., 3] = 0.5 + texture.relief_mm / _RELIEF_SPAN_MM
    image = bpy.data.images.new("texture", texels, texels, alpha=True, float_buffer=True)
    image.alpha_mode = "CHANNEL_PACKED"
    image.pixels.foreach_set(pixels.clip(0, 0.95, out=pixels).ravel())
    return image
