"""Verdicts and distributions as text for people."""

from rich.table import Table

from evaluator.mining.wording import figure
from generator.parameters import PARAMETERS, Distributions, Value, shares
from loop.records import Iteration, Verdict


def value_text(value: Value) -> str:
    return " to ".join(map(value_text, value)) if isinstance(value, tuple) else f"{value:.3g}"


def with_caveat(text: str, caveat: str) -> str:
    return f"{text} [{caveat}]" if caveat else text


def distribution_table(distributions: Distributions) -> Table:
    table = Table("next batch", *distributions, box=None)
    table.add_row("share", *(f"{share:.0%}" for share in shares(distributions).values()))
    for name in PARAMETERS:
        table.add_row(name, *(value_text(getattr(each, name)) for each in distributions.values()))
    return table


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
    low, high = gain.interval
    text += f"; difference {gain.ap50:+.3f} (95% interval {low:+.3f} to {high:+.3f})"
    if role == "mined":
        return f"{text}; these photos chose the champion, so they flatter it"
    return text if low > 0 else f"{text}: no gain shown"
