"""Any Hugging Face sentiment classifier."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.special import softmax

from freight.core import CLASSES, Floats, InputError, ModelName, State, suggest
from freight.plugins import hub
from freight.plugins.scorers.pretrained import Pretrained

MEANINGS = {"neg": "negative", "bear": "negative", "neu": "neutral", "pos": "positive", "bull": "positive"}


class Transformer(Pretrained):
    """Measures what its model was trained on, which is mostly tone: a blocked canal is bad news to it."""

    model: ModelName = Field("ProsusAI/finbert", description="A classifier on the hub, or a folder.")
    labels: dict[str, Literal["negative", "neutral", "positive"]] = Field(
        default_factory=dict, description="What the model's labels mean, where their names do not say."
    )

    def classifier(self, state: State) -> Callable[[Sequence[str]], Floats]:
        read, meanings = self.reader(), self._meanings()
        return lambda texts: softmax(read(texts)[0], axis=1) @ meanings

    def _meanings(self) -> Floats:
        """(outputs, 3). Models order their labels differently, so each is mapped by its name."""
        outputs = self.outputs()
        for name in self.labels:
            if name not in outputs:
                raise InputError(f'"{self.model}" has no label "{name}". {suggest(name, outputs)}', hub.KEY)
        meanings = [self.labels.get(name) or _meaning(name) for name in outputs]
        if None in meanings or not {"negative", "positive"} <= set(meanings):
            raise InputError(
                f'"{self.model}" calls its labels {", ".join(outputs)}, which does not say which is negative and '
                f"which positive. Say so, as in labels: {{{outputs[0]}: negative, {outputs[-1]}: positive}}.",
                hub.KEY,
            )
        return np.array([[meaning == name for name in CLASSES] for meaning in meanings], dtype=np.float64)


def _meaning(name: str) -> str | None:
    plain = name.casefold().removeprefix("very ")
    return next((meaning for start, meaning in MEANINGS.items() if plain.startswith(start)), None)
