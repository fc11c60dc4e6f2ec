"""Direction from word lists."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from freight.core import Floats, Scorer, State

LISTS = Path(__file__).with_suffix(".toml")
TOKEN = re.compile(r"[\u3400-\u9fff]|[a-z]+(?:'t)?|\d+(?:[.,]\d+)*|[,;:!?。|$]|(?<=\s)-+(?=\s)")
DIRECTION = {"up": 1, "down": -1}
CONDITION = {"tight": 1, "slack": -1}
REACH = 3  # tokens across which one word acts on another

Word = tuple[int, int, str]  # its first token, the token after its last, and its list


class Lexicon(Scorer):
    """Measures direction, not tone: (up − down) / (mentions + 0.5), with negation, in English and Chinese."""

    def revision(self) -> str:
        return LISTS.read_text("utf-8")

    def score(self, state: State, texts: Sequence[str]) -> Floats:
        mentions = [[sign for clause in _clauses(text) for sign in _signs(clause)] for text in texts]
        return np.array([sum(signs) / (len(signs) + 0.5) for signs in mentions])


def _signs(clause: list[Word]) -> Iterator[int]:
    """+1 or −1 for each thing that the clause says about rates."""
    sign, end, last = 0, 0, ""  # the mention in hand, where it ended, and its list
    subject = 1  # −1 once the clause speaks of supply
    turn = None  # where the latest negation ended
    for start, stop, kind in clause:
        near = sign != 0 and start - end <= REACH
        if kind == "reversing":
            turn = stop
        elif kind == "undoing" and near:
            sign = -sign
        elif kind == "supply":
            if near and start - end <= 1:  # "cuts output"
                sign = -sign
            else:
                subject = -1
        elif kind in DIRECTION or kind in CONDITION:
            new = DIRECTION[kind] * subject if kind in DIRECTION else CONDITION[kind]
            if turn is not None and start - turn <= REACH:
                new = -new
            if near and (kind in CONDITION) != (last in CONDITION):
                new *= sign  # "congestion eases" and "rising glut" say one thing each
            elif sign:
                yield sign
            sign, end, last, turn = new, stop, kind, None
    if sign:
        yield sign


def _clauses(text: str) -> Iterator[list[Word]]:
    tokens, entries = _tokens(text), _entries()
    clause: list[Word] = []
    at = 0
    while at < len(tokens):
        phrases = (tuple(tokens[at : at + length]) for length in (4, 3, 2, 1))
        phrase = next((phrase for phrase in phrases if phrase in entries), (tokens[at],))
        kind = entries.get(phrase, "ignored" if tokens[at][0].isalnum() or tokens[at] == "$" else "breaks")
        if kind == "breaks":
            yield clause
            clause = []
        elif kind != "ignored":
            clause.append((at, at + len(phrase), kind))
        at += len(phrase)
    yield clause


def _tokens(text: str) -> list[str]:
    return TOKEN.findall(unicodedata.normalize("NFKC", text).casefold().replace("’", "'"))


@cache
def _entries() -> dict[tuple[str, ...], str]:
    """The list of each word and phrase. An entry written out wins over another's inflection."""
    written: dict[tuple[str, ...], str] = {}
    inflected: dict[tuple[str, ...], str] = {}
    for lists in tomllib.loads(LISTS.read_text("utf-8")).values():
        for kind, entries in lists.items():
            for entry in entries.split():
                written[tuple(_tokens(entry))] = kind
                if entry.isascii() and entry.isalpha() and len(entry) > 2 and kind != "breaks":
                    inflected |= {(form,): kind for form in _inflections(entry)}
    return inflected | written


def _inflections(word: str) -> list[str]:
    stems = {word.removesuffix("e"), word + word[-1], re.sub("y$", "i", word)}
    return [f"{word}s", *(stem + ending for stem in stems for ending in ("es", "ed", "ing"))]
