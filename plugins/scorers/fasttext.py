"""The fastText classifier of Joulin and others."""

from torch import Tensor, nn

from freight.core import State
from freight.plugins.scorers.neural import mean_over
from freight.plugins.scorers.tokens import with_pairs
from freight.plugins.scorers.vocabulary import WordScorer


class MeanNetwork(nn.Module):
    def __init__(self, vectors: nn.Embedding, head: nn.Module) -> None:
        super().__init__()
        self.vectors, self.head = vectors, head

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        logits: Tensor = self.head(mean_over(self.vectors(ids), mask))
        return logits


class FastText(WordScorer):
    """A linear layer on the mean vector of a text's words and word pairs. Measures whatever its labels do."""

    def tokens(self, text: str) -> list[str]:
        return with_pairs(super().tokens(text))

    def network(self, state: State) -> nn.Module:
        head = nn.Sequential(nn.Dropout(self.dropout), nn.Linear(self.size, len(state["classes"])))
        return MeanNetwork(self.vectors(state), head)
