"""Texts as batches of similar length, which spend next to nothing on padding."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import Sampler

from freight.core import Floats
from freight.plugins.devices import deterministic_kernels, device

Ids = Sequence[int]
Forward = Callable[[list[int]], Tensor]

BUSY_TOKENS = 128  # With fewer in a batch, a core waits for the weights.

# The Hugging Face model types that padding after a text is known to leave alone. Others read the last token (XLNet,
# GPT-2) or mix neighbours in (FNet, ConvBERT), so they are scored without padding.
IGNORE_PADDING = frozenset({"bart", "bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta"})


def padded(texts: Sequence[Ids], padding: int) -> Tensor:
    """(texts, tokens)"""
    return pad_sequence([torch.tensor(ids) for ids in texts], batch_first=True, padding_value=padding)


class SimilarLengths(Sampler[list[int]]):
    """Random batches: texts are sorted by length within pools of twenty batches."""

    def __init__(self, texts: Sequence[Ids], size: int) -> None:
        self.lengths, self.size = torch.tensor([len(ids) for ids in texts]), size

    def __len__(self) -> int:
        return math.ceil(len(self.lengths) / self.size)

    def __iter__(self) -> Iterator[list[int]]:
        pools = torch.randperm(len(self.lengths)).split(20 * self.size)
        ordered = torch.cat([pool[self.lengths[pool].argsort(stable=True)] for pool in pools])
        batches = ordered.split(self.size)
        return (batches[place].tolist() for place in torch.randperm(len(batches)))


def by_length(lengths: Sequence[int], size: int, forward: Forward, may_pad: bool, dtype: torch.dtype) -> Floats:
    """Call `forward` with the rows of each batch, and return its results in the rows' own order.

    Unless it `may_pad`, the texts of a batch all have the very same length.

    A batch's shape decides in which order the kernels add. In float32 that moves a score's last bits, but in bfloat16
    its second digit, and a later headline would then change an earlier one's score. So there a text's own length
    decides the whole shape: nothing is padded, and a batch that is not full is filled with repeats.
    """
    order, is_coarse, results = np.argsort(lengths, kind="stable"), dtype != torch.float32, []
    pools = [order] if may_pad and not is_coarse else np.split(order, np.flatnonzero(np.diff(np.sort(lengths))) + 1)
    with torch.inference_mode(), deterministic_kernels():
        for pool in pools:
            count = _filled_size(lengths[pool[0]], size) if is_coarse else size
            for rows in np.split(pool, range(count, len(pool), count)):
                batch = np.resize(rows, count) if is_coarse else rows
                results.append(forward(batch.tolist())[: len(rows)].cpu())
    return torch.cat(results).double().numpy()[np.argsort(order)]


def _filled_size(length: int, size: int) -> int:
    """Repeats are wasted work, so a CPU takes no more texts than keep it busy."""
    return min(size, math.ceil(BUSY_TOKENS / max(length, 1))) if device().type == "cpu" else size
