"""ultralytics' trainer, held to an exact number of optimiser steps and to its last checkpoint."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from ultralytics.models.yolo.detect import DetectionTrainer

from evaluator.scale import Scale
from loop.detector.jobs import Train
from loop.detector.schedule import schedule
from loop.detector.yolo import bfloat
from loop.detector.yolo.checkpoints import NAMES, plainly_named, save_checkpoint
from loop.detector.yolo.feed import EpochLoader, ScheduledDataset
from loop.errors import DetectorError

_EPOCHS = 20  # ultralytics moves the learning rate once an epoch
_STEPS_PER_SHORT_EPOCH = 5  # each epoch ends in a garbage collection that costs as much as a small step


class _Trainer(DetectionTrainer):  # type: ignore[misc]
    def __init__(self, job: Train, device: str, threads: int, advance: Callable[[], None]) -> None:
        self.job, self.advance, self.steps_done = job, advance, 0
        self.epoch_steps = min(job.steps, max(_STEPS_PER_SHORT_EPOCH, math.ceil(job.steps / _EPOCHS)))
        epochs = math.ceil(job.steps / self.epoch_steps)
        super().__init__(
            overrides={
                "model": plainly_named(job.start),
                "save_dir": str(Path("training").resolve()),
                "exist_ok": True,
                "device": device,
                "workers": min(8, threads),
                "seed": job.seed,
                "imgsz": job.size_px,
                "epochs": epochs,
                "batch": job.batch,
                "nbs": job.batch,  # makes each batch one optimiser step
                "optimizer": "AdamW",  # "auto" ignores lr0, and changes optimiser on long trainings
                "lr0": job.learning_rate,
                "momentum": 0.9,
                "warmup_epochs": 1,
                "warmup_bias_lr": 0.0,
                "close_mosaic": epochs // 10,
                "flipud": 0.5,
                "scale": 0.3,
                # The check that float16 needs would download a model.
                "amp": "bf16" if device != "cpu" and torch.cuda.is_bf16_supported(False) else False,
                "val": False,
                "save": False,
                "plots": False,
                "patience": 0,
            }
        )
        torch.set_num_threads(threads)  # ultralytics leaves a core idle

    def run_callbacks(self, event: str) -> None:
        """Runs none: they are ultralytics' telemetry, uploads and loggers."""

    def get_dataset(self) -> dict[str, Any]:
        return {"train": "", "val": "", "nc": 1, "names": NAMES, "channels": 3}

    def get_model(self, *arguments: Any, **settings: Any) -> Any:
        # Faster on a CPU too, where ultralytics does not apply it.
        return super().get_model(*arguments, **settings).to(memory_format=torch.channels_last)

    def build_optimizer(self, *arguments: Any, **settings: Any) -> torch.optim.Optimizer:
        """ultralytics fuses it on a GPU only."""
        plain = super().build_optimizer(*arguments, **settings)
        return torch.optim.AdamW([group | {"fused": True} for group in plain.param_groups], fused=True)

    def _setup_train(self) -> None:
        super()._setup_train()
        # Only now, so that the averaged copy, which is what gets saved, stays a stock model.
        if self.device.type == "cpu" and bfloat.is_native():
            bfloat.use_in_forward_pass(self.model)

    def preprocess_batch(self, batch: dict[str, Any]) -> Any:
        batch["img"] = batch["img"].contiguous(memory_format=torch.channels_last)  # while it is still bytes
        return super().preprocess_batch(batch)

    def get_dataloader(self, dataset_path: str, batch_size: int, rank: int, mode: str) -> EpochLoader:
        if mode != "train":
            return self.train_loader  # type: ignore[no-any-return]  # never read: there is no validation
        if batch_size != self.job.batch:  # ultralytics halves it and goes on, which no control would match
            raise DetectorError(f"out of memory at a batch of {self.job.batch}; lower train.batch")
        dataset = ScheduledDataset(
            self.job.real + self.job.rendered,
            schedule(self.job).tolist(),
            imgsz=self.args.imgsz,
            batch_size=batch_size,
            hyp=self.args,
            data=self.data,
        )
        return EpochLoader(dataset, batch_size, self.epoch_steps, lambda: self.epoch, self.args.workers)

    def optimizer_step(self) -> None:
        if not self.loss.isfinite():
            raise DetectorError(
                f"the loss is not finite at step {self.steps_done}; lower train.learning_rate"
            )
        super().optimizer_step()
        self.steps_done += 1
        self.advance()

    def validate(self) -> tuple[dict[str, float], float]:
        """No photo chooses the checkpoint."""
        return {}, 0.0

    def save_model(self) -> bool:
        save_checkpoint(self.ema.ema, Scale(self.job.size_px, self.job.tile_px), self.job.out)
        return True

    def final_eval(self) -> None:
        """The loop's evaluator scores the model."""


def train(job: Train, device: str, threads: int, advance: Callable[[], None]) -> None:
    trainer = _Trainer(job, device, threads, advance)
    trainer.train()
    if trainer.steps_done != job.steps:
        raise DetectorError(f"ultralytics took {trainer.steps_done} optimiser steps, not {job.steps}")
