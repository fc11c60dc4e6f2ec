"""Direction from word lists."""

import hashlib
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
TOPICS = {"prices": 1, "tight": 1, "slack": -1, "supply": -1}  # how rates move when such a thing grows
REACH = 3  # tokens across which one word acts on another

Word = tuple[int, int, str]  # its first token, the token after its last, and its list


class Lexicon(Scorer):
    """Measures direction, not tone: (up − down) / (mentions + 0.5), with negation, in English and Chinese."""

    def revision(self) -> str:
        return hashlib.sha256(LISTS.read_bytes()).hexdigest()

    def score(self, state: State, texts: Sequence[str]) -> Floats:
        mentions = [[sign for clause in _clauses(text) for sign in _signs(clause)] for text in texts]
        return np.array([sum(signs) / (len(signs) + 0.5) for signs in mentions])


def _signs(clause: list[Word]) -> Iterator[int]:
    """+1 or −1 for each thing that the clause says about rates."""
    topics = {place: _topic(clause, place) for place, word in enumerate(clause) if word[2] in DIRECTION}
    for place, (_, _, kind) in enumerate(clause):
        before, after = _neighbour(clause, place, -1), _neighbour(clause, place, 1)
        turn = -1 if before == "reversing" or after == "undoing" else 1
        if kind in DIRECTION and before != "from":  # "falls from a record high" says one thing
            yield turn * DIRECTION[kind] * TOPICS[topics[place]]
        elif kind in ("tight", "slack") and kind not in topics.values():
            yield turn * TOPICS[kind]


def _topic(clause: list[Word], place: int) -> str:
    """What a word of direction speaks of: its object ("cuts output", "sinks rates"), or else its subject."""
    subject = next((kind for _, _, kind in reversed(clause[max(0, place - 8) : place]) if kind in TOPICS), None)
    following = _neighbour(clause, place, 1)
    return following if following in TOPICS and subject != "prices" else subject or "prices"


def _neighbour(clause: list[Word], place: int, way: int) -> str:
    """The list of the next listed word in that direction, if it is within reach."""
    if not 0 <= place + way < len(clause):
        return ""
    first, second = sorted([clause[place], clause[place + way]])
    return clause[place + way][2] if second[0] - first[1] <= REACH else ""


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
