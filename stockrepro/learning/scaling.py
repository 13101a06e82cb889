"""Standardising inputs by statistics of the training period, stored with the weights."""

import torch
from torch import Tensor, nn


class Standardise(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("deviation", torch.ones(features))

    def adapt(self, training: Tensor) -> None:
        """`training` is [..., feature]. A feature that never varies there is only centred."""
        if training.numel() > training.shape[-1]:
            deviation, self.mean = torch.std_mean(training.flatten(0, -2), dim=0)
            self.deviation = torch.where(deviation > 1e-7, deviation, 1)

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.deviation
