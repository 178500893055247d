"""The first distributions and textures, from training photos."""

import numpy as np
import pytest
from PIL import Image

from evaluator.boxes import areas, within
from evaluator.datasets.reading import read_photos
from generator.batch import render_batch
from generator.parameters import built_in_distributions
from loop.config import RenderConfig
from loop.detector.jobs import Sample
from loop.detector.staging import sample
from loop.fitting import fit, look_of
from loop.own_textures import bare_window, cut_textures, for_frame
from loop.records import Mix
from loop.rendering import Stock, seen_from
from loop.translation import photos_by_surface
from tests.support import photo

START = {"concrete": built_in_distributions()["concrete"]}


def test_fitted_renders_look_like_the_photos_and_set_values_stay(tmp_path):
    stock = Stock.of(RenderConfig(scenes=["frame-building:0"], undamaged_share=0))

    def pilot(number, distributions):
        render_batch(stock.request(distributions, 40, 96, number), tmp_path / str(number), 2)
        return {"concrete": [sample(each, each.path) for each in read_photos(tmp_path / str(number))]}

    hidden = START["concrete"].changed({"thickness_mm": (15, 30), "padding_pct": 10})
    result = fit(START, pilot(9, {"concrete": hidden}), {"concrete": ["depth_mm"]}, pilot, 3)
    wanted, before = result.photos["concrete"], result.rendered[0]["concrete"]
    after = look_of(pilot(8, result.distributions)["concrete"])
    for name in ("length_pct", "margin_pct", "contrast"):
        assert (
            abs(getattr(after, name) - getattr(wanted, name))
            < abs(getattr(before, name) - getattr(wanted, name)) / 2
        )
    assert result.distributions["concrete"].depth_mm == START["concrete"].depth_mm


def red_cracks(folder, count):
    folder.mkdir()
    for index in range(count):
        pixels = np.full((60, 100, 3), 128, np.uint8)
        pixels[:, 10:30] = 255, 0, 0
        Image.fromarray(pixels).save(path := folder / f"{index}.png")
        yield Sample(path=path, boxes=[[0.2, 0.5, 0.2, 1]])


def test_a_few_cracks_are_no_evidence(tmp_path):
    few = list(red_cracks(tmp_path / "photos", 4))
    assert fit(START, {"concrete": few}, {}, None, 3).distributions == START
    assert cut_textures(few, "concrete", tmp_path) == []


def test_textures_hold_no_crack_and_move_with_their_batch(tmp_path):
    run = tmp_path / "run"
    textures = for_frame(
        cut_textures(list(red_cracks(tmp_path / "photos", 6)), "concrete", run / "textures"), 0.5
    )
    assert len(textures) == 6
    for each in textures:
        pixels = np.asarray(Image.open(run / "textures" / each.colour), int)
        assert np.abs(pixels - 128).max() < 4
        assert each.width_m == pytest.approx(0.5 * pixels.shape[1] / 100)
    stock = Stock.of(RenderConfig())
    mix = Mix(
        distributions=START,
        scene_weights={"concrete": {"building": 1e-6, "bridge": 1}},
        undamaged_share=0,
        real_share=0,
    )
    request = stock.request_for(mix, 32, 32, 0, seen_from(run / "batch", textures, run / "textures"))
    render_batch(request, run.rename(tmp_path / "moved") / "batch", 2)
    frames = "".join(path.read_text() for path in tmp_path.glob("moved/batch/frames/*"))
    assert '"concrete_00' in frames
    assert '"procedural"' in frames
    assert frames.count('"structure": "bridge"') == 32


@pytest.mark.parametrize("seed", range(30))
def test_the_bare_window_touches_no_box(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(20, 300, 2)
    boxes = (np.sort(rng.random((seed % 4, 2, 2)), axis=1) * size).reshape(-1, 4)
    window = bare_window(boxes, *size)
    assert not areas(within(boxes, window)).any()
    assert len(boxes) or window == (0, 0, *size)
    assert bare_window(np.array([[0, 0, *size]]), *size) == (0, 0, 0, 0)


def test_untagged_photos_stand_for_every_surface_only_if_none_is_tagged():
    plain, brick = photo("a", [], surface="unknown"), photo("b", [], surface="brick")
    assert photos_by_surface([plain])["plaster"] == [plain]
    assert {name: own for name, own in photos_by_surface([plain, brick]).items() if own} == {
        "masonry": [brick]
    }
