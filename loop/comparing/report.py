"""A comparison as Markdown tables and PR curves."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from evaluator.mining.plots import save_curve_grid
from evaluator.mining.wording import figure, with_interval
from generator.files import whole_file
from loop.comparing.arms import Results, Row
from loop.comparing.plan import ComparisonFolder, Experiment
from loop.tables import with_caveat

_TITLES: dict[Experiment, str] = {
    "loop": "The loop and its control",
    "untuned": "Tuned and untuned",
    "control": "A longer control",
    "synthetic": "Synthetic only",
    "architectures": "Architectures",
    "expansions": "Box expansion",
}
_CHOICES = ("architectures", "expansions")


def write_report(results: Results, folder: ComparisonFolder) -> None:
    title = with_caveat(f"Scores on the {results.scored_on} photos", results.caveat)
    parts = {name: list(rows) for name, rows in groupby(results.rows, lambda row: row.experiment)}
    lines = [
        f"# {title}",
        "",
        "Brackets hold 95% intervals: over groups of photos, and over seeds if there are several.",
    ]
    if replaced := _replaced(results, folder):
        lines += [
            "",
            f"Earlier trainings that were scored on the sealed photos, and are not shown: {replaced}. "
            "Choosing by those scores flatters these.",
        ]
    for name, rows in parts.items():
        lines += ["", f"## {_TITLES[name]}", "", *_table(rows)]
        if name in _CHOICES:
            lines += [
                "",
                f"Best on the mined photos: {_text(max(rows, key=lambda row: row.mined_ap50).name)}.",
            ]
    with whole_file(folder.table) as out:
        out.write_text("\n".join(lines) + "\n", encoding="utf-8")
    with whole_file(folder.curves) as out:
        save_curve_grid({_TITLES[name]: rows for name, rows in parts.items()}, title, out)


def _replaced(results: Results, folder: ComparisonFolder) -> int:
    """A call with other options replaces rows, but whoever made it has seen them. Runs count their own."""
    shown = {folder.root / each for row in results.rows for each in row.weights}
    return sum(
        each.predictions("sealed").exists() and each.weights not in shown for each in folder.trainings()
    )


def _table(rows: Sequence[Row]) -> Iterator[str]:
    cells = [_cells(row) for row in rows]
    used = [name for name in cells[0] if any(each[name] for each in cells)]
    for line in (used, ["---"] * len(used), *([each[name] for name in used] for each in cells)):
        yield f"| {' | '.join(line)} |"


def _cells(row: Row) -> dict[str, str]:
    return {
        "model": _text(row.name),
        "seeds": ", ".join(map(str, row.seeds)),
        "steps": _counts(row.steps),
        "rendered frames": _counts(row.frames) if any(row.frames) else "",
        "mined AP50": figure(row.mined_ap50),
        "AP50": with_interval(row.ap50, row.interval),
        "by seed": ", ".join(map(figure, row.ap50_by_seed)) if len(row.seeds) > 1 else "",
        "AP50 on its own boxes": "" if row.own_boxes_ap50 is None else figure(row.own_boxes_ap50),
        "AP50-95": figure(row.ap50_95),
        "Many-to-Many AP": figure(row.m2m_ap),
        "gain": with_interval(row.gain, row.gain_interval, "+.3f") if row.against else "",
        "over": _text(row.against or ""),
        "settings": ", ".join(f"{name} {value:.3g}" for name, value in row.settings.items()),
    }


def _counts(by_seed: Sequence[int]) -> str:
    return ", ".join(map(str, by_seed if len(set(by_seed)) > 1 else by_seed[:1]))


def _text(name: str) -> str:
    """A model's file name is the user's."""
    return re.sub(r"([\\|<>\[\]*`&])", r"\\\1", name)
