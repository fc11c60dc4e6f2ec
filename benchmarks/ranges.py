"""The contracts' ranges on the four ships: their coverage, their score beside the options', and their paths."""

import numpy as np
import pandas as pd
from common import EXAMPLES, OUT, data, show
from scipy.stats import norm

import freight
from freight.core.evaluation.metrics import geometric_mean

SHIPS = ["capesize", "panamax", "supramax", "handysize"]
TENORS = ["M+0", "M+1", "M+2", "Q+1"]
OFFSET = 1336  # The options are on the older Panamax average, which is lower by so much.


def periods(contracts: pd.Series) -> list[pd.Period]:
    return [pd.Period(name.replace("-Q", "Q")) for name in contracts]


def interval_score(rows: pd.DataFrame) -> pd.Series:
    miss = (rows["actual"] - rows["actual"].clip(rows["lower_80"], rows["upper_80"])).abs()
    return rows["upper_80"] - rows["lower_80"] + 10 * miss


def coverage(rows: pd.DataFrame) -> pd.Series:
    return rows["actual"].between(rows["lower_80"], rows["upper_80"])


def beside_the_options(run: freight.Run) -> pd.DataFrame:
    """They take a contract's average as lognormal about its quote, with a third of its own span in the variance."""
    volatility = pd.read_csv(data("curves/panamax_implied_volatility.csv"), parse_dates=["date"])
    volatility.columns = ["origin", "contract", "volatility"]
    rows = run.contracts.query("series == 'panamax' and tenor != 'M+0'")
    quotes = rows.query("model == 'curve' and fresh == 1").merge(volatility)
    ours = quotes[["origin", "tenor"]].merge(rows.query("model == 'desk'"))
    spans = pd.DataFrame([(period.start_time, period.end_time) for period in periods(quotes["contract"])])
    years = (spans[0] - quotes["origin"] + (spans[1] - spans[0]) / 3) / pd.Timedelta(days=365)
    spread = quotes["volatility"] / 100 * np.sqrt(years)
    lower, upper = (
        OFFSET + (quotes["forecast"] - OFFSET) * np.exp(score * spread - spread**2 / 2)
        for score in norm.ppf([0.1, 0.9])
    )
    options = quotes.assign(lower_80=lower, upper_80=upper)
    columns = {"ours": interval_score(ours), "theirs": interval_score(options)}
    columns |= {"our coverage": coverage(ours), "their coverage": coverage(options)}
    means = pd.DataFrame(columns).groupby(quotes["tenor"]).mean()
    return means.assign(ratio=means["ours"] / means["theirs"], origins=quotes.groupby("tenor").size())


def path_averages(run: freight.Run) -> pd.DataFrame:
    """What each path comes to in each contract that has not begun: a column for each ship and tenor."""
    rows, paths = run.averages.query("series in @SHIPS and published == 0"), run.paths
    return pd.DataFrame(
        {
            (row.series, row.tenor): paths.loc[row.series][period.start_time : period.end_time]
            .resample("MS")
            .mean()
            .mean()
            for row, period in zip(rows.itertuples(), periods(rows["contract"]), strict=True)
        }
    )


def main() -> None:
    handysize = {"path": data("prices/handysize_rate.csv"), "curve": data("curves/handysize.csv")}
    run = freight.run(EXAMPLES / "desk.yaml", OUT / "ranges", {"data.targets.handysize": handysize})

    options = beside_the_options(run)
    title = (
        f"Panamax's 80% interval score over the options': {geometric_mean(options['ratio']):.3f} as a geometric mean"
    )
    show(title, ["tenor", *options], options.round(3).itertuples())

    ours = run.contracts.query("model == 'desk' and series in @SHIPS")
    inside = coverage(ours).groupby([ours["series"], ours["tenor"]]).mean().unstack().loc[SHIPS, TENORS]
    inside.loc["all four"] = coverage(ours).groupby(ours["tenor"]).mean()
    inside.loc["under it"] = (ours["actual"] < ours["lower_80"]).groupby(ours["tenor"]).mean()
    show("Coverage of the 80% interval", ["", *TENORS], inside.map("{:.1%}".format).itertuples())

    paths = path_averages(run).rename_axis(columns=["series", "tenor"])
    gaps = (paths.mean() / run.averages.set_index(["series", "tenor"])["forecast"] - 1).dropna().unstack()
    show("The last paths' mean over the forecast, less 1", ["", *gaps], gaps.map("{:+z.2%}".format).itertuples())

    errors = ours.assign(error=ours["actual"] - ours["forecast"]).pivot(
        index="origin", columns=["series", "tenor"], values="error"
    )
    rows = [
        [name, *(f"{table['capesize', tenor].corr(table['panamax', tenor]):.2f}" for tenor in TENORS[1:])]
        for name, table in {"the last paths": paths, "the backtest's errors": errors}.items()
    ]
    show("Correlation of Capesize and Panamax", ["", *TENORS[1:]], rows)


if __name__ == "__main__":
    main()
