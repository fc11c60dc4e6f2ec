"""A contest's errors, in all, by step and by year, and its tests against the base and the baselines."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from freight.core.evaluation.contest import Contest, Contestant
from freight.core.evaluation.contracts import contract_metrics
from freight.core.evaluation.metrics import interval_columns, score
from freight.core.evaluation.ranks import Ranking, over_time
from freight.core.evaluation.significance import Test, clark_west, confidence_set, diebold_mariano, holm

ERRORS = ["rmse", "mae", "r2", "u"]

Pair = tuple[str, str]  # of models


@dataclass(frozen=True)
class Scores:
    """How each model of one contest did."""

    contest: Contest
    table: pd.DataFrame  # by model, with the baselines last. A failed model's row is empty.
    by_step: pd.DataFrame  # by model and step
    by_year: pd.DataFrame  # by model and the origin's year
    by_contract: pd.DataFrame  # as contract_metrics.csv. Only an ablation with contracts has rows here.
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
    by_seed = {name: _by_seed(contest, entry.rows) for name, entry in finished.items()}
    families = _families(contest, losses)

    table = _error_table(contest, by_seed)
    table["mse"] = losses.mean()
    table["mean_rank"] = originals.map(ranking.ranks)
    in_set = pd.Series(confidence_set(ranked.to_numpy(), contest.overlap), ranked.columns)
    table["p_confidence_set"] = originals.map(in_set)
    for column, family in families.items():
        table[column] = family.table["p_value"]
    table[["p_unadjusted", "freedom"]] = families["p_value"].table[["p_unadjusted", "freedom"]]
    table = table.astype({"seeds": "Int64", "freedom": "Int64"})

    freedoms = [test.freedom for family in families.values() for test in family.tests.values()]
    contracts = {name: entry.contracts for name, entry in finished.items()}
    by_contract = contract_metrics(contracts, contest.rivals, contest.metrics)
    by_step, by_year = _by_step(contest, by_seed), _by_year(contest, finished)
    return Scores(contest, table, by_step, by_year, by_contract, losses, ranking, freedoms)


def _by_seed(contest: Contest, rows: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One model's scores, by seed and step."""
    return pd.concat(dict(enumerate(score(of_seed, contest.metrics) for of_seed in rows)), names=["seed", "step"])


def _error_table(contest: Contest, by_seed: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Each model's means over the steps and the seeds. The columns for its tests are there, but still empty."""
    means = pd.concat(by_seed, names=["model"]).xs("mean", level="step").groupby("model", sort=False)
    table = pd.DataFrame(means.mean()).assign(u_sd=means["u"].std(), rmse_sd=means["rmse"].std(), seeds=means.size())
    columns = [
        *(*ERRORS, "u_sd", "p_value", "rmse_sd", "mse", "seeds", "p_unadjusted"),
        *(f"p_{name}" for name in contest.rivals),
        *("p_clark_west", "p_confidence_set", "mean_rank", "failure", "freedom", "crps", *interval_columns(table)),
        *("copy_of", "mape", "mda", *(metric.column for metric in contest.metrics)),
    ]
    return table.reindex(index=list(contest.entries), columns=columns).assign(
        failure=[entry.failure for entry in contest.entries.values()],
        copy_of=["" if name in contest.recalibrated else contest.copies.get(name, "") for name in contest.entries],
    )


def _in_detail(contest: Contest, table: pd.DataFrame) -> pd.DataFrame:
    """The scores that the tables by step and by year hold."""
    whole = ["crps"] if "crps" in table else []
    return table[[*ERRORS, *whole, *interval_columns(table), *(metric.column for metric in contest.metrics)]]


def _families(contest: Contest, losses: pd.DataFrame) -> dict[str, _Family]:
    """By the column of their p-values."""
    rivals = {"p_value": contest.base} | {f"p_{name}": name for name in contest.rivals}
    families = {column: _against(rival, contest, losses, contest.overlap) for column, rival in rivals.items()}

    def nested_test(small: str, large: str) -> Test:
        smaller, larger = (contest.entries[name].points.mean(axis=0) for name in (small, large))
        return clark_west(smaller, larger, contest.actual)

    return families | {"p_clark_west": _Family.of(contest, contest.nested, nested_test)}


def _against(rival: str, contest: Contest, losses: pd.DataFrame, overlap: int) -> _Family:
    def test(one: str, other: str) -> Test:
        return diebold_mariano(losses[one].to_numpy(), losses[other].to_numpy(), overlap)

    return _Family.of(contest, {name: (name, rival) for name in contest.models if name != rival}, test)


def _by_step(contest: Contest, by_seed: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """With each step's own test against the base."""
    means = {name: by_step.drop("mean", level="step").groupby("step").mean() for name, by_step in by_seed.items()}
    squares = {name: contest.squared_errors(name) for name in by_seed}
    p_values: dict[object, float] = {}  # by model and step
    for place, step in enumerate(contest.steps.tolist()):
        losses = pd.DataFrame({name: by_step[:, place] for name, by_step in squares.items()}).dropna()
        overlap = min(step, contest.overlap) if len(contest.steps) > 1 else contest.overlap
        tested = _against(contest.base, contest, losses, overlap).table
        p_values |= {(name, step): p for name, p in tested["p_value"].items()}
    table = _in_detail(contest, pd.concat(means, names=["model", "step"]))
    table.insert(4, "p_value", [p_values.get(key, np.nan) for key in table.index])
    counts = dict(zip(contest.steps, contest.counts, strict=True))
    table.insert(0, "origins", [counts[step] for _, step in table.index])
    return table


def _by_year(contest: Contest, finished: dict[str, Contestant]) -> pd.DataFrame:
    rows = {}
    for name, entry in finished.items():
        years = entry.rows[0]["origin"].dt.year
        for year, count in entry.rows[0].groupby(years)["origin"].nunique().items():
            scores = [score(of_seed[years == year], contest.metrics).loc["mean"] for of_seed in entry.rows]
            rows[name, year] = {"origins": count, **pd.DataFrame(scores).mean().to_dict()}
    table = pd.DataFrame.from_dict(rows, "index").rename_axis(["model", "year"])
    return pd.concat([table["origins"], _in_detail(contest, table)], axis=1)
