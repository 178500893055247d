"""Runs a comparison's experiments, the weightiest first, and writes each result as it comes."""

from collections.abc import Iterable

from loop import running
from loop.comparing.arms import Arm, Results, scored
from loop.comparing.loops import Outcome, loop_arms, outcome
from loop.comparing.plan import EXPERIMENTS, ComparisonFolder, Plan
from loop.comparing.report import write_report
from loop.comparing.trainings import Trainings
from loop.config import Config
from loop.destinations import require_outside
from loop.errors import UsageError
from loop.run_folder import BUDGETS, Role
from loop.stages import load, save
from loop.workshop import Workshop


def compare(plan: Plan, folder: ComparisonFolder) -> None:
    first, role = plan.config.seed, _role(plan)
    _refuse_changes(plan, folder)
    tuned: dict[int, Outcome] = {}
    untuned: dict[int, Outcome] = {}
    # The other experiments need the first seed's batches.
    for seed in range(first, first + (plan.seeds if {"loop", "untuned"} & set(plan.experiments) else 1)):
        for runs in (tuned, untuned) if "untuned" in plan.experiments else (tuned,):
            twin = None if runs is tuned else folder.run(seed, tuned=True)
            with running.opened(_config(plan, seed, not twin), folder.run(seed, not twin), twin=twin) as shop:
                save(folder.plan, plan)  # only now that the photos and the config have been taken
                runs[seed] = outcome(shop, running.run(shop))
                _record(loop_arms(tuned, untuned), shop, plan, folder)
    if singles := [each for each in EXPERIMENTS[2:] if each in plan.experiments]:
        with running.opened(_config(plan, first, True), folder.run(first, True)) as shop:
            trainings = Trainings(plan, folder, shop, tuned[first], role)
            for experiment in singles:
                _record(getattr(trainings, experiment)(), shop, plan, folder)


def _refuse_changes(plan: Plan, folder: ComparisonFolder) -> None:
    """The runs refuse the rest."""
    require_outside(folder.root, plan.config)
    if budgets := [name for name in BUDGETS if getattr(plan.config, name)]:
        raise UsageError(f"{budgets[0]} would make the arms unequal; a comparison takes `iterations` alone")
    if plan.config.from_run:
        raise UsageError("a comparison starts afresh, and takes no from_run")
    if (stored := folder.stored()) and stored.config.seed != plan.config.seed:
        raise UsageError(f"{folder.root}: its first seed is {stored.config.seed}; use a new --out")


def _role(plan: Plan) -> Role:
    return "sealed" if plan.config.score_sealed else "mined"


def _config(plan: Plan, seed: int, tuned: bool) -> Config:
    tuner = "none" if not tuned else "optuna" if plan.config.tuner == "none" else plan.config.tuner
    return plan.config.model_copy(update={"seed": seed, "tuner": tuner})


def _record(arms: Iterable[Arm], shop: Workshop, plan: Plan, folder: ComparisonFolder) -> None:
    """Rows of earlier calls stay, unless they were scored on other photos or rest on fewer seeds."""
    for arm in arms:
        stored = load(folder.results, Results) if folder.results.exists() else None
        same = stored and (stored.scored_on, stored.iterations) == (_role(plan), plan.config.iterations)
        rows = {(row.experiment, row.name): row for row in stored.rows} if stored and same else {}
        row = scored(arm, shop.assessor, _role(plan), folder.root)
        if (old := rows.get((row.experiment, row.name))) and (old == row or len(old.seeds) > len(row.seeds)):
            continue
        rows[row.experiment, row.name] = row
        results = Results(
            scored_on=_role(plan),
            iterations=plan.config.iterations,
            caveat=plan.config.caveat,
            rows=sorted(rows.values(), key=lambda each: EXPERIMENTS.index(each.experiment)),
        )
        write_report(results, folder)
        save(folder.results, results)
