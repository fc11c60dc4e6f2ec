"""A network as a third party might write it. It stands apart because torch is slow to import."""

import torch

from freight.plugins.forecasters.neural import NeuralForecaster


class Linear(NeuralForecaster):
    """A neural plugin is its network and nothing else."""

    def network(self, shape):
        return _Flat(shape.lookback * (sum(shape.groups) + shape.signals), shape.horizon)


class _Flat(torch.nn.Linear):
    def forward(self, channels, signals):
        return super().forward(torch.cat([channels, signals], dim=2).flatten(1))
