"""Which labelled texts a scorer may learn from, and which are held out."""

import re

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.text import caseless
from freight.core.contract.views import Labelled

FEWEST_LABELS = 15  # so that one class is large enough to give a validation text


def wording(text: str) -> str:
    """The text without case, spacing and punctuation. Two texts are the same if their wordings are."""
    return re.sub(r"[\W_]+", "", caseless(text)) or text


def distinct(labels: pd.DataFrame) -> pd.DataFrame:
    """Each text once, with its first label, so that no text can be on both sides of a split."""
    repeated = labels["text"].map(wording).duplicated()
    if repeated.any():
        notice(f"Left out {repeated.sum():,} labelled texts that repeat an earlier one.")
    return labels[~repeated]


def hold_out(labels: pd.DataFrame, share: float, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rest, and that share of each class, drawn at random."""
    held = labels.groupby("class").sample(frac=share, random_state=np.random.default_rng(seed))
    return labels.drop(held.index), held.sort_index()


def for_learning(labels: pd.DataFrame, seed: int) -> tuple[Labelled, Labelled]:
    """Training and validation texts, eight to one: with a tenth tested, that is 80/10/10."""
    if len(labels) < FEWEST_LABELS or labels["class"].nunique() < 2:
        raise InputError(
            f"a scorer needs {FEWEST_LABELS} labelled texts of two classes to learn from, but "
            f"{len(labels)} of {labels['class'].nunique()} can be used. Add labels, or test from a later date.",
            key="data.labels",
        )
    parts = hold_out(labels, 1 / 9, seed)
    training, validation = (Labelled(tuple(part["text"]), part["class"].to_numpy(np.int64)) for part in parts)
    return training, validation
