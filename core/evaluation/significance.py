"""Whether one model's errors are smaller than another's by more than chance."""

from typing import NamedTuple

import numpy as np

from freight.core.contract.views import Flags, Floats

LEVEL = 0.05
SET_LEVEL = 0.1  # The model confidence set holds the best model with a probability of 90%.
ROUNDING = 1e-9  # Numbers that differ by less than this share of their size are the same.
ROTATIONS = 10_000  # The random draws behind each of the set's p-values.


class Test(NamedTuple):
    p_value: float  # NaN with too few origins
    freedom: int  # the degrees of freedom of its t distribution


def alike(one: Floats, other: Floats) -> Flags:
    """Where they differ by rounding alone. Such differences can be steady enough to pass a test."""
    return np.isclose(one, other, rtol=0, atol=ROUNDING * np.abs(other).mean())


def diebold_mariano(loss: Floats, other: Floats, horizon: int) -> Test:
    """The two-sided test for equal expected loss, given each origin's loss."""
    statistic, freedom = _t_statistic(np.where(alike(loss, other), 0, loss - other), horizon)
    return Test(2 * _tail_probability(abs(statistic), freedom), freedom)


def clark_west(small: Floats, large: Floats, actual: Floats) -> Test:
    """The one-sided test that a model gains over a smaller one nested in it. Forecasts are (origins, horizon).

    The larger model's errors are first relieved of the noise from estimating what it adds.
    """
    gain = (small - actual) ** 2 - (large - actual) ** 2 + (small - large) ** 2
    statistic, freedom = _t_statistic(np.where(alike(small, large), 0, gain).mean(axis=1), actual.shape[1])
    return Test(_tail_probability(statistic, freedom), freedom)


def side_test(said: Flags, happened: Flags, horizon: int) -> tuple[float, float, float]:
    """The share of right calls, the share that chance would give, and the two-sided p-value for their difference.

    Chance is not one half: where outcomes are skewed, always calling the same side is right more often than that
    (Pesaran and Timmermann, 1992).
    """
    by_chance = said.mean() * happened.mean() + (1 - said.mean()) * (1 - happened.mean())
    statistic, freedom = _t_statistic((said - said.mean()) * (happened - happened.mean()), horizon)
    return float(np.mean(said == happened)), float(by_chance), 2 * _tail_probability(abs(statistic), freedom)


def holm(p_values: Floats) -> Floats:
    """Adjusted for their number. A test that could not be made stays NaN, and does not count."""
    # statsmodels has this too, but collects Python's garbage at every call, which takes longer than the tests.
    made = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]  # NaN sorts last.
    adjusted = p_values.copy()
    adjusted[made] = np.maximum.accumulate(p_values[made] * np.arange(len(made), 0, -1)).clip(max=1)
    return adjusted


def confidence_set(losses: Floats, horizon: int) -> Floats:
    """Each model's p-value in the model confidence set of Hansen, Lunde and Nason. `losses` is (origins, models)."""
    # Models with the same losses enter as one, so that they stay or leave together.
    scaled = losses / (losses.mean() or 1)
    _, first, twin = np.unique(scaled.round(9), axis=1, return_index=True, return_inverse=True)
    if len(first) > 1 and len(losses) < _fewest_origins(horizon):
        return np.full(losses.shape[1], np.nan)
    p_values = np.ones(len(first))
    remaining = list(range(len(first)))
    highest = 0.0
    while len(remaining) > 1:
        worst, p_value = _worst_model(scaled[:, first[remaining]], horizon)
        highest = max(highest, p_value)
        p_values[remaining.pop(worst)] = highest
    return p_values[twin]


def most_stretches(origins: int, horizon: int) -> int:
    """Into how many stretches the origins could be cut if only their overlap tied one to the next."""
    if origins < _fewest_origins(horizon):
        return 1
    return max(1, int(min(_most_waves(origins), origins / (2 * horizon))))


