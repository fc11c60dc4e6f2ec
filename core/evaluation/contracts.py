"""How well the contracts' averages were forecast."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from freight.core.contract.stages import Metric
from freight.core.contract.views import VIEW, Flags, Floats
from freight.core.evaluation.metrics import added_columns, interval_columns, metric_tests, row_values, score
from freight.core.evaluation.rows import squared_errors
from freight.core.evaluation.significance import diebold_mariano, holm, side_test
from freight.core.history.contracts import Contract

SMALLEST_GAP = 0.02  # as a share of the quote's own typical error

BySeed = Sequence[pd.DataFrame]  # one model's forecast rows, in a table for each seed


def contract_metrics(
    rows: Mapping[str, BySeed], rivals: Sequence[str], metrics: Sequence[Metric], base: str | None = None
) -> pd.DataFrame:
    """contract_metrics.csv: a row for each tenor and model. Each is tested against the `rivals` and any view.

    Scores and losses are means over the seeds: more seeds are not more evidence about the market. With a `base`,
    `p_unadjusted` has the test against it.
    """
    by_tenor: dict[str, dict[str, list[pd.DataFrame]]] = {}
    for model, by_seed in rows.items():
        for of_seed in filter(len, by_seed):
            for tenor, of_tenor in of_seed.groupby("tenor", sort=False):
                by_tenor.setdefault(str(tenor), {}).setdefault(model, []).append(of_tenor)
    found, added = [], added_columns(metrics)
    rivals = [*rivals, VIEW] if any(map(len, rows.get(VIEW, ()))) else rivals
    tests = {f"p_{rival}": rival for rival in rivals} | ({"p_unadjusted": base} if base else {})
    for tenor, by_model in by_tenor.items():
        overlap = max(int(by_seed[0]["step"].max()) for by_seed in by_model.values())
        for model, by_seed in by_model.items():
            scores = pd.DataFrame([score(of_seed, metrics).loc["mean"] for of_seed in by_seed])
            means = scores.mean(skipna=False)
            row = {"model": model, "tenor": tenor, **means[["rmse", "mae", "u"]], "u_curve": np.nan}
            row |= dict(means[[*interval_columns(scores), *(metric.column for metric in metrics)]])
            row |= metric_tests(by_seed, len(by_seed), metrics, overlap)
            for column, rival in tests.items():
                testable = rival != model and rival in by_model
                row[column] = _p_value(by_seed, by_model[rival], overlap) if testable else np.nan
            if VIEW in by_model and model != VIEW:
                row["u_view"] = _error_over(by_seed, by_model[VIEW])
            found.append(row | _against_quotes(by_seed, overlap) | {"origins": len(by_seed[0])})
    table, last = pd.DataFrame(found), ["origins", *added, *(["p_unadjusted"] if base else [])]
    return table[[*table.columns.drop(last), *last]] if found else table


def pooled_metrics(rows: Mapping[str, Sequence[BySeed]], metrics: Sequence[Metric] = ()) -> pd.DataFrame:
    """pooled.csv: for each model and tenor, one test against the quotes of all the targets whose rows it is given.

    Their errors move together, so each target's losses are scaled by its quote's, and then averaged at each origin.
    A tenor that fewer than two targets had quotes for has no row. A tested metric is the mean of all their values.
    """
    found = []
    for model, by_target in rows.items():
        quoted = [[of_seed.dropna(subset="quote") for of_seed in by_seed] for by_seed in by_target if len(by_seed[0])]
        for tenor in dict.fromkeys(tenor for by_seed in quoted for tenor in by_seed[0]["tenor"]):
            of_tenor = [[of_seed[of_seed["tenor"] == tenor] for of_seed in by_seed] for by_seed in quoted]
            if len(losses := [table for by_seed in of_tenor if len(table := _scaled_losses(by_seed))]) > 1:
                scores = _pooled(tenor, pd.concat(losses), of_tenor, metrics)
                found.append({"model": model, "tenor": tenor, "targets": len(losses), **scores})
    return pd.DataFrame(found)


def with_holm(table: pd.DataFrame, models: Collection[str]) -> pd.DataFrame:
    """Adds the tests against the base and the quotes as adjusted for the number of these models, tenor by tenor.

    Copies have the same p-value, and count once. A copy of the base has 1, and does not count.
    """

    def adjusted(p_values: "pd.Series[float]") -> "pd.Series[float]":
        distinct = p_values[p_values < 1].unique()
        return p_values.map({1: 1} | dict(zip(distinct, holm(distinct), strict=True)))

    for column, tests in {"p_value": "p_unadjusted", "p_curve_adjusted": "p_curve"}.items():
        if tests in table:
            p_values = table[tests].where(table["model"].isin(models))
            table = table.assign(**{column: p_values.groupby(table["tenor"]).transform(adjusted)})
    return table


def takes_a_side(gaps: Floats, outcomes: Floats) -> Flags:
    """Of one target's and tenor's distances from the quotes. A forecast that all but repeats one takes no side."""
    return np.asarray((np.abs(gaps) > SMALLEST_GAP * np.sqrt(np.mean(outcomes**2))) & (outcomes != 0))


def pooled_overlap(tenor: str, rows: pd.DataFrame) -> int:
    """The most origins from one of these rows' to the end of its contract.

    Targets on other calendars add origins between each other's, so the steps to that end may be too few.
    """
    origins = np.unique(rows["origin"].to_numpy("datetime64[D]"))
    firsts = np.unique(origins.astype("datetime64[M]"), return_index=True)[1]
    ends = np.array([Contract.at(tenor, origin).last_day for origin in origins[firsts]], "datetime64[D]")
    return int(max((origins.searchsorted(ends, side="right") - 1 - firsts).max(), rows["step"].max()))


def _scaled_losses(by_seed: BySeed) -> pd.DataFrame:
    """A row for each origin. There are none if the quote makes no error."""
    first = by_seed[0]
    if first.empty or not (theirs := _losses([first], "quote")).any():
        return pd.DataFrame()
    return first[["origin", "step"]].assign(ours=_losses(by_seed) / theirs.mean(), theirs=theirs / theirs.mean())


def _pooled(
    tenor: str, losses: pd.DataFrame, by_target: Sequence[BySeed], metrics: Sequence[Metric]
) -> dict[str, float]:
    means = losses.groupby("origin")[["ours", "theirs"]].mean()
    ours, theirs = means.to_numpy().T
    overlap = pooled_overlap(tenor, losses)
    p_value = diebold_mariano(ours, theirs, overlap).p_value
    found = {"origins": len(means), "u_curve": np.sqrt(ours.mean() / theirs.mean()), "p_curve": p_value}
    tables = [rows for by_seed in by_target for rows in by_seed]
    for metric in (metric for metric in metrics if metric.is_tested):
        found[metric.column] = row_values(tables, metric).mean()
        found |= metric_tests(tables, len(by_target[0]), [metric], overlap)
    return found


def _losses(by_seed: BySeed, forecast: str = "forecast") -> Floats:
    """At each origin."""
    return np.asarray(np.mean([squared_errors(rows, forecast)[:, 0] for rows in by_seed], axis=0))


def _shared_losses(by_seed: BySeed, rival: BySeed) -> tuple[Floats, Floats]:
    """Ours and the rival's, at the origins that both have."""
    ours = [rows[rows["origin"].isin(rival[0]["origin"])] for rows in by_seed]
    theirs = [rows[rows["origin"].isin(by_seed[0]["origin"])] for rows in rival]
    return (_losses(ours), _losses(theirs)) if len(theirs[0]) else (np.empty(0), np.empty(0))


