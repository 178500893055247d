"""The controller and the control, over every pattern of kept and dropped challengers."""

from itertools import product
from types import SimpleNamespace

import pytest

from evaluator.mining.comparison import Difference
from loop.config import RenderConfig
from loop.config_layers import build_config
from loop.control import train_control
from loop.controller import iterate
from loop.rendering import Stock
from loop.run_folder import RunFolder
from loop.workshop import Workshop

STOCK = Stock.of(RenderConfig(scenes=["arch-bridge:0"]))


def scripted_run(root, kept, *settings, slices=()):
    """Scores are scripted, and trainings noted: (model, start, batches, steps, seed)."""
    trainings, scores = [], [0.1, *(0.1 * (index + 2) * keep for index, keep in enumerate(kept))]

    class Scripted(Workshop):
        real = (None,) * 16

        def gain(self, model, baseline, role):
            return SimpleNamespace(slices=slices)

        def render(self, index, distributions):
            pass

        def score(self, model, role):
            return SimpleNamespace(ap50=scores[int(model.root.name)])

        def train(self, model, start, training, title):
            names = (self.folder.relative(each.root) for each in (model, start))
            trainings.append((*names, training.batches, training.steps, training.seed))

    options = {"data": "x", "tuner": "none", "iterations": len(kept)}
    config = build_config(preset="smoke", options=options, settings=settings)
    shop = Scripted(config, RunFolder(root), None, None, STOCK, None)
    history = [iteration for iteration, _ in iterate(shop)]
    return train_control(shop, history), {name: rest for name, *rest in trainings}


@pytest.mark.parametrize("kept", list(product([True, False], repeat=3)))
def test_the_control_repeats_just_the_champions_trainings_on_real_photos(tmp_path, kept):
    arms, trainings = scripted_run(tmp_path, kept)
    winners = [index for index, keep in enumerate(kept, start=1) if keep]
    champion, control = "iterations/00", "iterations/00"
    for index in winners:
        start, batches, *schedule = trainings[f"iterations/0{index}"]
        assert (start, batches) == (champion, tuple(each for each in winners if each <= index))
        assert trainings[f"control/0{index}"] == [control, (), *schedule]
        champion, control = f"iterations/0{index}", f"control/0{index}"
    assert (arms.champion.root, arms.control.root) == (tmp_path / champion, tmp_path / control)
    assert arms.steps == 20 + 10 * len(winners)
    assert len(trainings) == 4 + len(winners)


def test_the_papers_schedule_starts_afresh_and_counts_epochs(tmp_path):
    arms, trainings = scripted_run(tmp_path, (True, True), "train.warm_start=false", "train.epochs=50")
    assert trainings["iterations/00"][:3] == ["start", (), 50 * 16 // 8]
    assert trainings["control/02"][:3] == ["start", (), 50 * (48 + 48) // 8]
    assert "control/01" not in trainings
    assert arms.steps == trainings["iterations/02"][2]


@pytest.mark.parametrize(("interval", "champion"), [((-0.9, -0.1), "00"), ((-0.9, 0.1), "01"), (None, "01")])
def test_only_a_slice_that_is_clearly_worse_vetoes_a_challenger(tmp_path, interval, champion):
    worse = Difference(surface="masonry", ap50=-0.5, interval=interval, gained=0, lost=9)
    assert scripted_run(tmp_path, (True,), slices=[worse])[0].champion.root.name == champion
