"""A recurrent text classifier."""

from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence

from freight.core import State
from freight.plugins.scorers.vocabulary import WordScorer


class BiLstm(WordScorer):
    """The last states of an LSTM that reads in both directions. Measures whatever its labels do."""

    units: PositiveInt = Field(64, description="The LSTM's units in each direction.")

    def network(self, state: State) -> nn.Module:
        return _BiLstm(self, self.vectors(state), len(state["classes"]))


class _BiLstm(nn.Module):
    def __init__(self, settings: BiLstm, vectors: nn.Embedding, classes: int) -> None:
        super().__init__()
        self.vectors = nn.Sequential(vectors, nn.Dropout(settings.dropout))
        self.lstm = nn.LSTM(settings.size, settings.units, bidirectional=True)
        self.head = nn.Sequential(nn.Dropout(settings.dropout), nn.Linear(2 * settings.units, classes))

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        packed = pack_padded_sequence(self.vectors(ids), mask.sum(dim=1).cpu(), batch_first=True, enforce_sorted=False)
        _, (last, _) = self.lstm(packed)
        logits: Tensor = self.head(last.transpose(0, 1).flatten(1))
        return logits
