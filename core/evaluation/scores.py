"""A contest's errors, in all, by step and by year, and its tests against the base and the baselines."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from freight.core.contract.views import VIEW
from freight.core.evaluation.contest import Contest
from freight.core.evaluation.contracts import contract_metrics, with_holm
from freight.core.evaluation.metrics import added_columns, interval_columns, metric_tests, score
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
    by_contract: pd.DataFrame  # as contract_metrics.csv, with adjusted tests. Only an ablation has rows here.
    losses: pd.DataFrame  # each origin's mean squared error, with a column for each model
    ranking: Ranking  # without copies
    freedoms: list[int]  # the degrees of freedom of each test in `table`

    @property
    def ranked_losses(self) -> pd.DataFrame:
        return self.losses[[name for name in self.losses.columns if self.contest.entries[name].ranked]]


def scores_of(contest: Contest) -> Scores:
    finished = contest.finished
    losses = pd.DataFrame(
        {name: np.nanmean(contest.squared_errors(name), axis=1) for name in finished}, contest.origins
    )
    originals = pd.Series({name: contest.originals[name] for name, entry in finished.items() if entry.ranked})
    ranked = losses[[name for name in originals.index if name not in contest.copies]]
    ranking = over_time([(ranked, contest.overlap)])
    in_set = pd.Series(confidence_set(ranked.to_numpy(), contest.overlap), ranked.columns)
    tests = _tests(contest, losses)
    rows = {(name, seed): rows for name, entry in finished.items() for seed, rows in enumerate(entry.rows)}
    scores = pd.concat({key: score(rows[key], contest.metrics) for key in rows}, names=["model", "seed", "step"])

    by_seed = scores.xs("mean", level="step").groupby("model", sort=False)
    table = pd.DataFrame(by_seed.mean().reindex(pd.Index(contest.entries, name="model"))).assign(
        u_sd=by_seed["u"].std(),
        rmse_sd=by_seed["rmse"].std(),
        mse=losses.mean(),
        mase=by_seed["mae"].mean() / (contest.usual_move or np.nan),
        seeds=by_seed.size().astype("Int64"),
        **{column: tested["p_value"] for column, tested in tests.items()},
        p_unadjusted=tests["p_value"]["p_unadjusted"],
        freedom=tests["p_value"]["freedom"].astype("Int64"),
        p_confidence_set=originals.map(in_set),
        mean_rank=originals.map(ranking.ranks),
        failure=[entry.failure for entry in contest.entries.values()],
        copy_of=["" if name in contest.recalibrated else contest.copies.get(name, "") for name in contest.entries],
    )
    columns = [
        *(*ERRORS, "u_sd", "p_value", "rmse_sd", "mse", "seeds", "p_unadjusted"),
        *(f"p_{name}" for name in contest.rivals),
        *("p_clark_west", "p_confidence_set", "mean_rank", "failure", "freedom", "crps", *interval_columns(table)),
        *("copy_of", "mape", "mda", *(() if contest.usual_move is None else ["mase"]), *added_columns(contest.metrics)),
    ]
    of_metrics = {
        name: metric_tests(entry.rows, len(entry.rows), contest.metrics, contest.overlap)
        for name, entry in finished.items()
    }
    table = table.join(pd.DataFrame.from_dict(of_metrics, "index"))
    freedoms = [int(freedom) for tested in tests.values() for freedom in tested["freedom"].dropna()]
    contracts = {name: entry.contracts for name, entry in finished.items()} | {VIEW: contest.view}
    by_contract = with_holm(contract_metrics(contracts, contest.rivals, contest.metrics, contest.base), contest.models)
    by_step, by_year = _by_step(contest, scores), _by_year(contest, rows)
    return Scores(contest, table.reindex(columns=columns), by_step, by_year, by_contract, losses, ranking, freedoms)


def _tests(contest: Contest, losses: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """By the column of their p-values."""
    rivals = {"p_value": contest.base} | {f"p_{name}": name for name in contest.rivals}
    tests = {column: _against(rival, contest, losses, contest.overlap) for column, rival in rivals.items()}

    def nested_test(small: str, large: str) -> Test:
        smaller, larger = (contest.entries[name].points.mean(axis=0) for name in (small, large))
        return clark_west(smaller, larger, contest.actual)

    return tests | {"p_clark_west": _adjusted(contest, contest.nested, nested_test)}


def _against(rival: str, contest: Contest, losses: pd.DataFrame, overlap: int) -> pd.DataFrame:
    def test(one: str, other: str) -> Test:
        return diebold_mariano(losses[one].to_numpy(), losses[other].to_numpy(), overlap)

    return _adjusted(contest, {name: (name, rival) for name in contest.models if name != rival}, test)


def _adjusted(contest: Contest, pairs: Mapping[str, Pair], test: Callable[[str, str], Test]) -> pd.DataFrame:
    """Each pair's test, by the model in whose row it stands, with Holm's adjustment.

    A pair is tested once, however many copies its models have. Between a model and its copy, the p-value is 1.
    """
    first = contest.originals
    pairs = {name: (first[one], first[other]) for name, (one, other) in pairs.items() if {one, other} <= set(first)}
    tests = {(one, other): test(one, other) for one, other in dict.fromkeys(pairs.values()) if one != other}
    adjusted = holm(np.array([test.p_value for test in tests.values()]))
    results = {pair: [p, *test] for (pair, test), p in zip(tests.items(), adjusted, strict=True) if not np.isnan(p)}
    results |= {(name, name): [1, 1, np.nan] for name in first}
    rows = {name: results[pair] for name, pair in pairs.items() if pair in results}
    return pd.DataFrame([*rows.values()], [*rows], ["p_value", "p_unadjusted", "freedom"], float)


def _by_step(contest: Contest, scores: pd.DataFrame) -> pd.DataFrame:
    """With each step's own test against the base."""
    squares = {name: contest.squared_errors(name) for name in contest.finished}
    p_values: dict[object, float] = {}  # by model and step
    for place, step in enumerate(contest.steps.tolist()):
        losses = pd.DataFrame({name: by_step[:, place] for name, by_step in squares.items()}).dropna()
        overlap = min(step, contest.overlap) if len(contest.steps) > 1 else contest.overlap
        tested = _against(contest.base, contest, losses, overlap)
        p_values |= {(name, step): p for name, p in tested["p_value"].items()}
    counts = dict(zip(contest.steps, contest.counts, strict=True))
    table = _in_detail(contest, scores.drop("mean", level="step"), "step", counts)
    table.insert(1 + len(ERRORS), "p_value", [p_values.get(key, np.nan) for key in table.index])
    return table


def _by_year(contest: Contest, rows: Mapping[tuple[str, int], pd.DataFrame]) -> pd.DataFrame:
    """`rows` are by model and seed."""
    scores = {
        (*key, year): score(of_year, contest.metrics).loc["mean"]
        for key, of_seed in rows.items()
        for year, of_year in of_seed.groupby(of_seed["origin"].dt.year)
    }
    table = pd.DataFrame.from_dict(scores, "index").rename_axis(["model", "seed", "year"])
    return _in_detail(contest, table, "year", Counter(day.year for day in contest.origins.tolist()))


def _in_detail(contest: Contest, scores: pd.DataFrame, by: str, origins: Mapping[int, int]) -> pd.DataFrame:
    """Means over the seeds, for each model and each step or year, which has so many `origins`."""
    table = scores.groupby(["model", by], sort=False).mean()
    table["origins"] = [origins[place] for _, place in table.index]
    metrics = (metric.column for metric in contest.metrics)
    return table.filter(["origins", *ERRORS, "crps", *interval_columns(table), *metrics])
