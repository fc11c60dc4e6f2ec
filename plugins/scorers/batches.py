"""Texts as batches of similar length, which spend next to nothing on padding."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import Sampler

from freight.core import Floats
from freight.plugins.devices import deterministic_kernels

Ids = Sequence[int]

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


def by_length(lengths: Sequence[int], size: int, forward: Callable[[list[int]], Tensor], may_pad: bool) -> Floats:
    """Call `forward` with the rows of each batch, and return its results in the rows' own order.

    Unless it `may_pad`, the texts of a batch all have the very same length.
    """
    order = np.argsort(lengths, kind="stable")
    pools = [order] if may_pad else np.split(order, np.flatnonzero(np.diff(np.sort(lengths))) + 1)
    with torch.inference_mode(), deterministic_kernels():
        results = [forward(pool[at : at + size].tolist()).cpu() for pool in pools for at in range(0, len(pool), size)]
    return torch.cat(results).double().numpy()[np.argsort(order)]
