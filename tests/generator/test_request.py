from collections import Counter

import numpy as np
import pytest

from generator.errors import RequestError
from generator.parameters import built_in_distributions, shares
from generator.request import Request, assign
from generator.scene import BUILT_IN, load_scene

SCENES = tuple(map(load_scene, BUILT_IN))
WALL = (
    "format: 1\nstructure: x\ncomponents:\n- {name: w, surface: plaster, facing: south, origin_m: [0, 0, 0], "
)


@pytest.mark.parametrize("seed", range(20))
def test_frames_follow_the_weights_and_the_undamaged_share(seed):
    rng = np.random.default_rng(seed)
    distributions = {
        name: each.changed({"weight": rng.random()}) for name, each in built_in_distributions().items()
    }
    count, share = int(rng.integers(1, 300)), rng.random()
    flights = assign(
        Request(
            scenes=SCENES, distributions=distributions, count=count, size_px=64, seed=0, undamaged_share=share
        )
    )
    assert sorted(frame for each in flights for frame in each.frames) == list(range(count))
    frames = Counter(each.surface for each in flights for _ in each.frames)
    assert all(abs(frames[name] - part * count) <= 1 for name, part in shares(distributions).items())
    assert sum(len(each.frames) for each in flights if not each.damaged) == round(share * count)


def test_a_surface_that_no_scene_has_is_refused():
    masonry = {"masonry": built_in_distributions()["masonry"]}
    with pytest.raises(RequestError, match="no meta-annotation on masonry"):
        assign(Request(scenes=(load_scene("bridge"),), distributions=masonry, count=4, size_px=64, seed=0))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (WALL + "size_m: [2, 2], meta_annotations: [{line_m: [[1, 1], [3, 1]]}]}", "leaves the face of 'w'"),
        (WALL + "size_m: [2, -2]}", "size_m"),
        (
            WALL
            + "size_m: [2, 2], meta_annotations: [{line_m: [[0, 0], [1, 1]], limits: {depth_mm: [9, 1]}}]}",
            "smaller",
        ),
        ("format: 1\nstructure: =1+1\ncomponents: []", "structure"),
        ("a: [", "not valid YAML"),
    ],
)
def test_a_bad_scene_is_named_with_its_fault(tmp_path, text, cause):
    (path := tmp_path / "scene.yaml").write_text(text)
    with pytest.raises(RequestError, match=f"scene.yaml.*{cause}"):
        load_scene(str(path))
