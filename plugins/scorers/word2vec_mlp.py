"""Static word vectors and a multilayer perceptron."""

from collections.abc import Sequence

import torch
from torch import nn

from freight.core import InputError, State
from freight.plugins.scorers.fasttext import MeanNetwork
from freight.plugins.scorers.neural import dense_head
from freight.plugins.scorers.vocabulary import WordScorer


class Word2vecMlp(WordScorer):
    """Dense layers on the mean of frozen skip-gram vectors. Measures whatever its labels do."""

    def network(self, state: State) -> nn.Module:
        head = dense_head(self.size, 128, self.dropout, len(state["classes"]))
        return MeanNetwork(self.vectors(state).requires_grad_(False), head)

    def pretrain(self, network: nn.Module, state: State, texts: Sequence[str], seed: int) -> None:
        try:
            from gensim.models import Word2Vec  # Only training needs it, so a saved scorer works without it.
        except ImportError as error:
            raise InputError(
                "word2vec-mlp needs the package gensim, which freight installs only on Python 3.13 or older. "
                "Use such a Python, or the scorer fasttext.",
                "model.scorer",
            ) from error
        sentences = self.tokenizer(state)(texts)
        learned = Word2Vec(sentences, vector_size=self.size, sg=1, min_count=1, epochs=30, seed=seed, workers=1).wv
        network.get_parameter("vectors.weight")[learned.index_to_key] = torch.tensor(learned.vectors)
