"""Kim's convolutional text classifier."""

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from freight.core import State
from freight.plugins.scorers.vocabulary import WordScorer


class TextCnn(WordScorer):
    """The strongest answer of each filter anywhere in the text. Measures whatever its labels do."""

    widths: tuple[PositiveInt, ...] = Field((2, 3, 4), min_length=1, description="Words under one filter.")
    filters: PositiveInt = Field(100, description="Filters of each width.")

    def network(self, state: State) -> nn.Module:
        return _TextCnn(self, self.vectors(state), len(state["classes"]))


class _TextCnn(nn.Module):
    def __init__(self, settings: TextCnn, vectors: nn.Embedding, classes: int) -> None:
        super().__init__()
        self.vectors = vectors
        self.filters = nn.ModuleList(
            nn.Conv1d(settings.size, settings.filters, width, padding=width - 1) for width in settings.widths
        )
        self.head = nn.Sequential(
            nn.Dropout(settings.dropout), nn.Linear(settings.filters * len(self.filters), classes)
        )

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        real = mask[:, None]  # (texts, 1, tokens): padding must not reach the result
        vectors = self.vectors(ids).transpose(1, 2) * real
        answers = [(layer(vectors)[..., : ids.shape[1]].relu() * real).amax(dim=2) for layer in self.filters]
        logits: Tensor = self.head(torch.hstack(answers))
        return logits
