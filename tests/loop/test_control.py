"""The controller and the control, over every pattern of better, inconclusive and harmful challengers."""

from itertools import product
from types import SimpleNamespace

import pytest

from evaluator.mining.comparison import Difference, Gain
from loop import controller
from loop.clock import Clock
from loop.config_layers import build_config
from loop.control import handover, train_control, verdict
from loop.judging import judge
from loop.pages.report import headline
from loop.records import Decision, Summary
from loop.run_folder import RunFolder
from loop.tables import verdict_text
from loop.tracking.figures import verdict_metrics
from loop.workshop import Workshop

DECISION = Decision(tuner="none", distributions={}, scene_weights={}, undamaged_share=0, real_share=0.5)


def gain(ap50, margin=0.05, slices=()):
    interval = margin and (ap50 - margin, ap50 + margin)
    return Gain(ap50=ap50, interval=interval, gained=0, lost=0, wrong_boxes=(0, 0), slices=slices)


@pytest.fixture
def scripted_run(tmp_path, monkeypatch):
    """Scores are scripted, and trainings noted: model -> [start, batches, steps, seed]."""
    monkeypatch.setattr(controller, "tune", lambda *_: DECISION)

    def run(fates, *settings, control_ap50=0.3, others=()):
        """`others` overrides scores: (model, part) -> AP50."""
        folder, trainings, scores, best = RunFolder(tmp_path), {}, [0.3], 0.3
        for fate in fates:
            scores.append(best + {"better": 0.1, "unclear": -0.01, "harmful": -0.2}[fate])
            best = max(scores)

        def ap50(model, part="mined"):
            if (key := (folder.relative(model.root), part)) in others:
                return others[key]
            return control_ap50 if model.root.parent.name == "control" else scores[int(model.root.name)]

        def tally(model, part):
            return SimpleNamespace(confidence=0.5, ap50=ap50(model, part), ap50_95=0, m2m_ap=0)

        def train(jobs, title):
            for model, start, training in (each for each in jobs if not each[0].weights.exists()):
                assert start == folder.start or start.weights.exists()
                model.root.mkdir(parents=True, exist_ok=True)
                model.weights.touch()
                trainings[folder.relative(model.root)] = [
                    folder.relative(start.root),
                    training.batches,
                    training.steps,
                    training.seed,
                ]

        class Scripted(Workshop):
            real, inspect = (None,) * 16, staticmethod(ap50)
            assessor = SimpleNamespace(
                ap50=ap50,
                tally=tally,
                score=tally,
                gain=lambda one, other, part: gain(ap50(one, part) - ap50(other, part)),
            )

            def render(self, index, mix, effort):
                return 0, 0

            def job(self, *parts):
                return parts

        options = {"data": "x", "iterations": len(fates), "score_sealed": False}
        config = build_config(preset="smoke", options=options, settings=settings)
        shop = Scripted(
            config, folder, None, None, None, SimpleNamespace(train=train), Clock(folder.clock, 0)
        )
        unlimited = SimpleNamespace(effort=lambda history: 1, seconds_for=lambda *_: None)
        history = list(controller.iterate(shop, unlimited, None))
        arms = train_control(shop, history)
        return arms, trainings, handover(shop, history), verdict(shop, history, arms, "sealed")

    return run


@pytest.mark.parametrize("fates", list(product(["better", "unclear", "harmful"], repeat=3)))
def test_only_harmful_batches_go_and_the_control_repeats_the_champions_trainings(
    tmp_path, scripted_run, fates
):
    arms, trainings, *_ = scripted_run(fates)
    base, control, kept, champion = (
        "iterations/00",
        "iterations/00",
        (),
        ("iterations/00", "iterations/00", 20),
    )
    for index, fate in enumerate(fates, start=1):
        start, batches, *schedule = trainings[f"iterations/0{index}"]
        assert (start, batches) == (base, (*kept, index))
        assert trainings[f"control/0{index}"] == [control, (), *schedule]
        if fate != "harmful":
            base, control, kept = f"iterations/0{index}", f"control/0{index}", batches
        if fate == "better":
            champion = base, control, 20 + 10 * len(kept)
    assert (arms.champion.root, arms.control.root, arms.steps) == (
        tmp_path / champion[0],
        tmp_path / champion[1],
        champion[2],
    )


