"""The BDI paper's dual-sentiment gated network."""

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from freight.plugins.forecasters.layers import Cell, Decoder, GatedEncoder
from freight.plugins.forecasters.neural import NeuralForecaster, Shape


class DualGated(NeuralForecaster):
    """An encoder and a gate for each group, and one decoder.

    An empty group has no encoder. Without a splitter, both encoders read the one group.
    """

    low: Cell = Field("bigru", description="The encoder of the low-complexity group.")
    high: Cell = Field("bilstm", description="The encoder of the high-complexity group.")
    units: PositiveInt = Field(64, description="In each direction of each encoder, and in each gate.")
    decoder_units: PositiveInt = 128

    @property
    def reads(self) -> frozenset[str]:
        return super().reads | {"gates"}

    def network(self, shape: Shape) -> nn.Module:
        return _Network(self, shape)


class _Network(nn.Module):
    def __init__(self, settings: DualGated, shape: Shape) -> None:
        super().__init__()
        total = sum(shape.groups)
        spans = [(settings.low, 0, shape.groups[0]), (settings.high, total - shape.groups[-1], total)]
        self.columns = [slice(start, stop) for _, start, stop in spans if stop > start]
        encoders = [
            GatedEncoder(cell, stop - start, settings.units, shape.signals)
            for cell, start, stop in spans
            if stop > start
        ]
        self.encoders = nn.ModuleList(encoders)
        self.decoder = Decoder(sum(encoder.size for encoder in encoders), settings.decoder_units, shape.horizon)

    def forward(self, channels: Tensor, signals: Tensor) -> Tensor:
        pairs = zip(self.encoders, self.columns, strict=True)
        differences: Tensor = self.decoder(torch.hstack([encode(channels[..., own], signals) for encode, own in pairs]))
        return differences
