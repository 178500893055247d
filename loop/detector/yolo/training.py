"""ultralytics' trainer, held to an exact number of optimiser steps and to its last checkpoint."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from ultralytics.models.yolo.detect import DetectionTrainer

from evaluator.scale import Scale
from loop.detector.jobs import Train
from loop.detector.yolo import bfloat
from loop.detector.yolo.checkpoints import NAMES, plainly_named, save_checkpoint
from loop.detector.yolo.feed import EpochLoader
from loop.detector.yolo.mask_loss import MaskLoss
from loop.detector.yolo.optimiser import Optimiser
from loop.detector.yolo.progress import restore_progress, save_progress
from loop.detector.yolo.threads import kept_apart
from loop.errors import DetectorError, TrainingLost

_WARMUP_STEPS = 100


class _Trainer(DetectionTrainer):  # type: ignore[misc]
    def __init__(
        self,
        job: Train,
        device: str,
        threads: int,
        advance: Callable[[], None],
        part_cores: Callable[[], None],
    ) -> None:
        self.job, self.advance, self.part_cores, self.steps_done = job, advance, part_cores, 0
        self.epoch_steps = min(job.steps, job.epoch_steps)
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
                "warmup_epochs": 0,
                "close_mosaic": 0,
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

    def get_model(self, cfg: Any, weights: Any, verbose: bool) -> Any:
        model = super().get_model(cfg, weights, verbose)
        if self.job.new_head:
            model.model[-1], self.args.freeze = (
                super().get_model(cfg, None, verbose).model[-1],
                len(model.model) - 1,
            )
            for layer in model.model[-1].modules():
                if isinstance(layer, torch.nn.BatchNorm2d):
                    layer.momentum = 0.2  # or its statistics would lag behind a short training
        return model.to(memory_format=torch.channels_last)  # faster on a CPU too, where ultralytics omits it

    def build_optimizer(self, model: Any, **_: Any) -> Optimiser:
        self.mask_loss = MaskLoss(model).to(self.device)
        return Optimiser([*model.parameters(), *self.mask_loss.parameters()], self.job.learning_rate)

    def _setup_train(self) -> None:
        super()._setup_train()
        self.ema.enabled = False  # averaging the weights measures worse; see docs/results.md
        # Only now, so that the copy in `ema`, which is what gets saved, stays a stock model.
        if self.device.type == "cpu" and bfloat.is_native():
            bfloat.use_in_forward_pass(self.model)
        if not self.job.new_head:
            self.mask_loss.add_to(self.model)
        self.model.criterion = criterion = self.model.init_criterion()
        for _ in range(self.start_epoch if hasattr(criterion, "update") else 0):
            criterion.update()  # some architectures shift their losses' weights each epoch

    def resume_training(self, checkpoint: Any) -> None:
        self.steps_done = restore_progress(self.job, self._parts())
        self.start_epoch = self.steps_done // self.epoch_steps
        for _ in range(self.steps_done):
            self.advance()

    def _parts(self) -> dict[str, Any]:
        return {"model": self.model, "masks": self.mask_loss, "optimiser": self.optimizer}

    def get_dataloader(self, dataset_path: str, batch_size: int, rank: int, mode: str) -> EpochLoader:
        if mode != "train":
            return self.train_loader  # type: ignore[no-any-return]  # never read: there is no validation
        if batch_size != self.job.batch:  # ultralytics halves it and goes on, which no control would match
            raise TrainingLost(f"out of memory at a batch of {self.job.batch}; lower train.batch")
        return EpochLoader(self.job, self.epoch_steps, lambda: self.epoch, self.args.workers)

    def optimizer_step(self) -> None:
        if not self.loss.isfinite():
            raise TrainingLost(f"the loss is not finite at step {self.steps_done}; lower train.learning_rate")
        done, warmup = self.steps_done, min(_WARMUP_STEPS, self.job.steps / 10)
        # By the step: ultralytics moves it once an epoch.
        rate = self.job.learning_rate * min(1, (done + 1) / warmup) * (1 - 0.99 * done / self.job.steps)
        self.optimizer.param_groups[0]["lr"] = rate
        super().optimizer_step()
        self.steps_done += 1
        if (done % self.epoch_steps).bit_count() <= 1:  # early in each epoch, then ever more seldom
            self.part_cores()
        if self.steps_done % self.epoch_steps == 0 and self.steps_done < self.job.steps:
            save_progress(self.job, self.steps_done, self._parts())
        self.advance()

    def validate(self) -> tuple[dict[str, float], float]:
        """No photo chooses the checkpoint."""
        return {}, 0.0

    def save_model(self) -> bool:
        self.ema.ema.load_state_dict(self.model.state_dict())
        save_checkpoint(self.ema.ema, Scale(self.job.size_px, self.job.tile_px), self.job.out)
        return True

    def final_eval(self) -> None:
        """The loop's evaluator scores the model."""


def train(job: Train, device: str, threads: int, advance: Callable[[], None]) -> None:
    with kept_apart(threads if device == "cpu" else 1) as part_cores:
        trainer = _Trainer(job, device, threads, advance, part_cores)
        trainer.train()
    if trainer.steps_done != job.steps:
        raise DetectorError(f"ultralytics took {trainer.steps_done} optimiser steps, not {job.steps}")
