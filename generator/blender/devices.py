"""Finds a GPU for Cycles."""

import bpy

_BACKENDS = ("OPTIX", "CUDA", "HIP", "ONEAPI", "METAL")  # the fastest first


def use_gpu() -> bool:
    """Turns on every GPU of the first backend that has one."""
    preferences = bpy.context.preferences.addons["cycles"].preferences
    offered = [each[0] for each in preferences.get_device_types(bpy.context)]
    for backend in (each for each in _BACKENDS if each in offered):
        if any(each.type == backend for each in preferences.get_devices_for_type(backend)):
            preferences.compute_device_type = backend
            for device in preferences.devices:
                device.use = device.type == backend
            return True
    return False
