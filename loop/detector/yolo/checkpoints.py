"""Checkpoints that stock ultralytics can load."""

import shutil
from copy import deepcopy
from io import BytesIO
from pathlib import Path
from typing import Any

import torch
import ultralytics
from ultralytics.nn.modules import Conv, Detect, v10Detect
from ultralytics.nn.tasks import DetectionModel, load_checkpoint
from ultralytics.utils.downloads import GITHUB_ASSETS_NAMES

from evaluator.scale import Scale
from loop.detector.jobs import Prepare
from loop.detector.yolo.backbone import BACKBONE, on_imagenet_backbone
from loop.errors import UsageError

NAMES = {0: "crack"}
_STOCK_SIZE_PX = 640


def plainly_named(weights: Path) -> str:
    """A copy in the worker's own directory: ultralytics drops quotes from a path and rewrites "yolov5"."""
    return shutil.copyfile(weights, "_in_use.pt")


def save_checkpoint(model: Any, scale: Scale, path: Path) -> None:
    """Weights alone: no optimiser state, and none of this machine's paths."""
    model = deepcopy(model).half().to("cpu", memory_format=torch.contiguous_format)
    model.criterion, model.args, model.names = None, {"task": "detect", "imgsz": scale.size_px}, NAMES
    model.tile_px = scale.tile_px
    write_state({"model": model, "train_args": model.args, "version": ultralytics.__version__}, path)


def write_state(state: dict[str, Any], path: Path) -> None:
    """torch's own writer hides a full disk behind an error about its archive."""
    torch.save(state, buffer := BytesIO())
    path.write_bytes(buffer.getbuffer())


def prepare(job: Prepare) -> Scale:
    """Returns the scale at which the model was last trained."""
    name = job.model
    if name.endswith(".pt") and not Path(name).is_file() and name not in GITHUB_ASSETS_NAMES:
        raise UsageError(f"{name}: no such file, and not one of ultralytics' pretrained models")
    if not name.endswith((".pt", ".yaml", ".yml")) and not BACKBONE.fullmatch(name):
        raise UsageError(
            f"{name}: a model is a .yaml or a .pt file, or a ResNet such as timm/resnet18.a1_in1k"
        )
    torch.manual_seed(job.seed)
    try:
        model = _load(name)
    except ConnectionError:
        raise
    except Exception as error:  # whatever is wrong with the user's file
        raise UsageError(f"{name}: ultralytics cannot load it: {error}") from error
    if type(model.model[-1]) not in (Detect, v10Detect):
        raise UsageError(f"{name}: not a YOLO box detector; its head is {type(model.model[-1]).__name__}")
    if not name.endswith(".pt"):
        _start_with_edge_filters(model)
        save_checkpoint(model, Scale(_STOCK_SIZE_PX), job.out)
        return Scale(_STOCK_SIZE_PX)
    shutil.copyfile(model.pt_path, job.out)
    size = model.args.get("imgsz", _STOCK_SIZE_PX)
    return Scale(int(max(size) if isinstance(size, list | tuple) else size), getattr(model, "tile_px", None))


def _load(name: str) -> Any:
    if not name.endswith((".pt", ".yaml", ".yml")):
        return on_imagenet_backbone(name)
    if not name.endswith(".pt"):
        return DetectionModel(name, nc=1, verbose=False)
    return load_checkpoint(plainly_named(Path(name)) if Path(name).is_absolute() else name)[0]


def _start_with_edge_filters(model: Any) -> None:
    """Makes three quarters of the first, random filters blind to flat colour.

    Otherwise the colour of the wall swamps a thin crack, and some seeds learn nothing for a thousand steps.
    """
    first = next(layer for layer in model.modules() if isinstance(layer, torch.nn.Conv2d))
    if isinstance(model.model[0], Conv) and min(first.kernel_size) > 1:  # not a pretrained backbone
        filters = first.weight.data[: len(first.weight) * 3 // 4]
        filters.sub_(filters.mean((2, 3), keepdim=True)).mul_(4)  # lifted clear of batch norm's epsilon
