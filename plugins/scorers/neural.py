"""The path that every neural scorer takes from labelled texts to probabilities."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.utils.data import DataLoader

from freight.core import Classifier, Floats, Ints, Labelled, State
from freight.plugins.devices import device, ready_to_score
from freight.plugins.scorers.batches import Ids, SimilarLengths, by_length, padded
from freight.plugins.scorers.cut_texts import CutTexts
from freight.plugins.training import Lesson, Loss, Training, restore

PADDING = -1


class NeuralScorer(Classifier, Training):
    """A subclass supplies a tokenizer and a network from `(ids, mask)` to one logit for each class."""

    learns = True

    batch_size: PositiveInt = 32
    weight_decay: float = Field(0.01, ge=0, description="Above 0, Adam becomes AdamW.")
    dropout: float = Field(0.3, ge=0, lt=1, description="The share of units dropped in training.")
    loss: Literal["cross-entropy", "balanced", "focal"] = Field(
        "cross-entropy", description="With balanced each class counts alike, and with focal the hard texts count more."
    )
    max_tokens: int = Field(128, ge=4, description="Longer texts are cut.")

    @abstractmethod
    def blueprint(self, texts: Sequence[str]) -> State:
        """What it takes to build the tokenizer and the network again, such as a vocabulary."""

    @abstractmethod
    def tokenizer(self, state: State) -> Callable[[Sequence[str]], Sequence[Ids]]:
        """A function that gives each text at least one id."""

    @abstractmethod
    def network(self, state: State) -> nn.Module:
        """With random weights, and `len(state["classes"])` outputs."""

    def pretrain(self, network: nn.Module, state: State, texts: Sequence[str], seed: int) -> None:
        """Give the network the weights that training starts from."""

    def ignores_padding(self, state: State) -> bool:
        """Whether the mask keeps padding out of the network's result. If not, texts are scored without padding."""
        return True

    def scoring_dtype(self) -> torch.dtype:
        return torch.float32

    def fit(self, training: Labelled, validation: Labelled, seed: int) -> State:
        from freight.plugins.lightning_loop import train

        classes = np.union1d(training.classes, validation.classes)
        state = {"classes": classes, **self.blueprint(training.texts)}
        tokenize, texts = self.tokenizer(state), [*training.texts, *validation.texts]
        CutTexts(self.max_tokens, "Labelled").report(self._cut_counter(state)(texts, tokenize(texts)))

        def batches(part: Labelled) -> DataLoader[Any]:
            ids = tokenize(part.texts)
            rows: Any = list(zip(ids, np.searchsorted(classes, part.classes), strict=True))
            return DataLoader(rows, batch_sampler=SimilarLengths(ids, self.batch_size), collate_fn=_collate)

        def build() -> nn.Module:
            network = self.network(state)
            self.pretrain(network, state, training.texts, seed)
            return network

        lesson = Lesson(build, self.criterion(np.searchsorted(classes, training.classes), len(classes)), self, seed)
        return state | train(lesson, batches(training), batches(validation))

    def criterion(self, places: Ints, classes: int) -> Loss:
        """The mean loss of a batch's logits. `places` are the classes of the training texts."""
        if self.loss == "cross-entropy":
            return nn.functional.cross_entropy
        weights = torch.tensor(len(places) / (classes * np.bincount(places, minlength=classes).clip(min=1))).float()

        def weighted(logits: Tensor, wanted: Tensor) -> Tensor:
            losses = nn.functional.cross_entropy(logits, wanted, reduction="none")
            if self.loss == "balanced":
                return (weights.to(logits.device)[wanted] * losses).mean()
            return ((1 - (-losses).exp()) ** 2 * losses).mean()  # Lin and others' focal loss, with γ = 2

        return weighted

    def training_loss(self, state: State) -> float:
        return float(state["training_loss"])

    def classifier(self, state: State) -> Callable[[Sequence[str]], Floats]:
        tokenize = self.tokenizer(state)
        network, dtype = restore(lambda: self.network(state), state), self.scoring_dtype()
        for weight in network.parameters():  # but not the buffers, whose frequencies of positions need every digit
            weight.data = weight.data.to(dtype)
        network = ready_to_score(network)
        may_pad = self.ignores_padding(state)
        count_cut = self._cut_counter(state)
        cut = CutTexts(self.max_tokens)

        def classify(texts: Sequence[str]) -> Floats:
            ids = tokenize(texts)
            cut.report(count_cut(texts, ids))

            def forward(rows: list[int]) -> Tensor:
                logits: Tensor = network(*(part.to(device()) for part in _inputs([ids[row] for row in rows])))
                return logits.float().softmax(dim=1)

            probabilities = np.zeros((len(texts), 3))
            probabilities[:, state["classes"]] = by_length(list(map(len, ids)), 64, forward, may_pad, dtype)
            return probabilities

        return classify

    def _cut_counter(self, state: State) -> Callable[[Sequence[str], Sequence[Ids]], int]:
        """A function from texts and their ids to the number that were cut: a higher limit gives those more ids."""
        tokenize = self.model_copy(update={"max_tokens": self.max_tokens + 1}).tokenizer(state)
        return lambda texts, ids: sum(
            len(kept) >= self.max_tokens and len(tokenize([text])[0]) > len(kept)
            for text, kept in zip(texts, ids, strict=True)
        )


def dense_head(inputs: int, hidden: int, dropout: float, classes: int) -> nn.Module:
    """Two dense layers with dropout between them."""
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Dropout(dropout), nn.Linear(hidden, classes))


def mean_over(vectors: Tensor, mask: Tensor) -> Tensor:
    """(texts, tokens, size) to (texts, size), without the padding."""
    return (vectors * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


def _inputs(texts: Sequence[Ids]) -> tuple[Tensor, Tensor]:
    ids = padded(texts, PADDING)
    return ids.clamp(min=0), ids != PADDING


def _collate(rows: Sequence[tuple[Ids, int]]) -> tuple[Tensor, ...]:
    return *_inputs([ids for ids, _ in rows]), torch.tensor([place for _, place in rows])
