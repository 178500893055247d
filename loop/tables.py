"""Iterations, failures and verdicts as sentences for people."""

from evaluator.mining.comparison import Gain
from evaluator.mining.faults import Fault
from evaluator.mining.scores import Evaluation
from evaluator.mining.wording import figure
from loop.records import Iteration, Verdict

_MOST_SLICES = 5


def with_caveat(text: str, caveat: str) -> str:
    return f"{text} [{caveat}]" if caveat else text


def iteration_text(iteration: Iteration) -> str:
    if iteration.failure:
        return f"Iteration {iteration.index}: its challenger was lost: {iteration.failure}"
    control = "" if iteration.control_ap50 is None else f" (its control {iteration.control_ap50:.3f})"
    worse = f", and is clearly worse on {'; '.join(iteration.vetoed_by)}" if iteration.vetoed_by else ""
    if iteration.accepted:
        fate = "the new champion"
    elif iteration.kept:
        fate = f"not shown to beat the champion's {iteration.champion_ap50:.3f}{worse}; its batch stays"
    else:
        fate = f"harmful{worse}; its batch is dropped"
    return f"Iteration {iteration.index}: mined AP50 {iteration.mined_ap50:.3f}{control}, {fate}"


def verdict_text(role: str, verdict: Verdict) -> str:
    champion, control, gain = verdict.champion, verdict.control, verdict.gain
    text = f"{role.capitalize()} AP50: champion {figure(champion.ap50)}, control {figure(control.ap50)}"
    text += f", {champion.steps} steps each"
    if champion.weights == control.weights:
        return f"{text}; no challenger won, so both are the real-only model"
    if not gain or not gain.interval:
        return f"{text}; too few groups with cracks for an interval"
    text += _difference(gain)
    if rival := verdict.best_real_only:
        text += f"; best real-only model {figure(rival.ap50)}{_difference(rival.gain)}"
    if role == "mined":
        return f"{text}; these photos chose the champion, so they flatter it"
    return text if verdict.shows_gain else f"{text}: no gain shown"


def _difference(gain: Gain | None) -> str:
    if not gain or not gain.interval:
        return ""
    low, high = gain.interval
    return f", difference {gain.ap50:+.3f} (95% interval {low:+.3f} to {high:+.3f})"


def worst_in_words(evaluation: Evaluation) -> list[str]:
    """The slices with most to recover."""
    findings = {each.surface: each.finding for each in evaluation.by("surface")}
    lines = []
    for each in [each for each in evaluation.by("structure and surface") if each.boxes][:_MOST_SLICES]:
        found, alarms = round((each.recall or 0) * each.boxes), each.errors[Fault.FALSE_ALARM.key]
        text = f"{each.name}: finds {found} of {each.boxes} cracks; false alarms: {alarms}."
        if finding := each.finding or findings.get(each.surface):
            text += f" Of {finding.words} it finds {finding.recall:.0%},"
            text += f" of the others {finding.other_recall:.0%}."
        lines.append(text if each.can_steer else f"{text} These are too few sites to be sure.")
    return lines
