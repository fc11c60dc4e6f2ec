"""Cuts a text into clauses, and keeps of each the words and phrases that are in the lists."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from freight.core import caseless

HAN = "\u3400-\u9fff"
NUMBER = re.compile(r"\d+(?:[.,]\d+)*|[一二两三四五六七八九十]+")
TOKEN = re.compile(rf"[{HAN}]|[a-z]+(?:'t)?|0|[,;:!?。、|$〈〉【】]|(?<=\s)[-–—]+(?=\s)")
# Chinese titles part their clauses with spaces. Some also put spaces around numbers and after Latin letters.
CHINESE_PAUSE = re.compile(rf"(?<=[{HAN}%])\s+(?=[^\s0])|(?<=[{HAN}]0)\s+")
CLAUSE_ENDS = frozenset({"breaks", "reason_follows", "reason_precedes", "lesser_follows", "lesser_precedes"})
MOVES = frozenset({"up", "down", "flat"})

Phrase = tuple[str, ...]


class Word(NamedTuple):
    start: int  # the place of its first token
    stop: int  # the place after its last
    lists: frozenset[str]  # the names of the lists that hold it


@dataclass
class Clause:
    words: list[Word] = field(default_factory=list)
    is_reason: bool = False  # It explains or concedes: "as demand grows", "despite more cargo".
    is_lesser: bool = False  # It is the weaker side of a "but".


def clauses(text: str) -> list[Clause]:
    found, has_move = [Clause()], False
    for word in _words(text):
        clause, lists = found[-1], word.lists
        if has_move and "reason_after_move" in lists:  # "falls on weak demand", but not "rates on the route fall"
            lists = frozenset({"reason_follows"})
        if lists.isdisjoint(CLAUSE_ENDS):
            if "reason_after_move" not in lists:
                clause.words.append(word)
            has_move = has_move or not lists.isdisjoint(MOVES)
            continue
        if not clause.words and len(found) > 1:  # In ", but", the comma has already ended the clause before.
            clause = found[-2]
        clause.is_reason |= "reason_precedes" in lists
        clause.is_lesser |= "lesser_precedes" in lists
        is_reason = "reason_follows" in lists or ("joins" in lists and clause.is_reason)
        found.append(Clause(is_reason=is_reason, is_lesser="lesser_follows" in lists))
        has_move = False
    return found


def _words(text: str) -> Iterator[Word]:
    """The longest entry wins. A punctuation mark is a word that ends its clause."""
    tokens, entries, longest = _tokens(text), _entries(), _longest_entries()
    start = 0
    while start < len(tokens):
        stop = min(start + longest.get(tokens[start], 1), len(tokens))
        while stop > start + 1 and tokens[start:stop] not in entries:
            stop -= 1
        if lists := entries.get(tokens[start:stop]):
            if "ignored" not in lists:
                yield Word(start, stop, lists)
        elif not tokens[start][0].isalnum() and tokens[start] != "$":
            yield Word(start, stop, frozenset({"breaks"}))
        start = stop


def _tokens(text: str) -> Phrase:
    """English words, simplified Chinese characters and punctuation marks. Every number becomes 0."""
    text = caseless(text)
    is_chinese = re.search(f"[{HAN}]", text)
    text = NUMBER.sub("0", text.translate(_simplified()) if is_chinese else text)
    return tuple(TOKEN.findall(CHINESE_PAUSE.sub(",", text) if is_chinese else text))


@cache
def _entries() -> dict[Phrase, frozenset[str]]:
    """The lists that hold each word and phrase. An entry that is written out wins over another's inflection."""
    written: dict[Phrase, set[str]] = defaultdict(set)
    for language in ("english", "chinese"):
        for name, entries in _read(language).items():
            for entry in entries.split():
                written[_tokens(entry)].add(name)
    inflected: dict[Phrase, set[str]] = defaultdict(set)
    for phrase, lists in written.items():
        if lists.isdisjoint({*CLAUSE_ENDS, "reason_after_move", "uninflected"}):
            for form in product(*map(_inflections, phrase)):
                inflected[form] |= lists
    return {phrase: frozenset(lists) for phrase, lists in (inflected | written).items()}


@cache
def _longest_entries() -> dict[str, int]:
    """By first token, the number of tokens in the longest entry."""
    return {phrase[0]: len(phrase) for phrase in sorted(_entries(), key=len)}


def _inflections(word: str) -> set[str]:
    if len(word) < 3 or word in ("the", "off", "out", "for"):
        return {word}
    stem = re.sub("(?<=[^aeiou])y$", "i", word.removesuffix("e"))
    plural = f"{stem}es" if re.search("([sxo]|[cs]h|[^aeiou]y)$", word) else f"{word}s"
    doubled = word + word[-1]
    return {word, plural, f"{stem}ed", f"{word.removesuffix('e')}ing", f"{doubled}ed", f"{doubled}ing"}


@cache
def _simplified() -> dict[int, str]:
    return {ord(pair[0]): pair[1] for pair in _read("traditional")["pairs"].split()}


def _read(name: str) -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))