def test_the_papers_schedule_starts_afresh_and_counts_epochs(scripted_run):
    arms, trainings, *_ = scripted_run(["better"] * 2, "train.warm_start=false", "train.epochs=50")
    assert trainings["iterations/00"][:3] == ["start", (), 50 * 16 // 8]
    assert trainings["control/02"][:3] == ["start", (), 50 * (48 + 48) // 8]
    assert "control/01" not in trainings
    assert arms.steps == trainings["iterations/02"][2]


@pytest.mark.parametrize(
    ("fate", "control_ap50", "chosen"),
    [
        ("better", 0.35, "iterations/01"),
        ("better", 0.42, "control/01"),
        ("better", 0.9, "control/01"),
        ("unclear", 0.31, "control/01"),
        ("harmful", 0.2, "iterations/00"),
    ],
)
def test_the_real_only_model_is_handed_over_unless_the_champion_beats_it(
    scripted_run, fate, control_ap50, chosen
):
    handed = scripted_run([fate], control_ap50=control_ap50)[2]
    assert (handed.weights, handed.real_only) == (f"{chosen}/weights.pt", chosen != "iterations/01")
    assert handed.best_real_only == (handed.weights if handed.real_only else "control/01/weights.pt")


@pytest.mark.parametrize(
    ("mined", "sealed", "rival", "shown"),
    [
        (0.35, 0.38, 0.38, False),
        (0.35, 0.32, 0.32, True),
        (0.3, 0.38, None, True),  # the sealed photos do not choose it
    ],
)
def test_an_early_champion_must_also_beat_the_control_that_trained_on(
    scripted_run, mined, sealed, rival, shown
):
    later = {("control/02", "mined"): mined, ("control/02", "sealed"): sealed}
    result = scripted_run(["better", "unclear"], others=later)[3]
    assert (result.control.weights, result.gain.ap50) == ("control/01/weights.pt", pytest.approx(0.1))
    best, text = result.best_real_only, verdict_text("sealed", result)
    assert (best and (best.weights, best.ap50)) == (rival and ("control/02/weights.pt", rival))
    assert headline(Summary(sealed=result))[0] == shown == (not text.endswith("no gain shown"))
    assert verdict_metrics("sealed", result)["sealed/best_real_only_ap50"] == (rival or 0.3)
    if rival:
        assert f"best real-only model {rival:.3f}, difference {0.4 - rival:+.3f}" in text


def masonry(interval, *others):
    """Each of the others is a slice's difference, give or take 0.4."""
    figures = [(-0.5, interval), *((ap50, (ap50 - 0.4, ap50 + 0.4)) for ap50 in others)]
    return tuple(
        Difference(surface="masonry", ap50=ap50, interval=ends, gained=0, lost=9, wrong_boxes=(0, 0))
        for ap50, ends in figures
    )


@pytest.mark.parametrize(
    ("on_mined", "on_judging", "over_control", "fate"),
    [
        (gain(0.01), gain(0.01), gain(-0.01), (True, True)),
        (gain(0.1), gain(-0.01), gain(0.1), (False, True)),  # better only where it was tuned
        (gain(-0.01), gain(0.01), None, (False, True)),
        (gain(-0.06), gain(0.01), None, (False, False)),
        (gain(0.1), gain(0.1), gain(-0.06), (False, False)),  # longer training hid the harm
        (gain(0.1, slices=masonry((-0.9, -0.1))), gain(0.1), None, (False, True)),
        (gain(-0.01, slices=masonry((-0.9, -0.1))), gain(0.1), None, (False, False)),
        (gain(0.1, slices=masonry((-0.9, 0.1))), gain(0.1), None, (True, True)),
        # The margin of 0.4 becomes 0.489 among three slices, and 0.510 among four. Repeats count once.
        (gain(0.1, slices=masonry((-0.9, -0.1), 0.1, 0.2)), gain(0.1), None, (False, True)),
        (gain(0.1, slices=masonry((-0.9, -0.1), 0.1, 0.2, 0.3)), gain(0.1), None, (True, True)),
        (gain(0.1, slices=masonry((-0.9, -0.1), 0.1, 0.2, 0.2)), gain(0.1), None, (False, True)),
        (gain(0.1, slices=masonry(None)), gain(0.1), None, (True, True)),
        (gain(-0.1, None), gain(-0.1, None), None, (False, True)),
        (gain(-0.3, None), gain(-0.3, None), None, (False, False)),
    ],
)
def test_a_challengers_fate(on_mined, on_judging, over_control, fate):
    judgement = judge(0.5, on_mined, on_judging, over_control)
    assert (judgement.accepted, judgement.kept) == fate
