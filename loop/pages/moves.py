"""How each iteration moved the distributions, and why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

from evaluator.mining.scores import Evaluation
from loop.differences import Setting, changes
from loop.lineage import latest_kept
from loop.records import Decision, Iteration, Trial
from loop.run_folder import RunFolder
from loop.stages import load
from loop.tables import worst_in_words


@dataclass(frozen=True)
class Move:
    decision: Decision
    changes: list[Setting]  # from the mix that it started with
    reasons: list[str]

    @property
    def decider(self) -> str:
        tuner, by = self.decision.tuner, self.decision.by
        return f"optuna, for {by}" if tuner == "optuna" and by else by or {"none": "nobody"}.get(tuner, tuner)


def move(folder: RunFolder, history: Sequence[Iteration], index: int) -> Move:
    decision = load(folder.iteration(index).decision, Decision)
    if not index:
        return Move(decision, [], [])
    base = folder.iteration(latest_kept(history[:index]).index)
    reasons = worst_in_words(load(base.evaluation("tuning"), Evaluation)) if decision.tuner != "none" else []
    trials = (
        [load(path, Trial) for path in folder.iteration(index).trials()] if decision.tuner == "optuna" else []
    )
    return Move(decision, changes(load(base.decision, Decision), decision), [*reasons, *_duels(trials)])


def _duels(trials: Sequence[Trial]) -> Iterator[str]:
    pairs = list(batched((each for each in trials if each.duel), 2, strict=True))
    for surface, each in pairs[0][1].mix.distributions.items() if pairs else ():
        if each.weight:
            fate = "taken" if all(new.beats(old, surface) for old, new in pairs) else "not taken"
            listed = ", ".join(f"{new.ap50[surface]:.2f} to {old.ap50[surface]:.2f}" for old, new in pairs)
            yield f"{surface}: against the present ranges, new ones scored {listed}, and were {fate}."
