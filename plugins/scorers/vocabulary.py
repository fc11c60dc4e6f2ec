"""Scorers that learn their own word vectors, from the labelled texts alone."""

from collections import Counter
from collections.abc import Callable, Sequence

from pydantic import Field, PositiveFloat, PositiveInt
from torch import nn

from freight.core import State
from freight.plugins.scorers.batches import Ids
from freight.plugins.scorers.neural import NeuralScorer
from freight.plugins.scorers.tokens import words

UNKNOWN = 0


class WordScorer(NeuralScorer):
    """Measures whatever its labels do."""

    size: PositiveInt = Field(100, description="Numbers in a word's vector.")
    min_count: PositiveInt = Field(2, description="A word seen less often is unknown.")
    epochs: PositiveInt = 30
    patience: PositiveInt = 3
    learning_rate: PositiveFloat = 2e-3

    def tokens(self, text: str) -> list[str]:
        return words(text)[: self.max_tokens]

    def blueprint(self, texts: Sequence[str]) -> State:
        counts = Counter(token for text in texts for token in self.tokens(text))
        return {"vocabulary": sorted(token for token, count in counts.items() if count >= self.min_count)}

    def tokenizer(self, state: State) -> Callable[[Sequence[str]], Sequence[Ids]]:
        ids = {token: place for place, token in enumerate(state["vocabulary"], start=UNKNOWN + 1)}
        return lambda texts: [[ids.get(token, UNKNOWN) for token in self.tokens(text)] or [UNKNOWN] for text in texts]

    def vectors(self, state: State) -> nn.Embedding:
        vectors = nn.Embedding(len(state["vocabulary"]) + 1, self.size)
        nn.init.normal_(vectors.weight, std=0.1)
        return vectors
