"""The desk benchmark by year and by tenor, two more markets, and what each input adds."""

import numpy as np
import pandas as pd
from common import EXAMPLES, OUT, data, show

import freight
from freight.core.evaluation.metrics import u_by_year
from freight.core.spec.file import read_spec

SPEC = EXAMPLES / "desk.yaml"
CLASSES = ["capesize", "panamax", "supramax"]


def with_series(table: pd.DataFrame) -> pd.DataFrame:
    """The tables of a single target have no such column."""
    return table.assign(series=table.get("series", "target"))


def step_errors(run: freight.Run, model: str = "desk") -> pd.Series:
    """U for each target."""
    return with_series(run.metrics).query("model == @model and step == 'mean'").set_index("series")["u"]


def over_the_quote(run: freight.Run, quoted: freight.Run, by: str) -> pd.DataFrame:
    """RMSE over the quote's, for each class and each "tenor", or for next month's average and each "year"."""
    keys = ["series", "origin", "tenor"]
    quotes = with_series(quoted.contracts).query("model == 'curve' and fresh == 1")[[*keys, "forecast"]]
    rows = with_series(run.contracts).query("model == 'desk'").merge(quotes, on=keys, suffixes=("", "_quote"))
    rows = rows.assign(year=rows["origin"].dt.year).query("tenor == 'M+1'" if by == "year" else "step > 0")
    squares = rows[["forecast", "forecast_quote"]].sub(rows["actual"], axis=0) ** 2
    means = squares.groupby([rows["series"], rows[by]], sort=False).mean()
    return np.sqrt(means["forecast"] / means["forecast_quote"]).unstack(sort=False)


def table(title: str, ratios: pd.DataFrame) -> None:
    """With a row for each target, and one for their geometric mean."""
    ratios = pd.concat([ratios, np.exp(np.log(ratios).mean()).to_frame("geometric mean").T])
    rows = [[name, *(f"{ratio:.3f}" for ratio in row)] for name, row in ratios.iterrows()]
    show(title, ["", *map(str, ratios.columns)], rows)


def short_series() -> pd.DataFrame:
    """Each class in turn with only half a year of history at the first origin, and tested on one year."""
    errors: dict[str, dict[str, float]] = {}
    for name in CLASSES:
        short = {f"data.targets.{name}.start": "2019-07-01", "backtest.end": "2020-12-31", "backtest.contracts": []}
        for label, across in (("learning across", True), ("on its own examples", False)):
            changes = short | {"model.forecaster": {"use": "auto", "learn_across": across}}
            errors.setdefault(label, {})[name] = step_errors(freight.run(SPEC, OUT / "desk-short", changes))[name]
    return pd.DataFrame(errors)


def more_markets() -> pd.DataFrame:
    """Handysize beside the desk's classes, from a year after its curve began, and iron ore with its curve."""
    handysize = {"path": data("prices/handysize_rate.csv"), "curve": data("curves/handysize.csv")}
    ore = {"path": data("prices/iron_ore_index.csv"), "curve": data("curves/iron_ore.csv")}
    changes = {
        "handysize": {"data.targets.handysize": handysize, "backtest.start": "2021-01-01"},
        "target": {"data.targets": {"ore": ore}},
    }
    rows = {}
    for name, change in changes.items():
        run = freight.run(SPEC, OUT / "desk-more", change | {"backtest.contracts": ["M+1"]})
        rows[name] = {model: step_errors(run, model)[name] for model in ("desk", "curve", "ar")}
        rows[name]["M+1 over the quote's"] = over_the_quote(run, run, "tenor")["M+1"][name]
    return pd.DataFrame(rows).T.rename({"target": "iron ore"})


def main() -> None:
    base = freight.run(SPEC, OUT / "desk")
    overall = pd.DataFrame({model: step_errors(base, model) for model in ("desk", "curve", "ar")})
    years = {name: u_by_year(rows)["desk"] for name, rows in base.forecasts.groupby("series", sort=False)}
    table("U over 14 days", overall.join(pd.DataFrame(years).T))
    table("RMSE over the quote's", over_the_quote(base, base, "tenor"))
    table("The same for next month, by year", over_the_quote(base, base, "year"))
    table("More markets: U over 14 days", more_markets())
    variants = read_spec(SPEC).raw["ablation"]["variants"]
    runs = {"all": base} | {
        name: freight.run(SPEC, OUT / f"desk-{name}", changes) for name, changes in variants.items()
    }
    table("Ablation: U", pd.DataFrame({name: step_errors(run) for name, run in runs.items()}))
    next_month = {name: over_the_quote(run, base, "tenor")["M+1"] for name, run in runs.items()}
    table("Ablation: next month's RMSE over the quote's", pd.DataFrame(next_month))
    table("A short series: U in 2020", short_series())


if __name__ == "__main__":
    main()
