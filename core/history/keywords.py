"""Which headlines are about a subject."""

import re
from collections.abc import Sequence

import pandas as pd

from freight.core.contract.text import plain_form


def mentions(texts: "pd.Series[str]", keywords: Sequence[str]) -> "pd.Series[bool]":
    """A keyword must start a word, so "port" finds "ports" but not "report". Chinese has no such edges."""
    starts = (("(?<![a-z])" if word[0].isascii() else "") + re.escape(word) for word in map(plain_form, keywords))
    pattern = re.compile("|".join(starts), re.IGNORECASE)  # Unlike lower case, it takes a Turkish İ for an i.
    return texts.map(lambda text: bool(pattern.search(plain_form(text)))).astype(bool)
