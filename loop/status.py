"""Where a run stands. It reads the files as plain JSON, so that it answers at once."""

import fcntl
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from loop.errors import UsageError


def run_status(root: Path) -> dict[str, Any]:
    """summary.json, with what only the present can tell."""
    if not (root / ".lock").exists() and not (root / "run.json").exists():
        raise UsageError(f"{root}: holds no run")
    status = {"status": "running", "iterations": []} | _read(root / "summary.json")
    if is_held(root):
        status["status"] = "waiting" if status["status"] == "waiting" else "running"
    elif status["status"] == "running":
        status["status"] = "stopped"
    log = root / "run.log"
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines() if log.exists() else []
    return status | {
        "hours": _read(root / "clock.json").get("seconds", 0) / 3600,
        "last_logged": "".join(lines[-1:]),
    }


def is_held(root: Path) -> bool:
    """By a process that is at work on the run."""
    try:
        with (root / ".lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (BlockingIOError, FileNotFoundError) as error:
        return isinstance(error, BlockingIOError)
    return False


def status_lines(status: dict[str, Any]) -> Iterator[str]:
    cause = status.get({"failed": "error", "finished": "ended_by"}.get(status["status"], ""))
    state = f"{status['status'].capitalize()}, after {status['hours']:.2f} hours of work"
    yield f"{state}: {cause}" if cause else state
    if status["status"] in ("running", "stopped"):
        yield f"Last logged: {status['last_logged']}"
    if status["status"] == "waiting":
        yield "Answer it with: crackloop review RUN"
    yield from filter(None, [status.get("caveat")])
    if status["iterations"]:
        yield "iteration  mined AP50  its control"
    for each in status["iterations"]:
        fate = each["failure"] or ("champion" if each["accepted"] else "kept" if each["kept"] else "dropped")
        own, control = _figure(each["mined_ap50"]), _figure(each["control_ap50"])
        yield f"{each['index']:>9}  {own:>10}  {control:>11}  {fate}"
    if sealed := status.get("sealed"):
        arms = {"champion": "champion", "control": "control", "best_real_only": "best real-only model"}
        scores = ", ".join(f"{arms[arm]} {_figure(sealed[arm]['ap50'])}" for arm in arms if sealed.get(arm))
        yield f"Sealed AP50: {scores}; times scored: {status['sealed_scorings']}"
    if handover := status.get("handover"):
        yield f"The model to use: {handover['weights']}{' (real photos alone)' * handover['real_only']}"


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except ValueError as error:
        raise UsageError(f"{path}: damaged: {error}") from error
