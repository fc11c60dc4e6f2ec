"""A contest's errors, in all, by step and by year, and its tests against the base and the baselines."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from freight.core.contract.views import Flags
from freight.core.evaluation.contest import Contest, Contestant
from freight.core.evaluation.metrics import interval_metrics, model_metrics, step_means, with_mean
from freight.core.evaluation.ranks import Ranking, over_time
from freight.core.evaluation.significance import Test, clark_west, confidence_set, diebold_mariano, holm
from freight.core.spec.keys import BASELINES

COLUMNS = (
    *("rmse", "mae", "r2", "u", "u_sd", "p_value"),
    *("rmse_sd", "mse", "seeds", "p_unadjusted", "p_naive", "p_ar", "p_clark_west", "p_confidence_set", "mean_rank"),
)

Pair = tuple[str, str]  # of models


@dataclass(frozen=True)
class Scores:
    """How each model of one contest did."""

    contest: Contest
    table: pd.DataFrame  # by model, with the baselines last. A failed model's row is empty.
    by_step: pd.DataFrame  # by model and step
    by_year: pd.DataFrame  # by model and the origin's year
    losses: pd.DataFrame  # each origin's mean squared error, with a column for each model
    ranking: Ranking  # without copies
    freedoms: list[int]  # the degrees of freedom of each test in `table`

    @property
    def ranked_losses(self) -> pd.DataFrame:
        return self.losses[[name for name in self.losses.columns if self.contest.entries[name].ranked]]


@dataclass(frozen=True)
class _Family:
    """The tests behind one column of p-values. A pair of models is tested once, however many copies they have."""

    pairs: dict[str, Pair]  # of originals, by the model in whose row their result stands
    tests: dict[Pair, Test]

    @classmethod
    def of(cls, contest: Contest, pairs: Mapping[str, Pair], test: Callable[[str, str], Test]) -> "_Family":
        originals = contest.originals
        finished = {
            name: (originals[one], originals[other])
            for name, (one, other) in pairs.items()
            if one in originals and other in originals
        }
        tests = {(one, other): test(one, other) for one, other in dict.fromkeys(finished.values()) if one != other}
        return cls(finished, {pair: test for pair, test in tests.items() if not np.isnan(test.p_value)})

    @property
    def table(self) -> pd.DataFrame:
        """By model. Between a model and its copy, the p-value is 1."""
        adjusted = holm(np.array([test.p_value for test in self.tests.values()]))
        results: dict[Pair, tuple[float, ...]]
        results = {pair: (p, *test) for (pair, test), p in zip(self.tests.items(), adjusted, strict=True)}
        results |= {(one, other): (1, 1, np.nan) for one, other in self.pairs.values() if one == other}
        rows = {name: results[pair] for name, pair in self.pairs.items() if pair in results}
        return pd.DataFrame([*rows.values()], [*rows], ["p_value", "p_unadjusted", "freedom"], float)


def scores_of(contest: Contest) -> Scores:
    finished = {name: entry for name, entry in contest.entries.items() if not entry.failure}
    losses = pd.DataFrame(
        {name: np.nanmean(contest.squared_errors(name), axis=1) for name in finished}, contest.origins
    )
    originals = pd.Series({name: contest.originals[name] for name, entry in finished.items() if entry.ranked})
    ranked = losses[[name for name in originals.index if name not in contest.copies]]
    ranking = over_time([(ranked, contest.overlap)])
    every_origin = np.full(len(losses), True)
    metrics = {name: _metrics(contest, entry, every_origin) for name, entry in finished.items()}
    families = _families(contest, losses)

    table = _error_table(contest, metrics)
    table["mse"] = losses.mean()
    table["mean_rank"] = originals.map(ranking.ranks)
    in_set = pd.Series(confidence_set(ranked.to_numpy(), contest.overlap), ranked.columns)
    table["p_confidence_set"] = originals.map(in_set)
    for column, family in families.items():
        table[column] = family.table["p_value"]
    table[["p_unadjusted", "freedom"]] = families["p_value"].table[["p_unadjusted", "freedom"]]
    table["copy_of"] = [contest.copies.get(name, "") for name in table.index]
    table = table.astype({"seeds": "Int64", "freedom": "Int64"})

    freedoms = [test.freedom for family in families.values() for test in family.tests.values()]
    return Scores(contest, table, _by_step(contest, metrics), _by_year(contest, finished), losses, ranking, freedoms)


def _error_table(contest: Contest, metrics: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Each model's means over the steps and the seeds. The columns for its tests are there, but still empty."""
    rows = {name: _over_seeds(by_step.xs("mean", level="step")) for name, by_step in metrics.items()}
    table = pd.DataFrame.from_dict(rows, "index")
    of_intervals = [name for name in table if name not in (*COLUMNS, "crps")]
    table = table.reindex(index=list(contest.entries), columns=[*COLUMNS, "failure", "freedom", "crps", *of_intervals])
    return table.assign(failure=[entry.failure for entry in contest.entries.values()])


