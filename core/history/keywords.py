"""Which headlines are about a subject."""

import re
from collections.abc import Sequence

import pandas as pd

from freight.core.contract.text import caseless

# Model-written keywords, for the markets that can be recognised by a target's name, file or column.
DRY = ("dry bulk", "drybulk", "bulker", "bulk carrier", "baltic", "bdi", "散装", "散裝", "干散货", "乾散貨")
# The first pattern that fits counts. A keyword must start a word, so "tanker" finds "tankers" too.
MARKETS = {
    r"capesize|capes?|c5tc|5tc c|bci|海岬型?": (
        "capesize",
        "iron ore",
        "bauxite",
        "hedland",
        "pilbara",
        "海岬",
        "铁矿",
        "鐵礦",
        *DRY,
    ),
    r"panamax|kamsarmax|pmx|p[45]tc|bpi": (
        "panamax",
        "kamsarmax",
        "grain",
        "soybean",
        "coal",
        "巴拿马型",
        "巴拿馬型",
        *DRY,
    ),
    r"supramax|ultramax|handysize|s1[01]tc|bsi|bhsi": ("supramax", "ultramax", "handy", "灵便", "靈便", "輕便型", *DRY),
    r"bdi|baltic dry|dry bulk": ("capesize", "panamax", "supramax", "iron ore", "海岬", *DRY),
    r"tankers?|vlcc|suezmax|aframax|bdti|bcti": ("tanker", "vlcc", "suezmax", "aframax", "油轮", "油輪"),
    r"scfi|ccfi|fbx|containers?": ("container", "boxship", "liner", "scfi", "teu", "集装箱", "貨櫃", "货柜"),
    r"iron ?ore": ("iron ore", "steel", "铁矿", "鐵礦"),
    r"wti|brent|crude": ("oil", "crude", "brent", "wti", "opec", "原油", "油价", "油價"),
    r"grain": ("grain", "wheat", "corn", "soybean", "panamax", "谷物", "穀物"),
}


def keywords_for(*names: str) -> list[str]:
    """By the first of these names that is a known market's. Empty if none is."""
    for name in names:
        words = " ".join(re.findall(r"[^\W_]+", caseless(name)))
        for pattern, keywords in MARKETS.items():
            if re.search(rf"\b(?:{pattern})\b", words):
                return list(keywords)
    return []


def mentions(texts: "pd.Series[str]", keywords: Sequence[str]) -> "pd.Series[bool]":
    """A keyword must start a word, so "port" finds "ports" but not "report". Chinese has no such edges."""
    starts = (("(?<![a-z])" if word[0].isascii() else "") + re.escape(word) for word in map(_comparable, keywords))
    pattern = re.compile("|".join(starts))
    return texts.map(lambda text: bool(pattern.search(_comparable(text)))).astype(bool)


def _comparable(text: str) -> str:
    """Caseless, and with one i. Turkish has it with a dot and without, in both cases."""
    return caseless(text).replace("i\N{COMBINING DOT ABOVE}", "i").replace("\N{LATIN SMALL LETTER DOTLESS I}", "i")
