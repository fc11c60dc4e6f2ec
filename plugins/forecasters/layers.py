"""The gated encoder and the decoder of the BDI paper, section 2.6."""

from typing import Literal

from torch import Tensor, nn

Cell = Literal["rnn", "bigru", "bilstm"]
CELLS = {"rnn": nn.RNN, "bigru": nn.GRU, "bilstm": nn.LSTM}


class GatedEncoder(nn.Module):
    """Each direction's last state, times a gate made from the signals' means. No signals, no gate."""

    def __init__(self, cell: Cell, channels: int, units: int, signals: int) -> None:
        super().__init__()
        directions = 1 if cell == "rnn" else 2
        self.recurrent = CELLS[cell](channels, units, batch_first=True, bidirectional=directions == 2)
        self.gate = nn.Sequential(nn.Linear(signals, units), nn.Sigmoid()) if signals else None
        self.size = directions * units

    def forward(self, channels: Tensor, signals: Tensor) -> Tensor:
        _, last = self.recurrent(channels)
        state: Tensor = last[0] if isinstance(last, tuple) else last  # (directions, batch, units)
        if self.gate is not None:
            state = state * self.gate(signals.mean(dim=1))
        return state.transpose(0, 1).flatten(1)


class Decoder(nn.Module):
    """A GRU that reads the encoded state at every step, and one dense layer for all steps."""

    def __init__(self, size: int, units: int, horizon: int) -> None:
        super().__init__()
        self.recurrent = nn.GRU(size, units, batch_first=True)
        self.dense = nn.Linear(units, 1)
        self.horizon = horizon

    def forward(self, encoded: Tensor) -> Tensor:
        steps, _ = self.recurrent(encoded[:, None].expand(-1, self.horizon, -1))
        differences: Tensor = self.dense(steps)[..., 0]
        return differences
