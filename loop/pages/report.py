"""The morning report, from the run folder alone."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from evaluator.mining.scores import Evaluation
from loop.clock import Worked
from loop.destinations import require_new
from loop.differences import changes
from loop.errors import UsageError
from loop.lineage import champion_of, latest_kept
from loop.pages.advice import next_steps
from loop.pages.charts import progress_chart
from loop.pages.exhibits import Exhibit, by_surface
from loop.pages.moves import move
from loop.pages.writing import write_page
from loop.records import Iteration, Record, Summary
from loop.run_folder import RunFolder
from loop.stages import load
from loop.status import is_held

_MOST_TAGS = 20  # along each side of the heat map
_MOST_MOVES = 20  # the latest, told in full


class Pair(Record):
    first: Sequence[Exhibit] = ()
    second: Sequence[Exhibit] = ()


def looks(folder: RunFolder, history: Sequence[Iteration]) -> Path:
    """Cracks that the champion misses, and frames of the last batch that was kept."""
    return folder.exhibits / f"looks_{latest_kept(history).index:02d}.json"


def changed_cracks(folder: RunFolder, history: Sequence[Iteration]) -> Path:
    """Those that the champion gains over its control, and those that it loses."""
    return folder.exhibits / f"changed_{champion_of(history).index:02d}.json"


def report_on(root: Path, out: Path | None) -> Path:
    folder = RunFolder(root)
    if out and out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{out}: give the name of an .html file")
    if out and out.resolve() != folder.report:
        require_new(out, folder.required().config)
    elif is_held(folder.root) and folder.report.exists():  # the run keeps it current, and is its one writer
        return folder.report
    write_report(folder, out or folder.report)
    return out or folder.report


def write_report(folder: RunFolder, out: Path) -> None:
    manifest, summary = folder.required(), folder.outcome()
    write_page(
        "report.html",
        out,
        run=folder.root.name,
        written=datetime.now().astimezone(),
        status="stopped" if summary.status == "running" and not is_held(folder.root) else summary.status,
        config=manifest.config,
        summary=summary,
        headline=headline(summary),
        inherited=folder.inherited(),
        worked=load(folder.clock, Worked) if folder.clock.exists() else Worked(),
        **(_results(folder, summary.iterations) if summary.iterations else {}),
    )


def headline(summary: Summary) -> tuple[bool, str]:
    """Whether a gain is shown, and the verdict in a few words."""
    if not (sealed := summary.sealed):
        ended = summary.status == "finished"
        return False, "No verdict: the sealed photos were not scored" if ended else "No verdict yet"
    gain = sealed.gain
    if not gain or not sealed.beats_control:
        return False, "No gain shown" + (
            ": the champion is worse than its control" if gain and gain.is_clearly_worse else ""
        )
    if not sealed.shows_gain:
        return False, "No gain shown: a clear lead over the control, but not over the best real-only model"
    if summary.caveat:
        return False, f"A gain of {gain.ap50:+.3f} AP50, but not on sealed real photos"
    return True, f"A gain is shown: {gain.ap50:+.3f} AP50 on the sealed photos"


def _results(folder: RunFolder, history: Sequence[Iteration]) -> dict[str, object]:
    champion = champion_of(history)
    mined = load(folder.iteration(champion.index).evaluation("mined"), Evaluation)
    told = {0, latest_kept(history).index, *(each.index for each in history[-_MOST_MOVES:])}
    moves = {index: move(folder, history, index) for index in sorted(told)}
    last = moves[latest_kept(history).index].decision
    real, changed = (
        load(path, Pair) if path.exists() else Pair()
        for path in (looks(folder, history), changed_cracks(folder, history))
    )
    return {
        "champion": champion,
        "chart": progress_chart(history),
        "mined": mined,
        "tags": {
            kind: [each.name for each in mined.by(kind)[:_MOST_TAGS]] for kind in ("structure", "surface")
        },
        "cells": {each.key: each for each in (mined, *mined.slices)},
        "moves": moves,
        "overall": changes(moves[0].decision, last),
        "rows": by_surface(real.first, real.second),
        "changed": changed,
        "advice": next_steps(mined, last.distributions),
    }
