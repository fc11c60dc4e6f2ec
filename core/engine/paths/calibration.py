"""Hands a calibrator a model's track record, and makes paths from its answer."""

import numpy as np

from freight.core.contract import checks
from freight.core.contract.calibration import FLAT, TAILS, Spread, TrackRecord, distance_of, usual_distances
from freight.core.contract.events import notice
from freight.core.contract.stages import Calibrator
from freight.core.contract.views import Floats, Ints, sealed
from freight.core.engine.horizons import key_steps
from freight.core.engine.paths.distribution import Calibrated
from freight.core.engine.paths.order import OrderOfErrors, renewals
from freight.core.engine.paths.past import PastForecasts
from freight.core.history.series import Series

ASKED_SHARES = sealed(np.concatenate([TAILS[::-1], 1 - TAILS]))  # of the errors under each quantile that is asked for
TENTH_OVER_MEAN = 1.6  # A normal move exceeds the mean size by this factor once in ten times, on either side.
FEW_ERRORS = 10


def calibrated(calibrator: Calibrator, past: PastForecasts, target: Series, seed: int, name: str = "") -> Calibrated:
    """The forecasts from `past.start` on, of the target of that name."""
    record, shown = track_record(past, target), past.between(past.start, past.stop)
    with checks.blaming(calibrator, f"on the forecasts of {target.name}"):
        distances, correlations = spread_of(calibrator, record)
    if shown.shapes is not None:  # A forecaster's own paths say best how its steps hang together.
        correlations = np.where(np.isnan(shown.shapes[..., -1]), correlations, shown.shapes[..., -1])
    order = OrderOfErrors(record, correlations, target.period_ends, name, seed)
    origins = np.arange(past.start, past.stop)
    return Calibrated(shown.forecasts, record.steps, record.lowest[origins], distances, correlations, origins, order)


def track_record(past: PastForecasts, target: Series) -> TrackRecord:
    """At the last of the forecasts' origins."""
    target = target.as_of(target.known_at[past.stop - 1])
    past = past.between(min(past.first, past.start), past.stop)
    rows, values, last = np.arange(len(target)), target.first_release, past.forecasts.shape[1]
    steps = np.unique(key_steps(target, past.horizon).clip(max=last))
    breaks = np.union1d(target.holes, [*target.leap_rows, len(target)])
    return TrackRecord(
        target=values,
        frequency=target.frequency,
        # A spread may turn negative, though it never has been.
        lowest=np.minimum.accumulate(values).clip(max=-1 if target.is_spread else np.inf)[:, np.newaxis],
        leaps=np.isin(rows, target.leap_rows),
        unbroken=np.where(target.learnable(rows, 1), breaks[breaks.searchsorted(rows, side="right")] - 1 - rows, 0),
        renewed=renewals(target, past.start),
        start=past.start,
        steps=steps,
        forecasts=past.forecasts,
        stated=None if past.shapes is None else past.shapes[:, steps - 1, :-1].reshape(-1, len(steps), 2, len(TAILS)),
    )


def spread_of(calibrator: Calibrator, record: TrackRecord) -> Spread:
    """Raises ValueError where the calibrator breaks its contract."""
    origins, horizon = range(record.start, len(record.target)), record.forecasts.shape[1]
    if (spread := calibrator.spread(record)) is not None:
        return checks.spread(spread, len(origins), len(record.steps), horizon)
    of_a_walk = np.sqrt(1 - 1 / np.arange(1, horizon + 1))
    distances = [_distances(calibrator, record.at(origin)) for origin in origins]
    return Spread(np.array(distances), np.tile(of_a_walk, (len(origins), 1)))


def _distances(calibrator: Calibrator, record: TrackRecord) -> Floats:
    """(steps, sides, tails) at the record's own origin. A step without quantiles spreads as a random walk would."""
    latest, moves = record.target[-1], np.abs(record.outcomes(np.array([1]))[:, 0] - record.target)
    move = moves[moves > 0].mean() if (moves > 0).any() else 0.01 * (abs(latest) or 1)
    of_one_step, distances = TENTH_OVER_MEAN * move * np.tile(usual_distances(TAILS), (2, 1)), []
    for step in record.steps.tolist():
        if (given := calibrator.quantiles(record, step, ASKED_SHARES)) is not None:
            values = checks.quantiles(given, len(ASKED_SHARES)) + np.nan_to_num(
                record.forecasts[-1, step - 1], nan=latest
            )
            # The median lies halfway between the quartiles.
            below, above = distance_of(values, values[2:4].mean(keepdims=True), record.lowest[-1]).reshape(2, -1)
            of_one_step = np.array([-below[::-1], above]).clip(min=1e-9 * move) / np.sqrt(step)
        distances.append(of_one_step * np.sqrt(step))
    return np.array(distances)


def point_out_few_errors(target: Series, steps: Ints, horizon: int) -> None:
    """For the forecast from the last period."""
    last = len(target) - 1
    record = track_record(PastForecasts(last, last, 1, np.full((1, 1), np.nan)), target)
    independent = np.isfinite(record.outcomes(steps)).sum(axis=0) / steps
    if len(thin := steps[independent < FEW_ERRORS]):
        subject = target.name if thin[0] <= horizon else "The history"  # For far contracts, it holds for most targets.
        notice(
            f"{subject} has shown fewer than {FEW_ERRORS} separate errors at step {thin[0]} and beyond. "
            "The intervals there lean on nearer steps, and on how a random walk spreads."
        )
    if record.flat[-2 * FLAT :].any():
        notice(
            f"{target.name} has lately stood still for {FLAT} periods or more. The intervals leave that stretch out, "
            "and lean on how the series moved before it."
        )
