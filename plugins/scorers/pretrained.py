"""Scorers that use a Hugging Face sequence classifier as it is."""

from collections.abc import Callable, Sequence

from pydantic import Field, PositiveInt
from torch import Tensor
from transformers import AutoModelForSequenceClassification

from freight.core import Classifier, Floats, ModelName
from freight.plugins import hub
from freight.plugins.scorers.batches import by_length, padded
from freight.plugins.training import device


class Pretrained(Classifier):
    model: ModelName
    batch_size: PositiveInt = Field(64, description="Texts scored at a time.")
    max_tokens: int = Field(128, ge=4, description="Longer texts are cut.")

    def revision(self) -> str:
        return hub.revision(self.model)

    def outputs(self) -> list[str]:
        """The model's own names for its outputs."""
        names = hub.load_config(self.model).id2label
        return [str(names[place]) for place in range(len(names))]

    def reader(self) -> Callable[[Sequence[str], str | None], Floats]:
        """A function from texts, each followed by one second text or by none, to logits (texts, outputs)."""
        tokenizer = hub.load_tokenizer(self.model)
        network = hub.load_model(AutoModelForSequenceClassification, self.model).to(device()).eval()
        limit = min(self.max_tokens, tokenizer.model_max_length)

        def read(texts: Sequence[str], second: str | None) -> Floats:
            # A text that spells a special token, such as </s>, must stay text.
            encoded = tokenizer(
                list(texts),
                [second] * len(texts) if second else None,
                truncation=True,
                max_length=limit,
                split_special_tokens=True,
            )

            def forward(rows: list[int]) -> Tensor:
                batch = {
                    name: padded([values[row] for row in rows], tokenizer.pad_token_id if name == "input_ids" else 0)
                    for name, values in encoded.items()
                }
                logits: Tensor = network(**{name: part.to(device()) for name, part in batch.items()}).logits
                return logits

            return by_length([len(ids) for ids in encoded["input_ids"]], self.batch_size, forward)

        return read
