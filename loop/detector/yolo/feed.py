"""Feeds ultralytics from a schedule in memory.

With no label files there is no cache to write, no JPEG to "mend" and no picture to drop silently.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader
from ultralytics.data import YOLODataset
from ultralytics.data.build import seed_worker

from loop.detector.jobs import Sample


class ScheduledDataset(YOLODataset):  # type: ignore[misc]
    """Item i is place i of the schedule. Mosaics draw on recent items, so they keep the same mix."""

    def __init__(self, samples: list[Sample], order: list[int], **settings: Any) -> None:
        labels = [_label(sample) for sample in samples]
        self._labels = [labels[index] for index in order]
        super().__init__(img_path="", augment=True, task="detect", **settings)

    def get_img_files(self, img_path: str) -> list[str]:
        return [label["im_file"] for label in self._labels]

    def get_labels(self) -> list[dict[str, Any]]:
        return self._labels


class EpochLoader(DataLoader[Any]):
    """Hands out the schedule in order, `steps` optimiser steps to an epoch."""

    def __init__(self, dataset: Any, batch: int, steps: int, epoch: Callable[[], int], workers: int) -> None:
        super().__init__(
            dataset,
            batch,
            sampler=_Places(len(dataset), steps * batch, epoch),
            num_workers=workers,
            collate_fn=dataset.collate_fn,
            pin_memory=workers > 0 and torch.cuda.is_available(),
            worker_init_fn=seed_worker,
        )

    def reset(self) -> None:
        """ultralytics calls this to renew the workers; here they are new in every epoch."""


class _Places:
    def __init__(self, total: int, per_epoch: int, epoch: Callable[[], int]) -> None:
        self._places, self._per_epoch, self._epoch = range(total), per_epoch, epoch

    def __len__(self) -> int:
        return self._per_epoch

    def __iter__(self) -> Iterator[int]:
        return iter(self._places[self._epoch() * self._per_epoch :][: self._per_epoch])


def _label(sample: Sample) -> dict[str, Any]:
    return {
        "im_file": str(sample.path),
        "cls": np.zeros((len(sample.boxes), 1), np.float32),
        "bboxes": np.array(sample.boxes, np.float32).reshape(-1, 4),
        "segments": [],
        "keypoints": None,
        "normalized": True,
        "bbox_format": "xywh",
    }
