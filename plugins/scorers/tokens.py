"""English and Chinese text as words, for the scorers that bring no tokenizer of their own."""

import re
from itertools import pairwise

from freight.core import caseless

# Chinese has no spaces, so each character is a word; pairs of neighbours then cover most real words.
WORD = re.compile(r"[\u3400-\u9fff]|[^\W\d_\u3400-\u9fff]+(?:'[a-z]+)?|\d+|[%$+]")


def words(text: str) -> list[str]:
    """Lower-case words. All numbers become "0": their digits say nothing about direction."""
    plain = caseless(text)
    return ["0" if word.isdigit() else word for word in WORD.findall(plain)]


def with_pairs(single: list[str]) -> list[str]:
    return single + [f"{first} {second}" for first, second in pairwise(single)]
