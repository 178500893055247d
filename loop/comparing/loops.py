"""The experiments that are whole runs: the tuned loop, its control, and the untuned loop."""

from collections.abc import Iterator, Mapping

from loop.comparing.arms import Arm, Trained
from loop.control import best_real_only, train_control
from loop.lineage import champion_of, lineage
from loop.records import Summary
from loop.workshop import Workshop

Outcome = Mapping[str, Trained]


def outcome(shop: Workshop, summary: Summary) -> Outcome:
    history = summary.iterations
    arms, best = train_control(shop, history), best_real_only(shop, history)
    frames = sum(history[index].frames for index in champion_of(history).training.batches)
    return {
        "champion": Trained(arms.champion, arms.steps, frames),
        "control": Trained(arms.control, arms.steps),
        "best": Trained(
            shop.folder.control(best), sum(each.training.steps for each in lineage(history, best))
        ),
    }


def loop_arms(tuned: Mapping[int, Outcome], untuned: Mapping[int, Outcome]) -> Iterator[Arm]:
    def of(runs: Mapping[int, Outcome], model: str) -> dict[int, Trained]:
        return {seed: each[model] for seed, each in runs.items()}

    yield (control := Arm("loop", "real only: the control", of(tuned, "control")))
    yield Arm("loop", "real only: best of as many tries", of(tuned, "best"), control)
    yield Arm("loop", "mixed, tuned", of(tuned, "champion"), control)
    if untuned:
        yield (own_control := Arm("untuned", "real only: the untuned run's control", of(untuned, "control")))
        yield Arm("untuned", "real only: best of as many tries", of(untuned, "best"), own_control)
        yield (plain := Arm("untuned", "mixed, untuned", of(untuned, "champion"), own_control))
        yield Arm("untuned", "mixed, tuned", {seed: tuned[seed]["champion"] for seed in untuned}, plain)
