import shutil

import pytest

from generator.scans.importing import import_scan
from generator.scenes.editing import set_component
from tests.generator.support import facade, facade_uv, write_obj


@pytest.fixture(scope="session")
def imported(tmp_path_factory):
    """The facade as a scene with one component. Not to be changed."""
    root, (vertices, faces) = tmp_path_factory.mktemp("scan"), facade()
    import_scan(
        write_obj(root / "wall.obj", vertices, faces, facade_uv(vertices)), root / "scene", "z", 1, {}
    )
    set_component(root / "scene", "wall", {"surface": "plaster", "structure": "house"})
    return root / "scene"


@pytest.fixture
def scan(imported, tmp_path):
    return shutil.copytree(imported, tmp_path / "città 100%")
