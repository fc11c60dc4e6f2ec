"""Which headlines are about a subject."""

import re
from collections.abc import Sequence

import pandas as pd

from freight.core.contract.text import caseless


def mentions(texts: "pd.Series[str]", keywords: Sequence[str]) -> "pd.Series[bool]":
    """A keyword must start a word, so "port" finds "ports" but not "report". Chinese has no such edges."""
    starts = (("(?<![a-z])" if word[0].isascii() else "") + re.escape(word) for word in map(_comparable, keywords))
    pattern = re.compile("|".join(starts))
    return texts.map(lambda text: bool(pattern.search(_comparable(text)))).astype(bool)


def _comparable(text: str) -> str:
    """Caseless, and with one i. Turkish has it with a dot and without, in both cases."""
    return caseless(text).replace("i\N{COMBINING DOT ABOVE}", "i").replace("\N{LATIN SMALL LETTER DOTLESS I}", "i")
