"""Feeds ultralytics from a schedule in memory.

With no label files there is no cache to write, no JPEG to "mend" and no picture to drop silently.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from loop.detector.augmenting import Picture, augmented, read_picture
from loop.detector.jobs import Train
from loop.detector.schedule import schedule, step_size_px

_MOSAIC_UNTIL = 0.9  # of the steps
_CACHE_BYTES = 2**29


class ScheduledPictures(Dataset[Picture]):
    """Item i is place i of the schedule, with a random stream of its own: workers change nothing."""

    def __init__(self, job: Train) -> None:
        self._job, self._order, samples = job, schedule(job), job.real + job.rendered
        self._read = lru_cache(_CACHE_BYTES // (4 * job.size_px**2))(
            lambda index: read_picture(samples[index])
        )

    def __len__(self) -> int:
        return len(self._order)

    def __getitem__(self, place: int) -> Picture:
        job, chosen = self._job, [int(self._order[place])]
        rng = np.random.default_rng([job.seed, place])
        if rng.random() < job.mosaic and place < _MOSAIC_UNTIL * len(self):
            # Of the same kind, which keeps the real share.
            first, count = (
                (0, len(job.real)) if chosen[0] < len(job.real) else (len(job.real), len(job.rendered))
            )
            chosen += (first + rng.integers(count, size=3)).tolist()
        return augmented([self._read(index) for index in chosen], step_size_px(job, place // job.batch), rng)


def collated(pictures: list[Picture]) -> dict[str, torch.Tensor]:
    pixels = torch.from_numpy(np.stack([each.pixels for each in pictures]))
    corners = torch.from_numpy(np.concatenate([each.boxes for each in pictures])).float() / pixels.shape[1]
    near, far = corners[:, :2], corners[:, 2:]
    counts = torch.tensor([len(each.boxes) for each in pictures])
    return {
        "img": pixels[..., :3].contiguous().permute(0, 3, 1, 2),  # channels last in memory
        "known": pixels[..., 3].contiguous(),
        "bboxes": torch.hstack([(near + far) / 2, far - near]),
        "cls": torch.zeros(len(corners), 1),
        "batch_idx": torch.repeat_interleave(counts).float(),
    }


class EpochLoader(DataLoader[Any]):
    """Hands out the schedule in order, `steps` optimiser steps to an epoch."""

    def __init__(self, job: Train, steps: int, epoch: Callable[[], int], workers: int) -> None:
        super().__init__(
            ScheduledPictures(job),
            job.batch,
            sampler=_Places(job.steps * job.batch, steps * job.batch, epoch),
            num_workers=workers,
            collate_fn=collated,
            pin_memory=workers > 0 and torch.cuda.is_available(),
            persistent_workers=workers > 0,  # they hold the cache
        )


class _Places:
    def __init__(self, total: int, per_epoch: int, epoch: Callable[[], int]) -> None:
        self._places, self._per_epoch, self._epoch = range(total), per_epoch, epoch

    def __len__(self) -> int:
        return self._per_epoch

    def __iter__(self) -> Iterator[int]:
        return iter(self._places[self._epoch() * self._per_epoch :][: self._per_epoch])
