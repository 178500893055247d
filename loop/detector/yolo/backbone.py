"""YOLOv8n's neck and head on a ResNet that was trained on ImageNet."""

import re
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import LocalEntryNotFoundError
from safetensors.torch import load_file
from torchvision.models import get_model
from ultralytics.nn.tasks import DetectionModel

BACKBONE = re.compile(r"timm/(resnet(?:18|34|50))\.\w+")
_MEAN, _SPREAD = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])


def on_imagenet_backbone(name: str) -> Any:
    resnet = BACKBONE.sub(r"\1", name)
    try:
        weights = load_file(hf_hub_download(name, "model.safetensors"))
    except LocalEntryNotFoundError as error:
        raise ConnectionError(name) from error
    trained = get_model(resnet)
    trained.load_state_dict(weights)
    # ultralytics does not normalise its input, so the first layer takes that over.
    trained.conv1.weight.data /= _SPREAD[:, None, None]
    trained.bn1.running_mean += trained.conv1.weight.data.sum((2, 3)) @ _MEAN
    model = DetectionModel(_layout(resnet, trained.fc.in_features), nc=1, verbose=False)
    model.model[0].m.load_state_dict(torch.nn.Sequential(*list(trained.children())[:-2]).state_dict())
    return model


def _layout(resnet: str, channels: int) -> dict[str, Any]:
    """Each row is: from, repeats, module, arguments."""
    up = [-1, 1, "nn.Upsample", [None, 2, "nearest"]]
    return {
        "nc": 1,
        "backbone": [
            [-1, 1, "TorchVision", [channels, resnet, None, True, 2, True]],
            *([0, 1, "Index", [channels // less, place]] for place, less in ((6, 4), (7, 2), (8, 1))),
            [-1, 1, "SPPF", [256, 5]],
        ],
        "head": [
            *(up, [[-1, 2], 1, "Concat", [1]], [-1, 1, "C2f", [128]]),
            *(up, [[-1, 1], 1, "Concat", [1]], [-1, 1, "C2f", [64]]),
            *([-1, 1, "Conv", [64, 3, 2]], [[-1, 7], 1, "Concat", [1]], [-1, 1, "C2f", [128]]),
            *([-1, 1, "Conv", [128, 3, 2]], [[-1, 4], 1, "Concat", [1]], [-1, 1, "C2f", [256]]),
            [[10, 13, 16], 1, "Detect", ["nc"]],
        ],
    }
