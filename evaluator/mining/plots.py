"""Precision-recall curves as a picture."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from matplotlib.figure import Figure

from evaluator.mining.curves import RECALLS
from evaluator.mining.scores import Evaluation

_MOST_CURVES = 10  # a panel has no more colours


class Curves(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def ap50(self) -> float | None: ...
    @property
    def m2m_ap(self) -> float | None: ...
    @property
    def precision(self) -> Sequence[float]: ...
    @property
    def m2m_precision(self) -> Sequence[float]: ...


def save_pr_curves(evaluation: Evaluation, title: str, path: Path) -> None:
    columns = {}
    for kind in ("all", "structure", "surface", "structure and surface"):
        scores = [each for each in evaluation.by(kind) or [evaluation] if each.boxes][:_MOST_CURVES]
        columns[kind] = sorted(scores, key=lambda each: each.name)
    save_curve_grid(columns, title, path)


def save_curve_grid(columns: Mapping[str, Sequence[Curves]], title: str, path: Path) -> None:
    """A row of panels for each metric."""
    width = max(6, 4 * len(columns))
    figure = Figure(figsize=(width, 7.5))
    sides = {"left": 0.65 / width, "right": 1 - 0.2 / width}  # inches, for the labels
    figure.subplots_adjust(**sides, bottom=0.07, top=0.9, wspace=0.12, hspace=0.3)
    figure.suptitle(title, parse_math=False)
    panels = figure.subplots(2, len(columns), squeeze=False)
    for column, (heading, scores) in enumerate(columns.items()):
        rows = {
            "IoU 0.5": [(each.name, each.ap50, each.precision) for each in scores if each.precision],
            "Many-to-Many": [
                (each.name, each.m2m_ap, each.m2m_precision) for each in scores if each.precision
            ],
        }
        for panel, (metric, curves) in zip(panels[:, column], rows.items(), strict=True):
            lines = [panel.plot(RECALLS, precision)[0] for _, _, precision in curves]
            panel.set(title=f"{metric}: {heading}", xlabel="recall", xlim=(0, 1), ylim=(0, 1.02))
            labels = [f"{ap:.3f}  {name}" for name, ap, _ in curves]
            for text in panel.legend(lines, labels, loc="lower left", fontsize=8).get_texts():
                text.set_parse_math(False)  # tags are the user's text
    for panel in panels[:, 0]:
        panel.set_ylabel("precision")
    figure.savefig(path, format="png")
