"""Lets any network forecast quantiles, and trains it on their pinball loss."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

PROBABILITIES = (0.1, 0.5, 0.9)


class WithQuantiles(nn.Module):
    """Three networks of one design give the median, and how far the outer quantiles lie from it."""

    def __init__(self, build: Callable[[], nn.Module]) -> None:
        super().__init__()
        self.median, self.below, self.above = build(), build(), build()

    def forward(self, channels: Tensor, signals: Tensor) -> Tensor:
        """(batch, quantiles, horizon): each quantile's scaled difference from the last value."""
        median = self.median(channels, signals).cumsum(dim=1)
        # Each step adds to the squared distance, so the quantiles never cross and never close in.
        below, above = (
            (nn.functional.softplus(side(channels, signals) + 1).cumsum(dim=1) + 1e-8).sqrt()
            for side in (self.below, self.above)
        )
        return torch.stack([median - below, median, median + above], dim=1)


def pinball(quantiles: Tensor, differences: Tensor) -> Tensor:
    """(batch, horizon), given each step's true difference from the step before."""
    misses = differences.cumsum(dim=1)[:, None] - quantiles
    probabilities = torch.tensor(PROBABILITIES, device=misses.device)[:, None]
    return torch.maximum(probabilities * misses, (probabilities - 1) * misses).mean(dim=1)
