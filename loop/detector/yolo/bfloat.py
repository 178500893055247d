"""Mixed precision on a processor, which ultralytics offers on a GPU only."""

from typing import Any

import torch
from torch.utils._pytree import tree_map_only


def is_native() -> bool:
    """Without these instructions, bfloat16 is emulated and slower than float32."""
    features = torch.cpu.get_capabilities()
    return any(features.get(name) for name in ("avx512_bf16", "amx_bf16"))


def use_in_forward_pass(model: Any) -> None:
    """The weights, the loss and the optimiser stay in float32."""
    plain = model.predict

    def predict(*arguments: Any, **settings: Any) -> Any:
        with torch.autocast("cpu", torch.bfloat16):
            return tree_map_only(torch.Tensor, torch.Tensor.float, plain(*arguments, **settings))

    model.predict = predict
