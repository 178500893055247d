"""The control, the verdict on the champion against it, and the model that is handed over."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from loop.detector.jobs import Train
from loop.lineage import champion_of, lineage
from loop.records import Arm, Handover, Iteration, Rival, Summary, Training, Verdict
from loop.run_folder import ModelFolder, Role
from loop.stages import load
from loop.workshop import Workshop


@dataclass(frozen=True)
class Arms:
    champion: ModelFolder
    control: ModelFolder
    steps: int


def control_job(shop: Workshop, history: Sequence[Iteration], index: int, training: Training) -> Train:
    """Repeats a challenger's training, with the same steps and seed, on real photos alone."""
    start = shop.folder.start if training.parent is None else shop.folder.control(training.parent)
    _take_from_twin(shop, history, index, training)
    return shop.job(shop.folder.control(index), start, training.model_copy(update={"batches": ()}))


def _take_from_twin(shop: Workshop, history: Sequence[Iteration], index: int, training: Training) -> None:
    if not shop.twin:
        return
    theirs = lineage(load(shop.twin.summary, Summary).iterations, index)
    ours = [*(each.training for each in lineage(history, training.parent)), training]
    same = [(each.training.steps, each.training.seed) for each in theirs] == [
        (each.steps, each.seed) for each in ours
    ]
    if same:
        shop.folder.take(shop.twin, shop.twin.control(index).root)


def train_control(shop: Workshop, history: Sequence[Iteration]) -> Arms:
    champion = champion_of(history)
    if index := champion.index:
        job = control_job(shop, history, index, champion.training)
        with shop.clock.doing("training"):
            shop.detector.train([job], f"Control for iteration {index}: training")
    steps = sum(each.training.steps for each in lineage(history, index))
    return Arms(shop.folder.iteration(index), shop.folder.control(index), steps)


def best_real_only(shop: Workshop, history: Sequence[Iteration]) -> int:
    """The iteration with the best control, so that real photos alone get as many tries as the loop."""
    trained = [
        each.index
        for each in history
        if not each.failure and shop.folder.control(each.index).weights.exists()
    ]
    return max(trained, key=lambda index: shop.assessor.ap50(shop.folder.control(index), "mined"))


def _strongest_real_only(shop: Workshop, history: Sequence[Iteration]) -> ModelFolder:
    """Of this night and the one before."""
    folder = shop.folder
    earlier = [folder.earlier_real_only] if folder.earlier_real_only.weights.exists() else []
    models = [folder.control(best_real_only(shop, history)), *earlier]
    return max(models, key=partial(shop.assessor.ap50, part="mined"))


def handover(shop: Workshop, history: Sequence[Iteration], sealed: bool = False) -> Handover:
    """The champion must beat every real-only model, since on a tie the rendered images did nothing."""
    folder, ap50 = shop.folder, partial(shop.assessor.ap50, part="mined")
    real_only = _strongest_real_only(shop, history)
    model = max(real_only, folder.iteration(champion_of(history).index), key=ap50)
    return Handover(
        weights=folder.relative(model.weights),
        real_only=model == real_only,
        mined_ap50=ap50(model),
        confidence=shop.assessor.tally(model, "mined").confidence,
        sealed_ap50=shop.assessor.tally(model, "sealed").ap50 if sealed else None,
        best_real_only=folder.relative(real_only.weights),
    )


def verdict(shop: Workshop, history: Sequence[Iteration], arms: Arms, role: Role) -> Verdict:
    assessor, relative = shop.assessor, shop.folder.relative

    def arm(model: ModelFolder) -> Arm:
        score = assessor.score(model, role)
        return Arm(
            ap50=score.ap50,
            ap50_95=score.ap50_95,
            m2m_ap=score.m2m_ap,
            steps=arms.steps,
            weights=relative(model.weights),
            predictions=relative(model.predictions(role)),
            evaluation=relative(model.evaluation(role)),
        )

    def rival(model: ModelFolder) -> Rival:
        gain = assessor.gain(arms.champion, model, role)
        return Rival(weights=relative(model.weights), ap50=assessor.tally(model, role).ap50, gain=gain)

    best = max(arms.control, _strongest_real_only(shop, history), key=partial(assessor.ap50, part="mined"))
    return Verdict(
        champion=arm(arms.champion),
        control=arm(arms.control),
        gain=assessor.gain(arms.champion, arms.control, role),
        best_real_only=None if best == arms.control else rival(best),
    )
