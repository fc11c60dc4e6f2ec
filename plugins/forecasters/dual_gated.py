"""The BDI paper's dual-sentiment gated network."""

from itertools import accumulate, pairwise

from pydantic import Field
from torch import nn

from freight.core import Layout
from freight.plugins.forecasters.gated import Cell, EncoderDecoder, GatedForecaster
from freight.plugins.forecasters.groups import check_mid
from freight.plugins.forecasters.neural import Shape


class DualGated(GatedForecaster):
    """An encoder and a gate for each group, and one decoder.

    An empty group has no encoder. Without a splitter, both encoders read the one group.
    """

    low: Cell = Field("bigru", description="The encoder of the low-complexity group.")
    mid: Cell | None = Field(None, description="The encoder of the middle one of three groups; by default as `low`.")
    high: Cell = Field("bilstm", description="The encoder of the high-complexity group.")

    def check(self, layout: Layout) -> None:
        super().check(layout)
        check_mid(self.mid, layout)

    def network(self, shape: Shape) -> nn.Module:
        columns = [range(*ends) for ends in pairwise(accumulate(shape.groups, initial=0))]
        middle = [(self.mid or self.low, channels) for channels in columns[1:-1]]
        encoders = [(self.low, columns[0]), *middle, (self.high, columns[-1])]
        return EncoderDecoder([(cell, channels) for cell, channels in encoders if channels], self, shape)