def _p_value(by_seed: BySeed, rival: BySeed, overlap: int) -> float:
    ours, theirs = _shared_losses(by_seed, rival)
    return diebold_mariano(ours, theirs, overlap).p_value if len(theirs) else np.nan


def _error_over(by_seed: BySeed, rival: BySeed) -> float:
    ours, theirs = _shared_losses(by_seed, rival)
    return float(np.sqrt(ours.sum() / theirs.sum())) if theirs.any() else np.nan


def _against_quotes(by_seed: BySeed, overlap: int) -> dict[str, float]:
    """The error over the quote's, and how often the forecast lay on the side of the quote on which it settled."""
    quoted = [rows[rows["quote"].notna()] for rows in by_seed]
    if (first := quoted[0]).empty:
        return {}
    scores = pd.DataFrame([score(rows.assign(naive=rows["quote"])).loc["mean"] for rows in quoted]).mean()
    gaps = np.mean([rows["forecast"] - rows["quote"] for rows in quoted], axis=0)
    outcomes = (first["actual"] - first["quote"]).to_numpy()
    sided = takes_a_side(gaps, outcomes)
    found = {"u_curve": scores["u"], "p_curve": np.nan, "sides_taken": sided.sum()}
    if sided.any():
        found["p_curve"] = diebold_mariano(_losses(quoted), _losses([first], "quote"), overlap).p_value
        right, by_chance, p_value = side_test(gaps[sided] > 0, outcomes[sided] > 0, overlap)
        found |= {"right_side": right, "right_by_chance": by_chance, "p_side": p_value}
    return found