def independent_stretches(ranks: Floats) -> int:
    """Into how many stretches these short blocks (blocks, models) can be joined, so that one says little of the next.

    Friedman's statistic sums over the models, so their persistence is pooled: one erratic model does not decide it.
    """
    changes, variance = np.square(np.diff(ranks, axis=0)).sum(), ranks.var(axis=0).sum()
    persistence = _persistence(changes, variance, len(ranks)) if variance else 0
    # Neighbouring stretches still touch, so each must hold several independent observations.
    return max(1, int(len(ranks) * (1 - persistence) / (1 + persistence) / 4))


def _most_waves(origins: int) -> float:
    """The rule of Lazarus, Lewis, Stock and Watson, which suits a short memory."""
    return float(0.4 * origins ** (2 / 3))


def _tail_probability(statistic: float, freedom: int) -> float:
    """The chance of a larger statistic, by Student's t distribution."""
    from scipy.special import stdtr  # A morning's forecast makes no test, and should not wait for SciPy.

    return float(stdtr(freedom, -statistic))


def _fewest_origins(horizon: int) -> int:
    return 3 * horizon + 2


def _t_statistic(difference: Floats, horizon: int) -> tuple[float, int]:
    """The mean over its standard error, and its degrees of freedom. NaN with too few origins."""
    if len(difference) < _fewest_origins(horizon):
        return np.nan, 1
    terms = _cosine_terms(difference[:, np.newaxis], horizon)[:, 0]
    mean, waves = terms[0], terms[1:]
    error, freedom = np.sqrt(np.mean(waves**2)), len(waves)
    if error == 0:
        return (0.0 if mean == 0 else float(np.sign(mean) * np.inf)), freedom
    return float(mean / error), freedom


def _worst_model(losses: Floats, horizon: int) -> tuple[int, float]:
    """The model whose loss is most clearly above the models' average, and the p-value that all are equally good.

    If they are, the mean is one cosine term like the others, and any rotation of the terms is as likely as the one
    that was seen. A block bootstrap would drop equally good models too often when their losses are persistent.
    """
    terms = _cosine_terms(losses - losses.mean(axis=1, keepdims=True), horizon)
    # Scaled to length 1, a model's first term rises with its t statistic.
    terms /= np.maximum(np.linalg.norm(terms, axis=0), 1e-12)
    directions = np.random.default_rng(0).normal(size=(ROTATIONS, len(terms)))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return int(terms[0].argmax()), float(np.mean((directions @ terms).max(axis=1) >= terms[0].max()))


def _cosine_terms(differences: Floats, horizon: int) -> Floats:
    """The mean times √origins, and then the weights of the slowest cosine waves. `differences` is (origins, series).

    Waves that are slower than a series' memory have independent weights, which vary as much as the first term does.
    So they measure the mean's error: this is the equal-weighted cosine test of Lazarus, Lewis, Stock and Watson (2018).
    """
    from scipy.fft import dct

    origins = len(differences)
    # Means over blocks show a lasting advantage that the noise of single origins would hide.
    blocks = np.array([block.mean(axis=0) for block in np.array_split(differences, int(4 * _most_waves(origins)))])
    persistence = _persistence(np.square(np.diff(blocks, axis=0)).sum(axis=0), blocks.var(axis=0), len(blocks))
    independent = len(blocks) * (1 - persistence) / (1 + persistence)
    # Origins less than a horizon apart share targets, however little persistence the blocks show.
    count = max(1, min(most_stretches(origins, horizon), int(independent / 2)))
    # Persistence makes the faster waves vary less than the mean. Undo that by the spectrum of an AR(1) process.
    frequencies = np.pi * np.arange(count + 1) / len(blocks)
    correction = np.sqrt(1 - 2 * persistence * np.cos(frequencies) + persistence**2) / (1 - persistence)
    terms: Floats = dct(differences, norm="ortho", axis=0)[: count + 1] * correction[:, np.newaxis]
    return terms


def _persistence(squared_changes: Floats, variances: Floats, rows: int) -> float:
    """The largest correlation of a series with its own previous row, kept from 0 to just under 1."""
    correlation = 1 - np.min(squared_changes / (2 * rows * np.maximum(variances, 1e-300)))
    # A short series understates its own autocorrelation by about this much (Kendall, 1954).
    return float(np.clip(correlation + (1 + 3 * correlation) / rows, 0, 1 - 1 / rows))
