from collections import Counter

import numpy as np
import pytest

from generator.errors import RequestError
from generator.parameters import built_in_distributions, shares
from generator.request import Request, Settings, assign
from generator.scenes.files import BUILT_IN, load_scenes

SCENES = load_scenes(BUILT_IN, 0)


@pytest.mark.parametrize("seed", range(20))
def test_frames_follow_the_weights_the_stages_and_the_undamaged_share(seed):
    rng = np.random.default_rng(seed)
    distributions = {
        name: each.changed({"weight": rng.random()}) for name, each in built_in_distributions().items()
    }
    count, settings = int(rng.integers(1, 300)), Settings(undamaged_share=rng.random(), stages=1 + seed % 3)
    flights = assign(
        Request(
            scenes=SCENES, distributions=distributions, count=count, size_px=64, seed=0, settings=settings
        )
    )
    assert sorted(frame for each in flights for frame in each.frames) == list(range(count))
    frames = Counter(each.surface for each in flights for _ in each.frames)
    assert all(abs(frames[name] - part * count) <= 1 for name, part in shares(distributions).items())
    assert sum(len(each.frames) for each in flights if not each.stage) == round(
        settings.undamaged_share * count
    )
    for state in {each.state for each in flights}:
        stages = [each.stage for each in flights if each.state == state]
        assert stages in ([0], [1, 2, 3][: min(len(stages), settings.stages)])


def test_a_surface_or_a_flight_that_no_scene_has_is_refused():
    plaster, bridges = {"plaster": built_in_distributions()["plaster"]}, load_scenes(["bridge"], 0)
    with pytest.raises(RequestError, match="no meta-annotation on plaster"):
        assign(Request(scenes=bridges, distributions=plaster, count=4, size_px=64, seed=0))
    with pytest.raises(RequestError, match="no waypoints"):
        Settings(flights=["waypoints"]).plans_for(bridges[0])
