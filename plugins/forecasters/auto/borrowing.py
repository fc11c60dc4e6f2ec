"""Tops up a short series' examples with those of the spec's other targets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from freight.core import Examples, Floats
from freight.plugins.forecasters.auto.features import LIKE_CHANGES, OTHERS, TEMPOS
from freight.plugins.forecasters.auto.market import followed_steps
from freight.plugins.forecasters.auto.sample import Member, Sample

ENOUGH_YEARS = 6  # of examples; a series that has so many borrows none
MADE_UP = 1 / 3  # Together, the borrowed examples count as this share of those that are missing.
TRIAL = Member({"momentum": 0.1, "reversion": 0.05})  # the model by which a lender shows that it is alike


def is_short(examples: Examples) -> bool:
    """Whether it has too few examples, or too few with the curve that it has now."""
    enough = ENOUGH_YEARS * TEMPOS[examples.span.frequency].year
    needs_curve = examples.span.curve is not None
    return sum(not needs_curve or window.curve is not None for window in examples.windows) < enough


def pooled(borrower: Sample, lenders: Sequence[Sample]) -> Sample:
    """One sample, in the order of the origins."""
    lenders = [
        lender for lender in (_in_the_units_of(borrower, lender) for lender in lenders) if _helps(lender, borrower)
    ]
    if not lenders:
        return borrower
    shares = _shares(borrower.shares, [lender.shares for lender in lenders], borrower.year)
    # What other curves are worth says nothing about one that has shown itself useless.
    useful = borrower.curve_shares.any() and followed_steps(borrower).mean() > 0.5
    curve_shares = _shares(borrower.curve_shares, [useful * lender.curve_shares for lender in lenders], borrower.year)
    every = [borrower, *lenders]
    order = np.argsort(np.concatenate([sample.origins for sample in every]), kind="stable")

    def joined(arrays: Sequence[Any]) -> Any:
        return np.concatenate(arrays)[order]

    origins = joined([sample.origins for sample in every])
    return Sample(
        borrower.year,
        {name: joined([sample.blocks[name] for sample in every]) for name in borrower.blocks},
        {name: joined([sample.ahead[name] for sample in every]) for name in borrower.ahead},
        joined([sample.changes for sample in every]),
        joined([sample.curve for sample in every]),
        joined([sample.volatility for sample in every]),
        joined([sample.sizes for sample in every]),
        origins,
        np.maximum.accumulate(joined([sample.ends for sample in every])),
        np.rint((origins - origins[0]).astype(np.int64) * borrower.year / 365.25).astype(np.int64),
        joined(shares),
        joined(curve_shares),
    )


def _in_the_units_of(borrower: Sample, lender: Sample) -> Sample:
    """The lender's moves, scaled to the size of the borrower's. Its other targets are not the borrower's."""
    ours, theirs = (np.abs(sample.changes[:, 0]).mean() for sample in (borrower, lender))
    factor = ours / theirs if theirs else 0
    blocks = {
        name: lender.blocks[name] * (factor if name in LIKE_CHANGES else 1)
        if name in lender.blocks and name != OTHERS
        else np.zeros((len(lender.changes), block.shape[1]))
        for name, block in borrower.blocks.items()
    }
    scaled = {name: getattr(lender, name) * factor for name in ("changes", "curve", "volatility")}
    return replace(lender, blocks=blocks, **scaled)


def _helps(lender: Sample, borrower: Sample) -> bool:
    """Unless a plain model of the lender does clearly worse on the borrower's first step than the last value does."""
    coefficients = lender.ridge(len(lender.changes), TRIAL, lender.changes[:, :1], lender.shares)
    errors = borrower.changes[:, :1] - borrower.table @ coefficients
    return bool(lender.changes.any() and np.sum(errors**2) < 1.02 * np.sum(borrower.changes[:, 0] ** 2))


def _shares(borrower: Floats, lent: Sequence[Floats], year: int) -> list[Floats]:
    missing = MADE_UP * max(0, ENOUGH_YEARS * year - borrower.sum())
    each = min(1, missing / (sum(shares.sum() for shares in lent) or 1))
    return [borrower, *(each * shares for shares in lent)]
