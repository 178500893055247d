"""A second loss, from the exact masks that rendered frames have and photos lack.

A box around a long crack is nearly all wall, so boxes alone teach slowly what a crack looks like.
"""

from typing import Any

import torch
from torch.nn import functional

from loop.detector.augmenting import CRACK, UNKNOWN

_CELL_PX = 2
_PIXELS, _OVERLAP = 5, 2  # the weights of cross entropy and Dice, beside ultralytics' own losses


class MaskLoss(torch.nn.Module):
    """Reads the finest features that the detector's head gets. It is no part of the saved model."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self._cells = int(model.stride[0]) // _CELL_PX
        self.layer = torch.nn.Linear(model.model[-1].cv2[0][0].conv.in_channels, self._cells**2)
        torch.nn.init.constant_(self.layer.bias, -3)  # cracks are rare

    def add_to(self, model: Any) -> None:
        plain, seen = model.loss, []
        model.model[-1].register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][0]))

        def loss(batch: dict[str, Any]) -> Any:
            own, parts = plain(batch)
            return own.sum() + self(seen.pop(), batch["known"]), parts

        model.loss = loss

    def forward(self, features: torch.Tensor, known: torch.Tensor) -> torch.Tensor:
        count, rendered = len(known), known.flatten(1).amax(1) != UNKNOWN
        if not rendered.any():
            return features.new_zeros(())
        cells = functional.max_pool2d(known[rendered, None].float(), _CELL_PX)
        logits = self.layer(features[rendered].float().permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
        logits = functional.pixel_shuffle(logits.float(), self._cells)
        cracks, counted = (cells > 0.4 * CRACK).float(), (cells != UNKNOWN).float()
        found = logits.sigmoid() * counted
        dice = 1 - (2 * (found * cracks).sum() + 1) / (found.sum() + cracks.sum() + 1)
        pixels = functional.binary_cross_entropy_with_logits(logits, cracks, counted)
        return count * (_PIXELS * pixels + _OVERLAP * dice)
