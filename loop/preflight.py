"""Names the system libraries that Blender and OpenCV need and this machine lacks.

`make` runs this before anything is installed, so it imports the standard library alone.
"""

import ctypes
import sys

_DEBIAN_PACKAGES = {
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libSM.so.6": "libsm6",
    "libX11.so.6": "libx11-6",
    "libXext.so.6": "libxext6",
    "libXfixes.so.3": "libxfixes3",
    "libXi.so.6": "libxi6",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libXrender.so.1": "libxrender1",
}


def missing_packages() -> list[str]:
    missing = []
    for library, package in _DEBIAN_PACKAGES.items() if sys.platform == "linux" else ():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing.append(package)
    return missing


def advice() -> str | None:
    missing = " ".join(missing_packages())
    return (
        f"System libraries are missing; on Debian or Ubuntu: sudo apt-get install {missing}"
        if missing
        else None
    )


if __name__ == "__main__":
    if sys.argv[1:] == ["--packages"]:
        print(*missing_packages())
    else:
        sys.exit(advice())
