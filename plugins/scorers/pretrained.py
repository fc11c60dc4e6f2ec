"""Scorers that use a Hugging Face sequence classifier as it is."""

from collections.abc import Callable, Sequence
from typing import Any

from pydantic import Field, PositiveInt
from torch import Tensor, nn, tensor
from transformers import AutoModelForSequenceClassification

from freight.core import Floats
from freight.plugins import hub
from freight.plugins.devices import device, ready_to_score
from freight.plugins.scorers.batches import by_length
from freight.plugins.scorers.cut_texts import CutTexts
from freight.plugins.scorers.from_hub import FromHub

# In these families the head reads only the first token, and these two modules end a layer's attention.
AFTER_ATTENTION = {"distilbert": ("attention.out_lin", "sa_layer_norm")} | dict.fromkeys(
    ("bert", "roberta", "xlm-roberta", "camembert", "electra"), ("attention.output.dense", "attention.output.LayerNorm")
)


class Pretrained(FromHub):
    batch_size: PositiveInt = Field(64, description="Texts scored at a time.")
    max_tokens: int = Field(128, ge=4, description="Longer texts are cut.")

    def outputs(self) -> list[str]:
        """The model's own names for its outputs."""
        names = hub.load_config(self.model).id2label
        return [str(names[place]) for place in range(len(names))]

    def reader(self, seconds: Sequence[str | None] = (None,)) -> Callable[[Sequence[str]], list[Floats]]:
        """A function from texts to logits (texts, outputs): once for each second text that follows them, or none."""
        tokenizer, dtype = hub.load_tokenizer(self.model), self.scoring_dtype()
        network = ready_to_score(hub.load_model(AutoModelForSequenceClassification, self.model, dtype))
        _finish_first_token_only(network)
        limit = min(self.max_tokens, tokenizer.model_max_length)
        # A decoder whose configuration names no padding token refuses any batch of more than one text.
        size = 1 if getattr(network.config.get_text_config(), "pad_token_id", None) is None else self.batch_size
        cut = CutTexts(limit)

        def encode(texts: Sequence[str], second: str | None, most: int) -> Any:
            seconds = [second] * len(texts) if second else None
            # A text that spells a special token, such as </s>, must stay text.
            return tokenizer(list(texts), seconds, truncation=True, max_length=most, split_special_tokens=True)

        def is_cut(text: str) -> bool:
            return any(len(encode([text], second, limit + 1)["input_ids"][0]) > limit for second in seconds)

        def logits_of(encoded: Any) -> Floats:
            def forward(rows: list[int]) -> Tensor:
                batch = {name: [values[row] for row in rows] for name, values in encoded.items()}
                logits: Tensor = network(**{name: tensor(part, device=device()) for name, part in batch.items()}).logits
                return logits

            # Even masked padding moves a deep model's scores by nearly as much as the audit allows.
            return by_length(list(map(len, encoded["input_ids"])), size, forward, may_pad=False, dtype=dtype)

        def read(texts: Sequence[str]) -> list[Floats]:
            encodings = [encode(texts, second, limit) for second in seconds]
            full = {row for encoding in encodings for row, ids in enumerate(encoding["input_ids"]) if len(ids) == limit}
            cut.report(sum(is_cut(texts[row]) for row in full))
            return [logits_of(encoded) for encoded in encodings]

        return read


def _finish_first_token_only(network: Any) -> None:
    """What follows the last layer's attention is three quarters of its work, and the other tokens' go unread."""
    for ending in AFTER_ATTENTION.get(network.config.model_type, ()):
        modules: list[nn.Module] = [module for name, module in network.named_modules() if name.endswith(ending)]
        modules[-1].register_forward_pre_hook(lambda _, inputs: inputs[0][:, :1])
