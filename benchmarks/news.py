"""The same ablation on every real pairing of news and prices that we have, at each pace that the prices allow."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import OUT, data, prices, show

import freight
from freight.core.evaluation.significance import holm
from freight.core.report.formats import p_cell

DRY = ["baltic", "dry bulk", "drybulk", "capesize", "panamax", "freight", "iron ore"]
DRY_IN_CHINESE = ["BDI", "散裝", "海岬", "巴拿馬型"]
PACES = ("daily", "weekly", "monthly")
REFITS = {"daily": 125, "weekly": 26, "monthly": 6}


class Pairing(NamedTuple):
    news: str
    keywords: list[str]
    prices: str
    first: str
    last: str
    placebo: int = 365  # days by which the news is delayed


REUTERS, CNYES = ("2007-01-01", "2016-08-15"), ("2020-01-01", "2022-12-31")
PAIRINGS = [
    Pairing("commodities", ["oil", "crude"], "wti", "2011-04-01", "2019-03-29"),
    *(Pairing("shipping", DRY, name, *REUTERS) for name in ("bdi", "capesize_index", "panamax_index")),
    Pairing("shipping", DRY, "grain_freight_weekly", *REUTERS),
    *(Pairing("shipping", ["tanker"], name, *REUTERS) for name in ("dirty_tanker_index", "suezmax_earnings")),
    Pairing("shipping", ["container"], "scfi_weekly", *REUTERS),
    *(Pairing("iron_ore", [], name, *REUTERS) for name in ("iron_ore_daily", "iron_ore_monthly")),
    *(
        Pairing("shipping_zh", DRY_IN_CHINESE, name, *CNYES)
        for name in ("bdi", "capesize_rate", "panamax_rate", "supramax_rate")
    ),
    Pairing(
        "shipping_zh", ["貨櫃", "SCFI"], "scfi_weekly", *CNYES, placebo=182
    ),  # A year would leave nothing to learn from.
]


def ablation(
    target: dict[str, object], news: dict[str, object], pace: str, scorer: str | None, placebo: int = 365
) -> list[float]:
    """The origins; U with the news, without it and with the placebo; and the p-values against those two."""
    csi = {"use": "csi", "window": 31, "decay": 0.1} if pace == "monthly" else {"use": "csi", "window": 7, "decay": 0.4}
    spec = {
        "data": {"target": target, "news": news},
        "model": {"scorer": scorer, "aggregators": [csi]},
        "backtest": {"horizon": 1, "test": 0.6, "refit": REFITS[pace]},
        "ablation": {"placebo": placebo, "variants": {"no-news": {"model.scorer": None, "model.aggregators": []}}},
    }
    result = freight.ablate(spec, OUT / "news")
    table = result.table.set_index("variant")
    return [result.forecasts["origin"].nunique(), *table["u"], *table["p_unadjusted"][1:]]


def main() -> None:
    cases = {}
    for pairing in PAIRINGS:
        frequency = prices(pairing.prices).frequency
        for pace in PACES[PACES.index(frequency) :]:
            target = {"path": data(f"prices/{pairing.prices}.csv"), "start": pairing.first, "end": pairing.last}
            target |= {} if pace == frequency else {"average": pace}
            news = {"path": data(f"news/{pairing.news}.csv"), "include": pairing.keywords}
            try:
                cases[pairing.prices, pairing.news, pace] = ablation(target, news, pace, "lexicon", pairing.placebo)
            except freight.InputError as error:
                print(f"Left out {pairing.prices} with {pairing.news}, {pace}: {str(error).splitlines()[0]:.110}")
    tweets = {"path": data("iron-ore/tweets.csv"), "score": "score", "score_range": [0, 1]}
    cases["iron-ore/prices", "tweets", "monthly"] = ablation(
        {"path": data("iron-ore/prices.csv")}, tweets, "monthly", None
    )

    table = pd.DataFrame(cases, ["origins", "news", "none", "placebo", "p_none", "p_placebo"]).T
    # News must beat both, so the larger of its two p-values counts.
    table["p"] = np.maximum(table["p_none"], table["p_placebo"])
    table["adjusted"] = holm(table["p"].to_numpy())
    rows = [
        [
            *case,
            f"{row['origins']:,.0f}",
            *(f"{row[arm]:.3f}" for arm in ("news", "none", "placebo")),
            p_cell(row["p"]),
            p_cell(row["adjusted"]),
        ]
        for case, row in table.iterrows()
    ]
    show(
        "U one period ahead",
        ["prices", "news", "pace", "origins", "with news", "without", "placebo", "p", "adjusted p"],
        rows,
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", freight.Notice)
    main()
