"""What the generator raises."""


class RequestError(Exception):
    """A scene, a distribution or an output folder that cannot be used."""


class RenderError(Exception):
    """Blender did not deliver its frames."""
