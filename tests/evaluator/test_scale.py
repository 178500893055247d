from dataclasses import replace

import numpy as np
import pytest

from evaluator.boxes import areas, as_boxes, hull, within
from evaluator.scale import Scale, fitting_scale, tile
from evaluator.stitching import stitched
from tests.support import detections, photo


def large(boxes=(), size=(5472, 3648)):
    return replace(photo("a", boxes), width=size[0], height=size[1])


@pytest.mark.parametrize("seed", range(20))
def test_tiles_cover_the_photo_and_every_box_is_kept_in_one(seed):
    rng = np.random.default_rng(seed)
    size, scale = rng.integers(40, 900, 2).tolist(), Scale(64, int(rng.integers(64, 400)))
    covered, windows = np.zeros(size, bool), scale.windows(large(size=size))
    for left, top, right, bottom in windows:
        covered[left:right, top:bottom] = True
    assert covered.all()
    assert hull(as_boxes(windows)).tolist() == [0, 0, *size]
    for _ in range(30):
        near = rng.uniform(0, 0.95, 2) * size
        box = [*near, *np.minimum(near + 2 ** rng.uniform(0, 9, 2), size)]
        assert any(part and len(part.boxes) for part in (tile(large([box], size), each) for each in windows))


def test_a_tile_with_only_a_sliver_is_not_taken_for_bare_wall():
    cracked = large([(990, 100, 1400, 140), (3000, 3000, 3100, 3100)])
    assert tile(cracked, (0, 0, 1000, 1000)) is None
    assert tile(cracked, (800, 0, 1800, 1000)).boxes.tolist() == [[190, 100, 600, 140]]
    assert len(tile(cracked, (0, 2000, 1000, 3000)).boxes) == 0


def test_large_photos_are_tiled_unless_their_boxes_are_large_too():
    assert fitting_scale([large([(0, 0, 300, 40)])], 224) == Scale(224, 1024)
    assert fitting_scale([large([(0, 0, 1300, 40)])], 224) == Scale(224, 2048)
    assert fitting_scale([large([(0, 0, 4000, 40)])], 224) == Scale(224)
    assert fitting_scale([large([(0, 0, 30, 40)], (1024, 768))], 64) == Scale(64)
    assert fitting_scale([large([(0, 0, 4000, 40)]), *[photo("small", [(0, 0, 9, 9)])] * 9], 224) == Scale(
        224
    )


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("tight", [True, False])
def test_the_parts_of_a_crack_are_stitched_into_its_box(seed, tight):
    """Each tile sees the box cut off, or the tight box of its own part of the crack."""
    rng, windows = np.random.default_rng(seed), Scale(224, 1024).windows(large())
    ends = [rng.uniform((x, 0), (x + 2600, 3648), (2, 2)) for x in (0, 2800)]
    cracks = [np.tile(np.linspace(*each, 4000), 2) + np.array([0, 0, 8, 8]) for each in ends]
    tiles = []
    for window in windows:
        parts = [within(each if tight else hull(each)[None], window) for each in cracks]
        seen = [hull(each[areas(each) > 0]) for each in parts if areas(each).any()]
        tiles.append(detections(*[(*box, rng.uniform(0.5, 0.9)) for box in seen]))
    found = stitched(windows, tiles)
    assert np.allclose(sorted(found.boxes.tolist()), [hull(each) for each in cracks], atol=8)


def test_neighbours_and_faint_guesses_are_not_stitched():
    windows = [(0, 0, 1000, 1000), (800, 0, 1800, 1000)]
    left = detections((700, 100, 1000, 140, 0.9), (820, 500, 900, 600, 0.8))
    right = detections((800, 90, 1700, 900, 0.01), (880, 580, 990, 700, 0.7))
    assert stitched(windows, [left, right]).scores.tolist() == [0.9, 0.8, 0.7, 0.01]
