"""An evaluation as text for people."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Column, Table

from evaluator.mining.bootstrap import FEWEST_GROUPS
from evaluator.mining.comparison import Gain
from evaluator.mining.faults import FAULTS
from evaluator.mining.scores import Evaluation
from evaluator.mining.wording import with_interval

_MOST_ROWS = 20
_MOST_SUSPECTS = 3


def table(first: str, *headings: str) -> Table:
    others = (Column(heading, justify="right") for heading in headings)
    return Table(Column(first, overflow="fold"), *others, box=None, pad_edge=False)


def failure_text(evaluation: Evaluation) -> Group:
    """The slices with most to recover, and what their missed cracks have in common."""
    slices, rows = (
        evaluation.by("structure and surface"),
        table("slice", "photos", "cracks", "AP50", "AP50 to recover"),
    )
    for each in (evaluation, *slices[:_MOST_ROWS]):
        figures = (each.text(name, ".2f") for name in ("ap50", "recoverable_ap50"))
        rows.add_row(each.name, str(each.images), str(each.boxes), *figures)
    legend = (
        f"95% intervals are in brackets; a slice of under {FEWEST_GROUPS} groups has none and steers nothing."
    )
    more = [f"and {len(slices) - _MOST_ROWS} more slices"] if len(slices) > _MOST_ROWS else []
    findings = [
        f"{each.name}: {each.finding.sentence} ({each.finding.limits})"
        for each in (evaluation, *evaluation.by("surface"))
        if each.finding
    ]
    return Group(rows, *more, legend, *findings)


def evaluation_text(evaluation: Evaluation, gain: Gain | None) -> Iterator[RenderableType]:
    names = {"AP50": "ap50", "AP50-95": "ap50_95", "Many-to-Many AP": "m2m_ap"}
    yield from (f"{label}: {evaluation.text(name)}" for label, name in names.items())
    yield from ("", failure_text(evaluation), "")
    errors = table(f"errors at confidence {evaluation.confidence:.2f}", "count", "AP50 to recover")
    for fault in FAULTS:
        count, recoverable = evaluation.errors[fault.key], evaluation.recoverable_by_error[fault.key]
        counted = with_interval(count, evaluation.intervals.get(fault.key), ".0f")
        errors.add_row(fault.words, counted, with_interval(recoverable.ap50, recoverable.interval))
    yield from (errors, "")
    yield f"Cracked photos flagged: {evaluation.text('photo_recall', '.0%')}"
    alarms = evaluation.text("false_alarms_per_undamaged_photo", ".2f")
    yield f"False alarms per undamaged photo: {alarms}"
    yield f"Photos to look at, to find 95% of the cracked ones: {evaluation.text('review_share', '.0%')}"
    if suspects := evaluation.possibly_missing_labels[:_MOST_SUSPECTS]:
        listed = ", ".join(f"{each.image} ({each.score:.2f})" for each in suspects)
        yield f"Possibly missing labels, the surest: {listed}"
    if gain:
        yield from ("", _gain_table(gain))


def _gain_table(gain: Gain) -> Table:
    rows = table("against the other detector", "AP50", "cracks gained", "lost", "wrong boxes")
    for each in (gain, *[each for each in gain.slices if each.structure and each.surface][:_MOST_ROWS]):
        counts = str(each.gained), str(each.lost), "{} against {}".format(*each.wrong_boxes)
        rows.add_row(each.name, with_interval(each.ap50, each.interval, "+.3f"), *counts)
    return rows
