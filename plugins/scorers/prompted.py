"""The user's own question, put to an instruction-tuned model."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
import torch
from pydantic import Field, PositiveInt, field_validator
from scipy.special import softmax
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

from freight.core import CLASSES, Floats, InputError, ModelName, State
from freight.plugins import hub
from freight.plugins.devices import device, ready_to_score
from freight.plugins.scorers.batches import by_length
from freight.plugins.scorers.cut_texts import CutTexts
from freight.plugins.scorers.from_hub import FromHub

Tokens = tuple[int, ...]
MESSAGE = "0123456789"  # stands for the message while the model's own frame is put around it
DAY = "01 Jan 2025"  # Some chat templates would tell the model today's date, and so change its scores overnight.


class Prompted(FromHub):
    """Measures whatever the question asks. It reads how likely each answer is, and generates no text."""

    model: ModelName = Field(
        "Qwen/Qwen2.5-1.5B-Instruct", description="A causal or encoder-decoder model on the hub, or a folder."
    )
    question: str = Field(
        "Does this headline mean higher or lower freight rates?",
        min_length=1,
        max_length=2000,
        description="What to ask about each headline.",
    )
    answers: dict[str, Literal["negative", "neutral", "positive"]] = Field(
        {"higher": "positive", "lower": "negative", "neither": "neutral"},
        max_length=10,
        description="The answers on offer, and what each means.",
    )
    batch_size: PositiveInt = Field(16, description="Texts scored at a time.")
    max_tokens: int = Field(128, ge=4, description="Longer texts are cut; the question never is.")

    @field_validator("answers")
    @classmethod
    def _a_choice(cls, answers: dict[str, str]) -> dict[str, str]:
        if len(set(answers.values())) < 2:
            raise ValueError("give answers of two meanings at least, such as {yes: positive, no: negative}")
        return answers

    def classifier(self, state: State) -> Callable[[Sequence[str]], Floats]:
        tokenizer, two_parts = hub.load_tokenizer(self.model), hub.load_config(self.model).is_encoder_decoder
        continues = not (two_parts or tokenizer.chat_template)  # Its answer goes on in the prompt's last line.
        opening, closing = _frame(tokenizer)
        asking = f"\n\n{self.question}\nAnswer with one of: {', '.join(self.answers)}." + "\nAnswer:" * continues
        opening, closing = opening + _plain(tokenizer, "Headline:\n"), _plain(tokenizer, asking) + closing
        meanings = self._meanings(tokenizer, " " * continues)
        auto = AutoModelForSeq2SeqLM if two_parts else AutoModelForCausalLM
        dtype = self.scoring_dtype()
        network, cut = ready_to_score(hub.load_model(auto, self.model, dtype)), CutTexts(self.max_tokens)

        def classify(texts: Sequence[str]) -> Floats:
            read = [_plain(tokenizer, text) for text in texts]
            cut.report(sum(len(tokens) > self.max_tokens for tokens in read))
            prompts = [opening + tokens[: self.max_tokens] + closing for tokens in read]

            def forward(rows: list[int]) -> Tensor:
                batch = torch.tensor([prompts[row] for row in rows], device=device())
                return _log_probabilities(network, batch, list(meanings))

            logs = by_length(list(map(len, prompts)), self.batch_size, forward, may_pad=False, dtype=dtype)
            probabilities: Floats = softmax(logs, axis=1) @ np.eye(len(CLASSES))[list(meanings.values())]
            return probabilities

        return classify

    def _meanings(self, tokenizer: Any, space: str) -> dict[Tokens, int]:
        """The class of each answer, with or without a capital, by as many of its tokens as tell it from the others."""
        spellings = [
            (answer, _plain(tokenizer, space + spelling), CLASSES.index(meaning))
            for answer, meaning in self.answers.items()
            for spelling in (answer, answer[:1].upper() + answer[1:])
        ]
        meanings = {}
        for answer, tokens, meaning in spellings:
            others = [other for _, other, means in spellings if means != meaning]
            starts = (tokens[:count] for count in range(1, len(tokens) + 1) if tokenizer.decode(tokens[:count]).strip())
            start = next((start for start in starts if all(other[: len(start)] != start for other in others)), None)
            if start and tokenizer.unk_token_id not in start:
                meanings[start] = meaning
            elif tokens == _plain(tokenizer, space + answer):
                raise InputError(
                    f'"{self.model}" cannot spell the answer "{answer}", or cannot tell it from the start of another. '
                    "Choose other `answers`, or a model that knows their language.",
                    hub.KEY,
                )
        return meanings


def _plain(tokenizer: Any, text: str) -> Tokens:
    """A text that spells a special token must not end the message. Some vocabularies find one even when told not to."""
    tokens = tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False)["input_ids"]
    special = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
    return tuple(token for token in tokens if token not in special)


def _frame(tokenizer: Any) -> tuple[Tokens, Tokens]:
    """What the model expects before a user's message, and between that and its answer."""
    if tokenizer.chat_template:
        chat = [{"role": "user", "content": MESSAGE}]
        options = {"add_generation_prompt": True, "enable_thinking": False, "date_string": DAY}
        parts = tokenizer.apply_chat_template(chat, tokenize=False, **options).split(MESSAGE)
        before, after = tokenizer(parts, add_special_tokens=False)["input_ids"]
        return tuple(before), tuple(after)
    framed = tokenizer(MESSAGE, return_special_tokens_mask=True)
    tokens, added = tuple(framed["input_ids"]), framed["special_tokens_mask"]
    return tokens[: added.index(0)], tokens[len(added) - added[::-1].index(0) :]


def _log_probabilities(network: Any, prompts: Tensor, answers: Sequence[Tokens]) -> Tensor:
    """(prompts, answers). Answers that differ only in their last token share a pass, so there is mostly one."""
    passes = {}
    for begun in {answer[:-1] for answer in answers}:
        said = prompts.new_tensor(begun).expand(len(prompts), -1)
        if network.config.is_encoder_decoder:
            start = torch.full_like(prompts[:, :1], network.generation_config.decoder_start_token_id)
            result = network(input_ids=prompts, decoder_input_ids=torch.cat([start, said], dim=1), use_cache=False)
        else:
            result = network(input_ids=torch.cat([prompts, said], 1), logits_to_keep=len(begun) + 1, use_cache=False)
        passes[begun] = result.logits[:, -len(begun) - 1 :].float().log_softmax(dim=2)
    return torch.stack([passes[answer[:-1]][:, range(len(answer)), answer].sum(dim=1) for answer in answers], dim=1)