def _metrics(contest: Contest, entry: Contestant, origins: Flags) -> "pd.DataFrame":
    """Over these origins: a row for each seed and step, and one for each seed's mean over the steps."""
    steps = ~np.isnan(contest.actual[origins]).all(axis=0)
    actual = contest.actual[origins][:, steps]
    tables = {}
    for seed in range(len(entry.points)):
        columns = {name: column[seed, origins][:, steps] for name, column in entry.columns.items()}
        table = model_metrics(columns["forecast"], actual, contest.naive[origins])[["rmse", "mae", "r2", "u"]]
        scores = with_mean({"crps": step_means(columns["crps"], actual)} if "crps" in columns else {}, actual)
        table = pd.concat([table, scores, interval_metrics(columns, actual)], axis=1)
        tables[seed] = table.set_axis([*contest.steps[steps], "mean"])
    return pd.concat(tables, names=["seed", "step"])


def _over_seeds(by_seed: "pd.DataFrame | pd.Series[float]") -> dict[str, float]:
    means = {str(name): column.mean() for name, column in pd.DataFrame(by_seed).items()}
    return means | {"u_sd": by_seed["u"].std(), "rmse_sd": by_seed["rmse"].std(), "seeds": len(by_seed)}  # type: ignore[union-attr]


def _families(contest: Contest, losses: pd.DataFrame) -> dict[str, _Family]:
    """By the column of their p-values."""
    rivals = {"p_value": contest.base} | {f"p_{name}": name for name in BASELINES}
    families = {column: _against(rival, contest, losses, contest.overlap) for column, rival in rivals.items()}

    def nested_test(small: str, large: str) -> Test:
        smaller, larger = (contest.entries[name].points.mean(axis=0) for name in (small, large))
        return clark_west(smaller, larger, contest.actual)

    return families | {"p_clark_west": _Family.of(contest, contest.nested, nested_test)}


def _against(rival: str, contest: Contest, losses: pd.DataFrame, overlap: int) -> _Family:
    def test(one: str, other: str) -> Test:
        return diebold_mariano(losses[one].to_numpy(), losses[other].to_numpy(), overlap)

    return _Family.of(contest, {name: (name, rival) for name in contest.models if name != rival}, test)


def _by_step(contest: Contest, metrics: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """With each step's own test against the base."""
    means = {name: by_step.drop("mean", level="step").groupby("step").mean() for name, by_step in metrics.items()}
    squares = {name: contest.squared_errors(name) for name in metrics}
    p_values: dict[object, float] = {}  # by model and step
    for place, step in enumerate(contest.steps.tolist()):
        losses = pd.DataFrame({name: by_step[:, place] for name, by_step in squares.items()}).dropna()
        overlap = min(step, contest.overlap) if len(contest.steps) > 1 else contest.overlap
        tested = _against(contest.base, contest, losses, overlap).table
        p_values |= {(name, step): p for name, p in tested["p_value"].items()}
    table = pd.concat(means, names=["model", "step"])
    table.insert(4, "p_value", [p_values.get(key, np.nan) for key in table.index])
    counts = dict(zip(contest.steps, contest.counts, strict=True))
    table.insert(0, "origins", [counts[step] for _, step in table.index])
    return table


def _by_year(contest: Contest, finished: dict[str, Contestant]) -> pd.DataFrame:
    years = pd.DatetimeIndex(contest.origins).year.to_numpy()
    rows = {}
    for name, entry in finished.items():
        for year, count in zip(*np.unique(years, return_counts=True), strict=True):
            means = pd.DataFrame(_metrics(contest, entry, years == year).xs("mean", level="step")).mean()
            rows[name, year] = {"origins": count, **means.to_dict()}
    return pd.DataFrame.from_dict(rows, "index").rename_axis(["model", "year"])
