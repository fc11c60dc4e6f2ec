"""Direction without labels."""

from collections.abc import Callable, Sequence

import numpy as np
from pydantic import Field
from scipy.special import softmax

from freight.core import Floats, InputError, ModelName, State
from freight.plugins import hub
from freight.plugins.scorers.pretrained import Pretrained


class ZeroShot(Pretrained):
    """How much more a headline entails one hypothesis than the other. Measures stated direction, not causes."""

    model: ModelName = Field("facebook/bart-large-mnli", description="An entailment model on the hub, or a folder.")
    positive: str = Field("Freight rates rise.", min_length=1, description="What good news means to you.")
    negative: str = Field("Freight rates fall.", min_length=1, description="What bad news means to you.")

    def classifier(self, state: State) -> Callable[[Sequence[str]], Floats]:
        read, outputs = self.reader((self.negative, self.positive)), self.outputs()
        entailment = [place for place, name in enumerate(outputs) if name.casefold().startswith("entail")]
        if len(entailment) != 1:
            raise InputError(
                f'"{self.model}" has the labels {", ".join(outputs)}, and none for entailment. '
                "Name a model trained on natural language inference, such as facebook/bart-large-mnli.",
                hub.KEY,
            )

        def classify(texts: Sequence[str]) -> Floats:
            down, up = (softmax(logits, axis=1)[:, entailment[0]] for logits in read(texts))
            # Neutral is entailing neither or both, so the score comes to up − down.
            return np.column_stack([down * (1 - up), down * up + (1 - down) * (1 - up), up * (1 - down)])

        return classify
