"""The single-encoder networks of the BDI paper's Table 7."""

from pydantic import Field
from torch import nn

from freight.plugins.forecasters.gated import Cell, EncoderDecoder, GatedForecaster
from freight.plugins.forecasters.neural import Shape


class Recurrent(GatedForecaster):
    """One encoder for every channel. Signals that no fusion moves into the groups gate it."""

    encoder: Cell = Field("bigru", description="The kind of encoder.")

    @property
    def tells_groups_apart(self) -> bool:
        return bool(self.season)  # Each group brings the season's channels along.

    def network(self, shape: Shape) -> nn.Module:
        return EncoderDecoder([(self.encoder, range(sum(shape.groups)))], self, shape)
