"""Whether one model's errors are smaller than another's by more than chance."""

from typing import NamedTuple

import numpy as np

from freight.core.contract.views import Flags, Floats, Ints

LEVEL = 0.05
SET_LEVEL = 0.1  # The model confidence set holds the best model with a probability of 90%.
ROUNDING = 1e-9  # Numbers that differ by less than this share of their size are the same.


class Test(NamedTuple):
    p_value: float  # NaN with too few origins
    freedom: int  # the degrees of freedom of its t distribution


def alike(one: Floats, other: Floats) -> Flags:
    """Where they differ by rounding alone. Such differences can be steady enough to pass a test."""
    return np.isclose(one, other, rtol=0, atol=ROUNDING * np.nanmean(np.abs(other)), equal_nan=True)


def diebold_mariano(loss: Floats, other: Floats, horizon: int) -> Test:
    """The two-sided test for equal expected loss, given each origin's loss."""
    return mean_test(np.where(alike(loss, other), 0, loss - other), horizon)


def mean_test(values: Floats, horizon: int) -> Test:
    """The two-sided test that each origin's value is zero on average."""
    statistic, freedom = _t_statistic(values, horizon)
    return Test(2 * _tail_probability(abs(statistic), freedom), freedom)


def clark_west(small: Floats, large: Floats, actual: Floats) -> Test:
    """The one-sided test that a model gains over a smaller one nested in it. Forecasts are (origins, horizon).

    The larger model's errors are first relieved of the noise from estimating what it adds.
    """
    gain = (small - actual) ** 2 - (large - actual) ** 2 + (small - large) ** 2
    statistic, freedom = _t_statistic(np.where(alike(small, large), 0, gain).mean(axis=1), actual.shape[1])
    return Test(_tail_probability(statistic, freedom), freedom)


def side_test(said: Flags | Floats, happened: Flags | Floats, horizon: int) -> tuple[float, float, float]:
    """The share of right calls, the share that chance would give, and the two-sided p-value for their difference.

    Chance is not one half: where outcomes are skewed, always calling the same side is right more often than that
    (Pesaran and Timmermann, 1992). Several targets are (origins, targets), with NaN where one has no call. Each has its
    own chance, and an origin's calls count as one, since they err together.
    """
    said, happened = (np.reshape(sides, (len(sides), -1)).astype(float) for sides in (said, happened))
    ups, rises, made = np.nanmean(said, axis=0), np.nanmean(happened, axis=0), ~np.isnan(said)
    by_chance = np.average(ups * rises + (1 - ups) * (1 - rises), weights=made.sum(axis=0))
    statistic, freedom = _t_statistic(np.nansum((said - ups) * (happened - rises), axis=1), horizon)
    return float((said == happened)[made].mean()), float(by_chance), 2 * _tail_probability(abs(statistic), freedom)


def holm(p_values: Floats) -> Floats:
    """Adjusted for their number. A test that could not be made stays NaN, and does not count."""
    # statsmodels has this too, but collects Python's garbage at every call, which takes longer than the tests.
    made = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]  # NaN sorts last.
    adjusted = p_values.copy()
    adjusted[made] = np.maximum.accumulate(p_values[made] * np.arange(len(made), 0, -1)).clip(max=1)
    return adjusted


def confidence_set(losses: Floats, horizon: int) -> Floats:
    """Each model's p-value in the model confidence set of Hansen, Lunde and Nason. `losses` is (origins, models).

    The model that loses most clearly leaves first, to another or to their average. Neither test would do alone: one
    erratic model in the average shields all the others, and the pairs are too many to show a mild difference.
    """
    models = losses.shape[1]
    if models < 2:
        return np.ones(models)
    if len(losses) < _fewest_origins(horizon):
        return np.full(models, np.nan)
    pairs = _pair_tests(losses, horizon)
    p_values, remaining, highest = np.ones(models), list(range(models)), 0.0
    while rivals := len(remaining) - 1:
        # Bonferroni's factors would be the numbers of tests. In simulation, the two kinds together need these.
        by_pairs = 2 * rivals**2 * pairs[np.ix_(remaining, remaining)].min(axis=1)
        clearest = np.minimum(by_pairs, 3 * len(remaining) * _average_tests(losses[:, remaining], horizon))
        highest = max(highest, min(1, clearest.min()))
        p_values[remaining.pop(clearest.argmin())] = highest
    return p_values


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
    from scipy.special import stdtr  # A morning without quotes makes no test, and should not wait for SciPy.

    return float(stdtr(freedom, -statistic))


