"""Direction from word lists.

`words` cuts a text into clauses of listed words, `statements` finds what each clause says about rates and how much
that matters, and this file makes one score of them.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from freight.core import Floats, Scorer, State
from freight.plugins.scorers.lexicon.statements import statements
from freight.plugins.scorers.lexicon.words import clauses

FOLDER = Path(__file__).parent
DISSENT = 0.25  # the weight of all statements against the main one, together


class Lexicon(Scorer):
    """Measures the direction of rates, not tone, by a headline's main clause, in English and Chinese."""

    def revision(self) -> str:
        files = sorted([*FOLDER.glob("*.py"), *FOLDER.glob("*.toml")])
        return hashlib.sha256("".join(file.read_text("utf-8") for file in files).encode()).hexdigest()

    def score(self, state: State, texts: Sequence[str]) -> Floats:
        return np.array([_score(text) for text in texts], dtype=float)


def _score(text: str) -> float:
    """The statements that matter most set the direction. The others only make the score stronger or weaker."""
    said = [statement for clause in clauses(text) for statement in statements(clause)]
    first = min((statement.rank for statement in said), default=None)
    balance = sum(statement.sign for statement in said if statement.rank == first)
    if balance == 0:
        return 0.0
    direction, signs = 1 if balance > 0 else -1, [statement.sign for statement in said]
    agreement, dissent = signs.count(direction), DISSENT if -direction in signs else 0
    return direction * (agreement - dissent) / (agreement + dissent + 0.5)
