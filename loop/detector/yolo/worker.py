"""The detector process: `worker DEVICE`. It answers jobs from standard input on standard output."""

import errno
import gc
import os
import sys
import traceback
from collections.abc import Callable

import cv2
import torch
from ultralytics.utils import SETTINGS

from generator.lifetime import end_with_parent
from loop.detector.jobs import PROCESSOR, Export, Identify, Job, Order, Predict, Prepare, Reply
from loop.detector.yolo.checkpoints import prepare
from loop.detector.yolo.prediction import predict
from loop.detector.yolo.training import train
from loop.errors import TrainingLost, UsageError


def _device(name: str) -> str:
    if name == "auto":
        return "cuda:0" if torch.cuda.is_available() else "cpu"
    if name != "cpu" and int(name.removeprefix("cuda:")) >= torch.cuda.device_count():
        raise UsageError(f"device {name} is not there; torch sees {torch.cuda.device_count()} GPUs")
    return name


def _work(job: Job, device: str, threads: int, send: Callable[[Reply], None]) -> Reply:
    if isinstance(job, Identify):
        name = PROCESSOR if device == "cpu" else f"{device} ({torch.cuda.get_device_name(device)})"
        return Reply(state="done", message=name)
    if isinstance(job, Prepare):
        try:
            return Reply(state="done", scale=prepare(job))
        except ConnectionError:
            return Reply(
                state="unreachable", message=f"{job.model}: could not be downloaded; give a local file"
            )
    if isinstance(job, Predict):
        for rows in predict(job, device, threads):
            send(Reply(state="advanced", rows=rows))
    elif isinstance(job, Export):
        from loop.detector.yolo.exporting import export  # most processes never need it

        export(job)
    else:
        train(job, device, threads, lambda: send(Reply(state="advanced")))
    if device != "cpu":  # Blender renders next, and needs the card's memory
        gc.collect()
        torch.cuda.empty_cache()
    return Reply(state="done")


def main(device: str) -> None:
    end_with_parent()
    replies = os.fdopen(os.dup(1), "w", buffering=1, encoding="utf-8")
    os.dup2(2, 1)
    cv2.setNumThreads(1)  # its pictures are too small to share out
    # Off before a trainer imports them. The settings file is this process's own.
    integrations = ("sync", "clearml", "comet", "dvc", "mlflow", "raytune", "tensorboard", "wandb")
    SETTINGS.update(dict.fromkeys(integrations, False))

    def send(reply: Reply) -> None:
        print(reply.model_dump_json(), file=replies)

    for line in sys.stdin.buffer:
        try:
            order = Order.model_validate_json(line)
            send(_work(order.job, _device(device), order.threads, send))
        except UsageError as error:
            send(Reply(state="refused", message=str(error)))
        except TrainingLost as error:
            send(Reply(state="lost", message=str(error)))
        except Exception as error:
            traceback.print_exc()
            # Short of memory, libraries fail in any words. Only a fault of the disk is sure to last.
            lasting = isinstance(error, OSError) and error.errno != errno.ENOMEM
            cause = f"the detector failed: {str(error) or type(error).__name__}; see detector.log"
            send(Reply(state="failed" if lasting else "lost", message=cause))


if __name__ == "__main__":
    main(*sys.argv[1:])
