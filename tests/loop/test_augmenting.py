import numpy as np
import pytest
from PIL import Image

from loop.detector.augmenting import BARE, CRACK, UNKNOWN, Picture, augmented, read_picture
from loop.detector.jobs import Sample


def picture(rng):
    """Its one box is filled with crack, which is dark."""
    width, height = rng.permutation([96, rng.integers(48, 97)])
    left, top = rng.integers(0, [width - 30, height - 30])
    right, bottom = rng.integers([left + 12, top + 12], [width, height])
    pixels = np.full((height, width, 4), (220, 220, 220, BARE), np.uint8)
    pixels[top:bottom, left:right] = 0, 0, 0, CRACK
    return Picture(pixels, np.array([[left, top, right, bottom]], float))


@pytest.mark.parametrize("seed", range(60))
def test_boxes_masks_and_pixels_move_together(seed):
    rng = np.random.default_rng(seed)
    result = augmented([picture(rng) for _ in range(1 + 3 * (seed % 2))], 96, rng)
    cracked, boxed = result.pixels[..., 3] > 127, np.zeros((96, 96), bool)
    for left, top, right, bottom in result.boxes.round().astype(int):
        boxed[top:bottom, left:right] = True
    assert ((result.boxes >= 0) & (result.boxes <= 96)).all()
    assert (boxed & ~cracked).sum() <= 0.03 * boxed.sum()
    assert result.pixels[result.pixels[..., 3] == CRACK][:, :3].max(initial=0) < 60
    if seed % 2 == 0:
        assert (cracked & ~boxed).sum() <= 0.03 * cracked.sum() or not boxed.any()


def test_all_eight_turns_occur():
    pixels = np.full((64, 64, 4), BARE, np.uint8)
    marked, seen = Picture(pixels, np.array([[14.0, 12, 26, 16]])), set()
    for seed in range(100):
        for left, top, right, bottom in augmented([marked], 64, np.random.default_rng(seed)).boxes:
            seen.add((left + right < 64, top + bottom < 64, right - left < bottom - top))
    assert len(seen) == 8


def test_only_a_mask_says_where_there_is_no_crack(tmp_path):
    Image.new("RGB", (4, 2), (1, 2, 3)).save(path := tmp_path / "picture.png")
    Image.fromarray(np.array([[0, 1, 7, 0]] * 2, np.uint8)).save(mask := tmp_path / "mask.png")
    plain, masked = (
        read_picture(Sample(path=path, mask=each, boxes=[[0.5, 0.5, 0.5, 1]])) for each in (None, mask)
    )
    assert plain.pixels.tolist() == [[[1, 2, 3, UNKNOWN]] * 4] * 2
    assert masked.pixels[0, :, 3].tolist() == [BARE, CRACK, CRACK, BARE]
    assert masked.boxes.tolist() == [[1, 0, 3, 2]]
