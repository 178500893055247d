"""The control, and the verdict on the champion against it."""

from collections.abc import Sequence
from dataclasses import dataclass

from loop.records import Arm, Iteration, Verdict
from loop.run_folder import ModelFolder, Role
from loop.workshop import Workshop


@dataclass(frozen=True)
class Arms:
    champion: ModelFolder
    control: ModelFolder
    steps: int


def lineage(history: Sequence[Iteration]) -> list[Iteration]:
    """The trainings that made the champion, first to last."""
    line = [next(each for each in reversed(history) if each.accepted)]
    while (parent := line[0].training.parent) is not None:
        line.insert(0, history[parent])
    return line


def train_control(shop: Workshop, history: Sequence[Iteration]) -> Arms:
    """Repeats the champion's trainings, with the same steps and seeds, on real photos alone."""
    line, control = lineage(history), shop.folder.start
    for each in line:
        start = control
        control = (
            shop.folder.control(each.index) if each.training.batches else shop.folder.iteration(each.index)
        )
        real_only = each.training.model_copy(update={"batches": ()})
        shop.train(control, start, real_only, f"Control for iteration {each.index}: training")
    return Arms(shop.folder.iteration(line[-1].index), control, sum(each.training.steps for each in line))


def verdict(shop: Workshop, arms: Arms, role: Role) -> Verdict:
    def arm(model: ModelFolder) -> Arm:
        score, relative = shop.score(model, role), shop.folder.relative
        return Arm(
            ap50=score.ap50,
            ap50_95=score.ap50_95,
            m2m_ap=score.m2m_ap,
            steps=arms.steps,
            weights=relative(model.weights),
            predictions=relative(model.predictions(role)),
            evaluation=relative(model.evaluation(role)),
        )

    gain = shop.gain(arms.champion, arms.control, role)
    return Verdict(champion=arm(arms.champion), control=arm(arms.control), gain=gain)
