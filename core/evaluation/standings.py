"""All the contests of an ablation or a comparison, and what they say together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from freight.core.evaluation.contest import Contest, Labels
from freight.core.evaluation.contracts import BySeed, pooled_metrics, with_holm
from freight.core.evaluation.metrics import geometric_mean
from freight.core.evaluation.ranks import Ranking, over_series, over_time
from freight.core.evaluation.rows import as_written
from freight.core.evaluation.scores import Scores, scores_of

FEWEST_SERIES = 3  # for Friedman's test


@dataclass(frozen=True)
class Standings:
    scores: list[Scores]
    rankings: dict[str, Ranking]  # over "time", and over "series" where there are enough
    copies: dict[str, str]  # The models that repeat one other in every contest, each with that one. They have no rank.

    @classmethod
    def of(cls, contests: Sequence[Contest], also: Sequence[Labels] = ()) -> "Standings":
        """A label is left out if it has a single value, among these contests and those that `also` might have been."""
        labels = pd.DataFrame([*(contest.labels for contest in contests), *also])
        telling = [str(key) for key in labels if labels[key].nunique() > 1]
        contests = [replace(contest, labels={key: contest.labels[key] for key in telling}) for contest in contests]
        scores, copies = list(map(scores_of, contests)), _copies_throughout(contests)
        losses = [one.ranked_losses.drop(columns=list(copies), errors="ignore") for one in scores]
        rankings = {"time": over_time(list(zip(losses, (contest.overlap for contest in contests), strict=True)))}
        errors = [
            (one.contest.labels.get("series"), one.table["rmse"][ranked.columns])
            for one, ranked in zip(scores, losses, strict=True)
            if not one.contest.follows_others
        ]
        if len({series for series, _ in errors}) >= FEWEST_SERIES:
            rankings["series"] = over_series(errors)
        return cls(scores, rankings, copies)

    @property
    def hindsight(self) -> dict[str, str]:
        """What must be said of each model that used the future."""
        entries = (pair for scores in self.scores for pair in scores.contest.entries.items())
        return {name: entry.hindsight for name, entry in entries if entry.hindsight}

    def column(self, name: str) -> pd.DataFrame:
        """That column of the tables, with a row for each model and a column for each contest."""
        return pd.concat([scores.table[name] for scores in self.scores], axis=1, ignore_index=True)

    @property
    def mean_u(self) -> "pd.Series[float]":
        """The geometric mean over the contests, for the models that have a U in all of them."""
        ratios = self.column("u").dropna(axis=1, how="all")  # Nobody has one on a series that never moves.
        return pd.Series({name: geometric_mean(of_model) for name, of_model in ratios.dropna().iterrows()}, dtype=float)

    @cached_property
    def pooled(self) -> pd.DataFrame:
        """At each horizon, the tests against the quotes of all quoted series, for each model that has them all."""
        contests = [one.contest for one in self.scores if one.contest.has_quotes and not one.contest.follows_others]
        names = {name for contest in contests for name in contest.models}
        lacking = {(name, one.labels.get("tenor")) for one in contests for name in names - set(one.finished)}
        by_horizon: dict[object, dict[str, list[BySeed]]] = {}
        for contest in contests:
            horizon, tenor = contest.labels.get("horizon"), contest.labels.get("tenor")
            for name, entry in contest.models.items():
                if entry.contract_rows and (name, tenor) not in lacking:
                    by_horizon.setdefault(horizon, {}).setdefault(name, []).append(entry.contract_rows)
        metrics = self.scores[0].contest.metrics
        tables = {horizon: with_holm(pooled_metrics(rows, metrics), list(rows)) for horizon, rows in by_horizon.items()}
        if len(tables) > 1:
            return pd.concat(tables, names=["horizon"]).reset_index("horizon").reset_index(drop=True)
        return next(iter(tables.values()), pd.DataFrame())

    def tables(self, heading: str) -> dict[str, pd.DataFrame]:
        """As the CSV files hold them. The scores' column of names has that heading."""
        scores = {
            "models": self._stacked(lambda one: one.table.loc[list(one.contest.models)].reset_index()),
            "baselines": self._stacked(lambda one: one.table.loc[list(one.contest.baselines)].reset_index()),
            "by_step": self._stacked(lambda one: one.by_step.reset_index()),
            "by_year": self._stacked(lambda one: one.by_year.reset_index()),
            "by_contract": self._stacked(lambda one: one.by_contract),
            "pooled": self.pooled.copy(),
            "ranks": self._ranks(),
        }
        tables = {key: self._with_hindsight(table).rename(columns={"model": heading}) for key, table in scores.items()}
        return tables | {"forecasts": self._stacked(lambda one: _forecasts(one.contest))}

    def _stacked(self, table_of: Callable[[Scores], pd.DataFrame]) -> pd.DataFrame:
        """With the contests' labels as the first columns."""
        tables = [
            table.assign(**one.contest.labels)[[*one.contest.labels, *table.columns]]
            for one in self.scores
            if len(table := table_of(one))
        ]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

    def _with_hindsight(self, table: pd.DataFrame) -> pd.DataFrame:
        """Where any model used the future, its rows say so."""
        if self.hindsight and len(table):
            place = list(table).index("failure") + 1 if "failure" in table else table.shape[1]
            table.insert(place, "hindsight", table["model"].map(self.hindsight).fillna(""))
        return table

    def _ranks(self) -> pd.DataFrame:
        tables = (
            pd.DataFrame({"over": over, "model": ranking.ranks.index, "mean_rank": ranking.ranks.to_numpy()}).assign(
                u=self.mean_u.reindex(ranking.ranks.index).to_numpy(np.float64),
                blocks=ranking.blocks,
                p_friedman=ranking.p_value,
                critical_difference=ranking.critical_difference,
            )
            for over, ranking in self.rankings.items()
        )
        return pd.concat(tables, ignore_index=True)


def _copies_throughout(contests: Sequence[Contest]) -> dict[str, str]:
    """Two variants may repeat the base on one series, and only each other on the next."""
    alike: dict[tuple[str | None, ...], list[str]] = {}
    for name in contests[0].originals:
        alike.setdefault(tuple(contest.originals.get(name) for contest in contests), []).append(name)
    return {copy: original for original, *copies in alike.values() for copy in copies}


def _forecasts(contest: Contest) -> pd.DataFrame:
    tables = (as_written(name, rows) for name, entry in contest.entries.items() for rows in entry.rows)
    return pd.concat(tables).drop(columns="tenor", errors="ignore")
