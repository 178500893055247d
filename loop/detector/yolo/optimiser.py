"""Muon for the convolutions' filters, and AdamW for the rest. torch's own Muon takes no filters."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch

_MOMENTUM, _DECAY = 0.9, 0.05
_NARROWEST = 16  # channels; the first and last layers are no square-ish maps, and keep AdamW
_ADAM_RMS = 0.2  # of AdamW's usual step, so that one learning rate serves both


class Optimiser(torch.optim.AdamW):
    def __init__(self, parameters: Iterable[torch.Tensor], rate: float) -> None:
        self._filters: dict[torch.Size, list[torch.Tensor]] = defaultdict(list)  # one product for each shape
        others: list[torch.Tensor] = []
        for each in (each for each in parameters if each.requires_grad):
            is_filter = each.ndim == 4 and min(each.shape[:2]) >= _NARROWEST
            (self._filters[each.shape] if is_filter else others).append(each)
        super().__init__(others, rate, weight_decay=0, fused=True)
        self._momenta = {shape: torch.zeros_like(_stacked(own)) for shape, own in self._filters.items()}

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"momenta": list(self._momenta.values())}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        for own, stored in zip(self._momenta.values(), state_dict["momenta"], strict=True):
            own.copy_(stored)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        super().step()
        rate = self.param_groups[0]["lr"]
        for shape, own in self._filters.items():
            gradients = _stacked([torch.zeros_like(each) if each.grad is None else each.grad for each in own])
            ahead = gradients.lerp_(self._momenta[shape].lerp_(gradients, 1 - _MOMENTUM), _MOMENTUM)
            updates = orthogonalised(ahead)
            size = rate * _ADAM_RMS * max(updates.shape[1:]) ** 0.5
            for each, update in zip(own, updates, strict=True):
                filters = each.permute(0, 2, 3, 1)
                filters.mul_(1 - rate * _DECAY).sub_(update.reshape(filters.shape), alpha=size)
                each.grad = None


def orthogonalised(matrices: torch.Tensor) -> torch.Tensor:
    """Brings the singular values of each (n, rows, columns) near 1, by Newton-Schulz steps.

    The steps work on the small Gram matrix, which is cheaper for wide matrices and needs float32.
    """
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    gram = matrices @ matrices.mT
    factor = product = _factor(gram)
    for _ in range(3):
        gram = factor @ gram @ factor
        factor = _factor(gram)
        product = factor @ product
    return product @ matrices


def _factor(gram: torch.Tensor) -> torch.Tensor:
    factor = gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315)
    factor.diagonal(dim1=1, dim2=2).add_(3.4445)
    return factor


def _stacked(filters: list[torch.Tensor]) -> torch.Tensor:
    return torch.stack(
        [each.detach().permute(0, 2, 3, 1).flatten(1) for each in filters]
    )  # as they lie in memory
