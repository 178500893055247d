"""Scores and distributions as text for people."""

from rich.console import Console
from rich.table import Column, Table

from evaluator.evaluation import Evaluation
from generator.parameters import PARAMETERS, Distributions, Value, shares
from loop.records import Verdict


def figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def value_text(value: Value) -> str:
    return " to ".join(map(value_text, value)) if isinstance(value, tuple) else f"{value:.3g}"


def with_caveat(text: str, caveat: str) -> str:
    return f"{text} [{caveat}]" if caveat else text


def failure_table(evaluation: Evaluation) -> Table:
    table = Table(
        Column("slice", overflow="fold"),
        box=None,
        pad_edge=False,
        caption_justify="left",
    )
    table.caption = f"Most failures first, counted at confidence {evaluation.confidence:.2f}."
    for heading in ("photos", "cracks", "missed", "false\nalarms", "AP50", "AP50-95", "M2M"):
        table.add_column(heading, justify="right")
    for each in (evaluation, *evaluation.by("structure and surface")):
        counts = each.images, each.boxes, each.missed, each.false_alarms
        table.add_row(each.name, *map(str, counts), *map(figure, (each.ap50, each.ap50_95, each.m2m_ap)))
    return table


def print_evaluation(evaluation: Evaluation, as_json: bool) -> None:
    if as_json:
        print(evaluation.model_dump_json())
    else:
        Console(markup=False, emoji=False).print(failure_table(evaluation))


def distribution_table(distributions: Distributions) -> Table:
    table = Table("next batch", *distributions, box=None)
    table.add_row("share", *(f"{share:.0%}" for share in shares(distributions).values()))
    for name in PARAMETERS:
        table.add_row(name, *(value_text(getattr(each, name)) for each in distributions.values()))
    return table


def verdict_text(role: str, verdict: Verdict) -> str:
    champion, control, gain = verdict.champion, verdict.control, verdict.gain
    text = f"{role.capitalize()} AP50: champion {figure(champion.ap50)}, control {figure(control.ap50)}"
    text += f", {champion.steps} steps each"
    if champion.weights == control.weights:
        return f"{text}; no challenger was kept, so both are the real-only model"
    if not gain or not gain.interval:
        return f"{text}; too few groups with cracks for an interval"
    low, high = gain.interval
    text += f"; difference {gain.ap50:+.3f} (95% interval {low:+.3f} to {high:+.3f})"
    if role == "mined":
        return f"{text}; these photos chose the champion, so they flatter it"
    return text if low > 0 else f"{text}: no gain shown"