def _fewest_origins(horizon: int) -> int:
    return 3 * horizon + 2


def _t_statistic(difference: Floats, horizon: int) -> tuple[float, int]:
    """The mean over its standard error, and its degrees of freedom. NaN with too few origins."""
    if len(difference) < _fewest_origins(horizon):
        return np.nan, 1
    column, mean = difference[:, np.newaxis], difference.mean()
    (error,), (freedom,) = _standard_errors(column, _block_persistence(column), horizon)
    if error == 0:
        return (0.0 if mean == 0 else float(np.sign(mean) * np.inf)), int(freedom)
    return float(mean / error), int(freedom)


def _pair_tests(losses: Floats, horizon: int) -> Floats:
    """(models, models): the one-sided p-value that the row's model is worse than the column's.

    It tests the log of the ratio of their mean losses, by the delta method. For close models that is Diebold-Mariano.
    But the error of a difference grows with the worse model's losses, so that being far worse would add no evidence.
    """
    from scipy.special import stdtr

    means = np.maximum(losses.mean(axis=0), 1e-300)
    relative, logs = losses / means, np.log(means)
    persistences = np.array([_block_persistence(model[:, np.newaxis] - relative) for model in relative.T])
    # Of many pairs, some show too little persistence by chance, and those would be the first to reject.
    persistences = persistences.clip(min=np.median(persistences[np.triu_indices(len(means), 1)]))
    rows = []
    for model, log, persistence in zip(relative.T, logs, persistences, strict=True):
        errors, freedoms = _standard_errors(model[:, np.newaxis] - relative, persistence, horizon)
        rows.append(stdtr(freedoms, (logs - log) / np.maximum(errors, ROUNDING)))
    return np.array(rows)


def _average_tests(losses: Floats, horizon: int) -> Floats:
    """For each model, the one-sided p-value that it is worse than their average, at the largest persistence of any."""
    from scipy.special import stdtr

    excess = (losses - losses.mean(axis=1, keepdims=True)) / (losses.mean() or 1)
    errors, freedoms = _standard_errors(excess, _block_persistence(excess).max(keepdims=True), horizon)
    return np.asarray(stdtr(freedoms, -excess.mean(axis=0) / np.maximum(errors, ROUNDING)))


def _standard_errors(series: Floats, persistences: Floats, horizon: int) -> tuple[Floats, Ints]:
    """That of each column's mean, and its degrees of freedom. `series` is (origins, columns).

    Cosine waves that are slower than a series' memory have independent weights, which vary as much as its mean times
    √origins does. This is the equal-weighted cosine test of Lazarus, Lewis, Stock and Watson (2018).
    """
    from scipy.fft import dct

    origins, blocks = len(series), _block_count(len(series))
    independent = blocks * (1 - persistences) / (1 + persistences)
    # Origins less than a horizon apart share targets, however little persistence the blocks show.
    counts = (independent / 2).astype(np.int64).clip(1, most_stretches(origins, horizon))
    waves = np.arange(1, counts.max() + 1)[:, np.newaxis]
    # Persistence makes the faster waves vary less than the mean. Undo that by the spectrum of an AR(1) process.
    corrections = (1 - 2 * persistences * np.cos(np.pi * waves / blocks) + persistences**2) / (1 - persistences) ** 2
    variances = dct(series, norm="ortho", axis=0)[1 : len(waves) + 1] ** 2 * corrections
    return np.sqrt(variances.mean(axis=0, where=waves <= counts) / origins), counts


def _block_count(origins: int) -> int:
    return int(4 * _most_waves(origins))


def _block_persistence(series: Floats) -> Floats:
    """Of each column's means over blocks. They show a lasting advantage that the noise of single origins would hide."""
    count = _block_count(len(series))
    sizes = len(series) // count + (np.arange(count) < len(series) % count)
    blocks = np.add.reduceat(series, sizes.cumsum() - sizes) / sizes[:, np.newaxis]
    return _persistence(np.square(np.diff(blocks, axis=0)).sum(axis=0), blocks.var(axis=0), len(blocks))


def _persistence(squared_changes: Floats, variances: Floats, rows: int) -> Floats:
    """Each series' correlation with its own previous row, kept from 0 to just under 1."""
    correlation = 1 - squared_changes / (2 * rows * np.maximum(variances, 1e-300))
    # A short series understates its own autocorrelation by about this much (Kendall, 1954).
    return np.asarray(np.clip(correlation + (1 + 3 * correlation) / rows, 0, 1 - 1 / rows))
