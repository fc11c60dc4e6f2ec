"""The BDI paper's dual-sentiment gated network."""

from pydantic import Field
from torch import nn

from freight.plugins.forecasters.gated import Cell, EncoderDecoder, GatedForecaster
from freight.plugins.forecasters.neural import Shape


class DualGated(GatedForecaster):
    """An encoder and a gate for each group, and one decoder.

    An empty group has no encoder. Without a splitter, both encoders read the one group.
    """

    low: Cell = Field("bigru", description="The encoder of the low-complexity group.")
    high: Cell = Field("bilstm", description="The encoder of the high-complexity group.")

    def network(self, shape: Shape) -> nn.Module:
        total = sum(shape.groups)
        encoders = [(self.low, range(shape.groups[0])), (self.high, range(total - shape.groups[-1], total))]
        return EncoderDecoder([(cell, channels) for cell, channels in encoders if channels], self, shape)
