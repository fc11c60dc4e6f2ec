"""A pretrained encoder, fine-tuned on the user's labels as in section 2.3.1 of the BDI paper."""

import json
from collections.abc import Callable, Sequence
from typing import Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from freight.core import ModelName, State
from freight.plugins import hub
from freight.plugins.scorers.batches import IGNORE_PADDING, Ids
from freight.plugins.scorers.from_hub import FromHub
from freight.plugins.scorers.neural import NeuralScorer, dense_head, mean_over


class EncoderNetwork(nn.Module):
    def __init__(self, config: Any, dropout: float, classes: int) -> None:
        super().__init__()
        self.encoder = AutoModel.from_config(config, trust_remote_code=False).float()
        # A few thousand headlines hold too few of the words to improve their vectors.
        self.encoder.get_input_embeddings().requires_grad_(False)
        self.head = dense_head(config.hidden_size, 256, dropout, classes)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        vectors = self.encoder(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        logits: Tensor = self.head(mean_over(vectors, mask))
        return logits


class Roberta(FromHub, NeuralScorer):
    """Measures whatever its labels do. The state holds the tokenizer too, so it needs no hub once trained."""

    model: ModelName = Field("FacebookAI/roberta-base", description="Any encoder on the hub, or a folder.")
    epochs: PositiveInt = 3
    learning_rate: PositiveFloat = 4e-5
    patience: PositiveInt = 2
    schedule: Literal["plateau", "linear"] = "linear"
    dropout: float = Field(0.1, ge=0, lt=1)

    def blueprint(self, texts: Sequence[str]) -> State:
        return {
            "config": hub.load_config(self.model).to_json_string(use_diff=False),
            "tokenizer": hub.load_tokenizer(self.model).backend_tokenizer.to_str(),
        }

    def tokenizer(self, state: State) -> Callable[[Sequence[str]], Sequence[Ids]]:
        tokenizer = Tokenizer.from_str(state["tokenizer"])
        tokenizer.no_padding()
        tokenizer.enable_truncation(self.max_tokens)
        return lambda texts: [encoded.ids for encoded in tokenizer.encode_batch(list(texts))]

    def network(self, state: State) -> nn.Module:
        config = AutoConfig.for_model(**json.loads(state["config"]))
        return EncoderNetwork(config, self.dropout, len(state["classes"]))

    def ignores_padding(self, state: State) -> bool:
        return json.loads(state["config"])["model_type"] in IGNORE_PADDING

    def pretrain(self, network: nn.Module, state: State, texts: Sequence[str], seed: int) -> None:
        pretrained = hub.load_model(AutoModel, self.model, optional="pooler")
        network.get_submodule("encoder").load_state_dict(pretrained.state_dict())


class Bert(Roberta):
    """The same method, starting from BERT."""

    model: ModelName = Field("google-bert/bert-base-uncased", description="Any encoder on the hub, or a folder.")
