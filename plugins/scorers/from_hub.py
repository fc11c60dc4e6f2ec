"""What every scorer that stands on a pretrained model has: the model's name, and the precision in which it scores."""

from typing import Literal

import torch
from pydantic import Field

from freight.core import Classifier, ModelName, notice
from freight.plugins import hub
from freight.plugins.devices import has_bf16


class FromHub(Classifier):
    takes_gpu = True

    model: ModelName
    precision: Literal["float32", "bf16"] = Field(
        "float32",
        description="bf16 scores faster where the processor has it, and rounds more. Training is always in float32.",
    )

    def revision(self) -> str:
        """It also keeps the scores of a machine that lacks bf16 apart from those of one that has it."""
        return hub.revision(self.model) + (" without bf16" if self._lacks_bf16 else "")

    def scoring_dtype(self) -> torch.dtype:
        if self._lacks_bf16:
            notice(
                f'This machine has no instructions for bf16, so "{self.use}" scores in float32, which is faster here.'
            )
            return torch.float32
        return torch.bfloat16 if self.precision == "bf16" else torch.float32

    @property
    def _lacks_bf16(self) -> bool:
        return self.precision == "bf16" and not has_bf16()
