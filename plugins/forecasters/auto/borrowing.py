"""Tops up a short series' examples with those of the spec's other targets."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from freight.core import Examples, State
from freight.plugins.forecasters.auto.features import TEMPOS
from freight.plugins.forecasters.auto.fitting import credence
from freight.plugins.forecasters.auto.sample import ENOUGH_YEARS, Sample
from freight.plugins.forecasters.ridge import ridge

MADE_UP = 1 / 3  # Together, the borrowed examples count as this share of those that are missing.
LIKE_MOVES = ("momentum", "mean reversion", "components", "curve")  # the parts whose features are in the target's units


def is_short(examples: Examples) -> bool:
    return len(examples.windows) < ENOUGH_YEARS * TEMPOS[examples.span.frequency].year


def pooled(borrower: Sample, lenders: Sequence[Sample]) -> Sample:
    """The borrower's examples come first."""
    lent = [_lent(lender, borrower) for lender in lenders if lender.moves.any() and borrower.moves.any()]
    missing = MADE_UP * max(0, ENOUGH_YEARS * borrower.tempo.year - len(borrower.moves))
    each = min(1, missing / (sum(len(lender.moves) for lender in lent) or 1))
    every = [borrower, *(replace(lender, shares=each * lender.shares) for lender in lent)]
    columns = ("table", "curve", "moves", "runs", "origins", "weights", "shares")
    joined: State = {name: np.concatenate([getattr(sample, name) for sample in every]) for name in columns}
    return replace(borrower, **joined)


def _lent(lender: Sample, borrower: Sample) -> Sample:
    """In the size of the borrower's moves, and worth as much as its momentum has been credible for the borrower."""
    size = np.abs(borrower.moves).mean() / np.abs(lender.moves).mean()
    ours, theirs, table = (
        np.array(borrower.parts),
        np.array(lender.parts),
        np.zeros((len(lender.moves), len(borrower.parts))),
    )
    for part in set(ours) & set(theirs) - {"other targets"}:  # Its other targets are not the borrower's.
        table[:, ours == part] = lender.table[:, theirs == part] * (size if part in LIKE_MOVES else 1)
    momentum = ours == "momentum"
    coefficients = ridge(table[:, momentum], size * lender.moves[:, np.newaxis], 0.1, lender.weights)[:, 0]
    share = credence(borrower.moves, borrower.table[:, momentum] @ coefficients, borrower.weights, overlap=1)
    return replace(
        lender, table=table, curve=size * lender.curve, moves=size * lender.moves, shares=share * lender.shares
    )
