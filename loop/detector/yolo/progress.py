"""The whole state of an unfinished training, so that a stopped one loses an epoch at most."""

import hashlib
from collections.abc import Mapping
from typing import Any

import torch

from generator.files import whole_file
from loop.detector.jobs import Train
from loop.detector.yolo.checkpoints import write_state


def save_progress(job: Train, steps: int, parts: Mapping[str, Any]) -> None:
    if job.progress:
        with whole_file(job.progress) as out:
            states = {name: each.state_dict() for name, each in parts.items()}
            write_state({"job": _fingerprint(job), "steps": steps, **states}, out)


def restore_progress(job: Train, parts: Mapping[str, Any]) -> int:
    """Returns the steps that were already taken."""
    if not job.progress or not job.progress.exists():
        return 0
    stored = torch.load(job.progress, "cpu")
    if stored["job"] != _fingerprint(job):
        return 0
    for name, each in parts.items():
        each.load_state_dict(stored[name])
    return int(stored["steps"])


def _fingerprint(job: Train) -> str:
    """Without paths, since the run may have been moved."""
    settings = job.model_dump_json(exclude={"start", "out", "progress", "real", "rendered"})
    boxes = [each.boxes for each in job.real + job.rendered]
    return hashlib.sha256(repr((settings, boxes)).encode() + job.start.read_bytes()).hexdigest()
