"""An iteration's params and metrics.

Every iteration has the same names, so that MLflow can compare them. It lists them by the alphabet and plots
the first, so they are named for the change and the gain to come first.
"""

import hashlib
import re
from collections.abc import Sequence

from evaluator.mining.scores import Evaluation
from generator.parameters import PARAMETERS, shares
from loop.differences import scene_words
from loop.pages.moves import Move
from loop.records import Iteration, Verdict

Metrics = dict[str, float | None]
_FIGURES = ("ap50", "ap50_95", "m2m_ap", "recall", "recoverable_ap50")
_SCREENING = ("photo_recall", "false_alarms_per_undamaged_photo", "review_share")
_MOST_CHANGES = 8


def metric_word(tag: str) -> str:
    """A user's tag as one level of a metric name. A digest keeps tags apart that lose characters."""
    plain = re.sub(r"[^\w -]", "_", tag)[:60]
    return plain if plain == tag else f"{plain}_{hashlib.sha256(tag.encode()).hexdigest()[:6]}"


def metrics(iteration: Iteration, evaluation: Evaluation) -> Metrics:
    found: Metrics = iteration.model_dump(include={"champion_ap50", "skipped_frames"})
    control = iteration.real_only_ap50
    found |= {
        "against_control/ap50_gain": None if control is None else (iteration.mined_ap50 or 0) - control,
        "against_control/challenger_ap50": iteration.mined_ap50,
        "against_control/control_ap50": control,
        "judged_gain": iteration.judged_gain or 0,
    }
    for score in (evaluation, *evaluation.slices):
        tags = [metric_word(tag) for tag in (score.structure, score.surface) if tag]
        levels = ["slice" if len(tags) == 2 else score.kind, *tags] if tags else []
        figures = {name: getattr(score, name) for name in (_FIGURES if tags else (*_FIGURES, *_SCREENING))}
        figures |= dict(zip(("ap50_low", "ap50_high"), score.intervals.get("ap50", ()), strict=False))
        figures |= {f"errors/{kind}": count for kind, count in score.errors.items() if len(tags) < 2}
        found |= {"/".join([*levels, name]): value for name, value in figures.items()}
    return found


def params(history: Sequence[Iteration], index: int, move: Move) -> dict[str, object]:
    """Mostly plain numbers, which MLflow can sort and plot."""
    decision, training, words = move.decision, history[index].training, scene_words(move.decision)
    told = list(map(str, sorted(move.changes, key=lambda each: each.name != "share")))
    more = [f"and {len(told) - _MOST_CHANGES} more in changes.txt"] if len(told) > _MOST_CHANGES else []
    found: dict[str, object] = decision.model_dump(include={"tuner", "real_share", "undamaged_share"})
    found |= {
        "iteration": index,
        "changed": "; ".join([*told[:_MOST_CHANGES], *more]) or "nothing",
        "decided_by": move.decider[:500],
        "note": (decision.note or "")[:5000],
        "scenes_off": ", ".join(words.get(each, each) for each in decision.scenes_off),
        "groups_off": ", ".join(decision.groups_off),
        "steps": training.steps,
        "rendered_frames": sum(history[each].frames for each in training.batches),
    }
    for surface, share in shares(decision.distributions).items():
        found[f"surface.{surface}.share"] = round(share, 3)
        found |= {
            f"surface.{surface}.scene.{words[name]}": each
            for name, each in decision.scene_weights[surface].items()
        }
        for name in PARAMETERS:
            value = getattr(decision.distributions[surface], name)
            ends = zip((".min", ".max"), value, strict=True) if isinstance(value, tuple) else [("", value)]
            found |= {f"surface.{surface}.{name}{end}": number for end, number in ends}
    return found


def verdict_metrics(role: str, verdict: Verdict) -> Metrics:
    gain = verdict.gain
    low, high = gain.interval if gain and gain.interval else (None, None)
    figures = {"champion_ap50": verdict.champion.ap50, "control_ap50": verdict.control.ap50}
    figures |= {"gain": gain.ap50 if gain else None, "gain_low": low, "gain_high": high}
    # MLflow cannot take a metric back, so a longer run must overwrite this one even if the control is best.
    figures["best_real_only_ap50"] = (verdict.best_real_only or verdict.control).ap50
    return {f"{role}/{name}": value for name, value in figures.items()}
