"""Scorers that use a Hugging Face sequence classifier as it is."""

from collections.abc import Callable, Sequence
from typing import Any

from pydantic import Field, PositiveInt
from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification

from freight.core import Classifier, Floats, ModelName
from freight.plugins import hub
from freight.plugins.scorers.batches import by_length, padded
from freight.plugins.training import device

# In these families the head reads only the first token, and this module ends a layer's attention.
AFTER_ATTENTION = {"distilbert": "sa_layer_norm"} | dict.fromkeys(
    ("bert", "roberta", "xlm-roberta", "camembert", "electra"), "attention.output.LayerNorm"
)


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
        _finish_first_token_only(network)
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


def _finish_first_token_only(network: Any) -> None:
    """The last layer's feed-forward part is two thirds of its work, and the other tokens' results go unread."""
    if ending := AFTER_ATTENTION.get(network.config.model_type):
        norms: list[nn.Module] = [module for name, module in network.named_modules() if name.endswith(ending)]
        norms[-1].register_forward_pre_hook(lambda _, inputs: inputs[0][:, :1])
