"""The gated encoder and the decoder of the BDI paper, section 2.6."""

from collections.abc import Sequence
from typing import Literal

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from freight.plugins.forecasters.gru import gru_states
from freight.plugins.forecasters.neural import NeuralForecaster, Shape

Cell = Literal["rnn", "gru", "lstm", "bigru", "bilstm"]
CELLS = {"rnn": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM, "bigru": nn.GRU, "bilstm": nn.LSTM}


class GatedForecaster(NeuralForecaster):
    most_groups = 3

    units: PositiveInt = Field(64, description="Units in each direction of an encoder, and in its gate.")
    decoder_units: PositiveInt = Field(128, description="Units in the decoder's GRU.")

    @property
    def reads(self) -> frozenset[str]:
        return super().reads | {"gates"}


class GatedEncoder(nn.Module):
    """Each direction's last state, times a gate made from the signals' means. No signals, no gate."""

    def __init__(self, cell: Cell, channels: int, units: int, signals: int) -> None:
        super().__init__()
        directions = 2 if cell.startswith("bi") else 1
        self.recurrent = CELLS[cell](channels, units, batch_first=True, bidirectional=directions == 2)
        self.gate = nn.Sequential(nn.Linear(signals, units), nn.Sigmoid()) if signals else None
        self.size = directions * units

    def forward(self, channels: Tensor, signals: Tensor) -> Tensor:
        if isinstance(self.recurrent, nn.GRU) and _trains_on_cpu(self, channels):
            last = gru_states(self.recurrent, channels, channels.shape[1])[:, -1]
        else:
            _, last = self.recurrent(channels)
        state: Tensor = last[0] if isinstance(last, tuple) else last  # (directions, batch, units)
        if self.gate is not None:
            state = state * self.gate(signals.mean(dim=1))
        return state.transpose(0, 1).flatten(1)


class EncoderDecoder(nn.Module):
    """Encoders, each on its own channels. A GRU reads their states at every step, and one dense layer follows."""

    def __init__(self, encoders: Sequence[tuple[Cell, range]], settings: GatedForecaster, shape: Shape) -> None:
        super().__init__()
        built = [GatedEncoder(cell, len(columns), settings.units, shape.signals) for cell, columns in encoders]
        self.encoders, self.channels = (
            nn.ModuleList(built),
            [slice(columns.start, columns.stop) for _, columns in encoders],
        )
        self.decoder = nn.GRU(sum(encoder.size for encoder in built), settings.decoder_units, batch_first=True)
        self.dense = nn.Linear(settings.decoder_units, 1)
        self.horizon = shape.horizon

    def forward(self, channels: Tensor, signals: Tensor) -> Tensor:
        pairs = zip(self.encoders, self.channels, strict=True)
        encoded = torch.hstack([encode(channels[..., columns], signals) for encode, columns in pairs])
        if _trains_on_cpu(self, encoded):
            steps = gru_states(self.decoder, encoded[:, None], self.horizon)[0].transpose(0, 1)
        else:
            steps, _ = self.decoder(encoded[:, None].expand(-1, self.horizon, -1))
        differences: Tensor = self.dense(steps)[..., 0]
        return differences


def _trains_on_cpu(network: nn.Module, inputs: Tensor) -> bool:
    """A GPU has its own kernel for a GRU. A trained network keeps torch's too, and so the points it was saved with."""
    return network.training and inputs.is_cpu
