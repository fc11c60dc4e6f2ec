"""Tables 2 to 9 of the BDI paper, and its Red Sea case."""

import numpy as np
import pandas as pd
from common import EXAMPLES, OUT, show
from engine import desk_of, pipeline_of

from freight import ablate
from freight.core.engine.components import statistics
from freight.core.engine.desk import Desk
from freight.core.evaluation.metrics import score
from freight.core.evaluation.rows import point_rows
from freight.core.spec.file import read_spec
from freight.core.spec.keys import Model
from freight.plugins.decomposers.vmd import Vmd
from freight.plugins.splitters.sample_entropy import threshold

HONEST_WINDOW = {"backtest.hindsight": [], "model.decomposer.window": 256}
PROTOCOLS = {"as published": {"backtest.hindsight": ["interpolate", "decompose"]}, "honestly": {}}
NO_NEWS = {"model.scorer": None, "model.aggregators": [], "model.fusion": None}
DIGITS = {"rmse": 1, "mae": 1, "r2": 3}
RED_SEA = np.datetime64("2023-10-19")

TABLE_2 = {
    2: "0.0024 0.0163",
    3: "0.0021 0.0143 0.0401",
    4: "0.0017 0.0126 0.0257 0.0688",
    5: "0.0014 0.0099 0.0183 0.0376 0.0782",
    6: "0.0012 0.0077 0.0170 0.0358 0.0716 0.1460",
    7: "0.0012 0.0074 0.0161 0.0293 0.0509 0.0791 0.1495",
    8: "0.0011 0.0074 0.0155 0.0284 0.0472 0.0750 0.1149 0.1611",
    9: "0.0011 0.0073 0.0153 0.0280 0.0468 0.0743 0.1109 0.1546 0.2129",
}
ENERGIES = dict(zip(TABLE_2, (1780, 1770, 1750, 1710, 1680, 1670, 1670, 1670), strict=True))  # to three digits
TABLES_3_TO_5 = {
    "Modes chosen": "6",
    "3: period of each mode": "1888.00 209.78 53.94 33.71 12.67 6.40",
    "Modes of each component": "1, 2, 3, 4+5+6",
    "4: period": "944.00 89.90 52.44 17.48",
    "4: % of variance": "84.32 6.62 1.36 0.25",
    "4: correlation": "0.9481 0.3731 0.2139 0.0874",
    "5: sample entropy": "0.0135 0.0667 0.3155 0.4868",
    "5: threshold": "0.2366",
    "5: group": "low low high high",
}
# The published RMSE, MAE and R² of each variant of bdi-tables.yaml.
TABLE_6 = {
    "no-news": (87.92, 61.47, 0.9238),
    "base": (66.83, 45.51, 0.9535),
    "direct": (77.67, 65.06, 0.9041),
    "lagged": (96.15, 75.92, 0.8827),
    "granger": (74.81, 60.65, 0.9372),
}
TABLE_7 = {
    "rnn": (224.18, 198.64, 0.7478),
    "rnn no-news": (247.45, 218.36, 0.7117),
    "bigru": (79.58, 68.76, 0.9341),
    "bigru no-news": (97.66, 73.59, 0.8932),
    "bilstm": (136.72, 116.41, 0.8195),
    "bilstm no-news": (158.48, 127.39, 0.7975),
    "rnn-bigru": (99.10, 82.68, 0.8802),
    "rnn-bigru no-news": (112.35, 75.59, 0.8344),
    "rnn-bilstm": (92.71, 67.99, 0.9079),
    "rnn-bilstm no-news": (108.18, 83.72, 0.8763),
    "base": (66.83, 45.51, 0.9535),
    "no-news": (87.92, 61.47, 0.9138),
}
TABLE_8 = {
    1: {"base": (36.94, 25.57, 0.9876), "no-news": (45.76, 33.16, 0.9713)},
    7: {"base": (54.27, 37.69, 0.9679), "no-news": (71.54, 53.72, 0.9463)},
    14: {"base": (66.83, 45.51, 0.9535), "no-news": (87.92, 61.47, 0.9138)},
    21: {"base": (83.45, 63.12, 0.9264), "no-news": (99.73, 76.30, 0.8735)},
}
TABLE_9 = {  # with the index, and without
    (3, 0.05): ((70.58, 48.23, 0.9481), (94.67, 66.91, 0.9012)),
    (3, 0.1): ((69.14, 46.97, 0.9503), (91.45, 64.28, 0.9075)),
    (3, 0.2): ((73.42, 51.08, 0.9438), (96.33, 68.75, 0.8956)),
    (7, 0.05): ((68.79, 47.22, 0.9510), (89.94, 63.12, 0.9102)),
    (7, 0.1): ((66.83, 45.51, 0.9535), (87.92, 61.47, 0.9138)),
    (7, 0.2): ((67.91, 46.38, 0.9522), (90.28, 63.55, 0.9089)),
    (14, 0.05): ((70.25, 48.67, 0.9476), (93.56, 65.89, 0.9034)),
    (14, 0.1): ((68.07, 46.55, 0.9518), (89.15, 62.43, 0.9117)),
    (14, 0.2): ((69.48, 47.79, 0.9490), (91.02, 64.17, 0.9063)),
}


def decomposition_tables() -> None:
    """As published there is one window, the whole sample. Honestly, figures are medians over training windows."""
    whole = _desk({}).earliest.series.first_release[np.newaxis]
    honest = _desk(HONEST_WINDOW).earliest
    training = honest.series.first_release[: honest.task.origins[0] + 1 - honest.task.horizon]
    samples = whole, np.lib.stride_tricks.sliding_window_view(training, 256)[::6]
    header = ["published", "as published", "honestly"]

    rows = []
    for count, printed in TABLE_2.items():
        (energy, centres), (_, honest_centres) = (_energy_and_centres(windows, count) for windows in samples)
        rows.append([count, ENERGIES[count], f"{energy:.0f}", printed, centres, honest_centres])
    show("BDI, Table 2: energy and centre frequencies", ["K", "published energy", "as published", *header], rows)
    columns = [_components(honest.stages, windows) for windows in samples]
    show("BDI, Tables 3 to 5", ["table", *header], zip(TABLES_3_TO_5, TABLES_3_TO_5.values(), *columns, strict=True))


def _energy_and_centres(windows: np.ndarray, count: int) -> tuple[float, str]:
    """The energy is the sum of the squares of all modes of the standardised series."""
    found = [Vmd().solve((values - values.mean()) / values.std(), count) for values in windows]
    energy = np.median([(modes**2).sum() for modes, _ in found])
    return energy, _joined(np.median([np.sort(centres) for _, centres in found], axis=0), 4)


def _components(model: Model, windows: np.ndarray) -> list[str]:
    modes = np.array([model.decomposer.decompose(values) for values in windows])
    members = model.regrouper.regroup(modes)
    components = np.stack([modes[:, component].sum(axis=1) for component in members], axis=1)
    if len(windows) > 1:  # The engine gives the residual to the fastest component; the paper leaves it out.
        components[:, -1] += windows - components.sum(axis=1)
    table, entropies = statistics(components), model.splitter.complexity(components)
    return [
        str(Vmd(modes="auto").fit(windows)["modes"]),
        _joined(statistics(modes)["period"], 2),
        ", ".join("+".join(str(mode + 1) for mode in component) for component in members),
        _joined(table["period"], 2),
        _joined(100 * table["variance_share"], 2),
        _joined(table["correlation"], 4),
        _joined(entropies, 4),
        _joined([threshold(entropies)], 4),
        " ".join(model.splitter.split(components)),
    ]


def own_window() -> None:
    """The paper's network on the paper's years. The Red Sea origin lies inside its training span."""
    overall, red_sea = [], []
    for protocol, settings in (("as published", {}), ("honestly", HONEST_WINDOW)):
        earliest = (desk := _desk(settings)).earliest
        pipeline, target = pipeline_of(desk), earliest.series
        fitted = pipeline.fit(earliest.task.origins[0])
        forecasts = pipeline.forecast(earliest.scored, fitted)[0].forecasts
        mean = score(point_rows(earliest, forecasts)).loc["mean"]
        overall.append(
            [protocol, *(f"{rmse:.2f}" for rmse in (mean["rmse"], mean["rmse"] / mean["u"])), f"{mean['u']:.3f}"]
        )
        origin = int(np.searchsorted(target.dates, RED_SEA))
        actual, latest = target.first_release[np.newaxis, origin + 1 : origin + 15], target.first_release[origin]
        for fit, state in (("in-sample", fitted), ("refitted there", pipeline.fit(origin))):
            forecast = pipeline.forecast([origin], state)[0].forecasts
            errors = (np.sqrt(np.mean((values - actual) ** 2)) for values in (forecast, latest))
            red_sea.append(
                [f"{protocol}, {fit}", *(f"{value:.0f}" for value in (latest, forecast[0, -1], actual[0, -1], *errors))]
            )
    show("BDI, the paper's window without news", ["protocol", "RMSE", "naive RMSE", "U"], overall)
    header = ["protocol", "at the origin", "step 14 forecast", "step 14 actual", "RMSE", "naive RMSE"]
    show("BDI, the Red Sea case", header, red_sea)


def news_tables(jobs: int) -> None:
    def results(horizon: int) -> list[pd.DataFrame]:
        at_horizon = (
            {} if horizon == 14 else {"backtest.horizon": horizon, "ablation": {"variants": {"no-news": NO_NEWS}}}
        )
        return [
            ablate(
                EXAMPLES / "bdi-tables.yaml", OUT / f"bdi {horizon} {protocol}", at_horizon | changes, jobs
            ).table.set_index("variant")
            for protocol, changes in PROTOCOLS.items()
        ]

    tables = {horizon: results(horizon) for horizon in TABLE_8}

    def row(label: str, variant: str, published: tuple[float, ...], horizon: int = 14) -> list[str]:
        cells = [label, "{:.1f} / {:.1f} / {:.3f}".format(*published)]
        for table in tables[horizon]:
            cells += ["{rmse:.1f} / {mae:.1f} / {r2:.3f}".format(**table.loc[variant]), f"{table['u'][variant]:.3f}"]
        return cells

    header = ["variant", "published", "as published", "U", "honestly", "U"]
    for number, published in ((6, TABLE_6), (7, TABLE_7)):
        show(
            f"BDI, Table {number}: RMSE / MAE / R²",
            header,
            (row(name, name, printed) for name, printed in published.items()),
        )
    rows = [
        row(f"horizon {horizon}, {name}", name, printed, horizon)
        for horizon, pair in TABLE_8.items()
        for name, printed in pair.items()
    ]
    show("BDI, Table 8: RMSE / MAE / R²", header, rows)
    grid = "model.aggregators.0.window={}, model.aggregators.0.decay={}"
    rows = [row("W = {}, λ = {}".format(*pair), grid.format(*pair), printed) for pair, (printed, _) in TABLE_9.items()]
    show("BDI, Table 9: RMSE / MAE / R²", header, rows)


def table_9_without_news(jobs: int) -> None:
    """No result without the index can depend on W and λ, so the paper's nine are set beside nine seeds."""
    scores = {"published": pd.DataFrame([printed for _, printed in TABLE_9.values()], columns=["rmse", "mae", "r2"])}
    for protocol, changes in PROTOCOLS.items():
        arms = {"ablation": {"seeds": list(range(len(TABLE_9)))}, **NO_NEWS, **changes}
        rows = ablate(EXAMPLES / "bdi-tables.yaml", OUT / f"bdi seeds {protocol}", arms, jobs).forecasts
        scores[protocol] = pd.DataFrame(
            _step_means(of_seed) for _, of_seed in rows[rows["model"] == "base"].groupby("seed")
        )
    rows = [
        [
            name,
            *(f"{by_seed[key].min():.{digits}f} to {by_seed[key].max():.{digits}f}" for key, digits in DIGITS.items()),
        ]
        for name, by_seed in scores.items()
    ]
    show("BDI, Table 9 without the index: the range of nine runs", ["", "RMSE", "MAE", "R²"], rows)


def _step_means(rows: pd.DataFrame) -> pd.Series:
    forecasts, actuals = (rows.pivot(index="origin", columns="step", values=key) for key in ("forecast", "actual"))
    squared = ((forecasts - actuals) ** 2).mean()
    by_step = {"rmse": squared**0.5, "mae": (forecasts - actuals).abs().mean(), "r2": 1 - squared / actuals.var(ddof=0)}
    return pd.DataFrame(by_step).mean()


def retraining(jobs: int) -> None:
    """Section 2.6's last fit on the whole training sample. The first two rows end before their specs' test spans."""
    earlier = {"data.target.end": "2014-09-09", "backtest.start": "2012-01-01", "backtest.refit": 250}
    tuned = {"data.target.end": "2019-12-31", "backtest.start": "2015-01-01", "model.forecaster.seeds": 1}
    cases = {
        "bdi-tables.yaml without news, 2012 to 2014-09-09": ("bdi-tables.yaml", NO_NEWS | earlier, 3),
        "bdi-dual-gated-tuned.yaml, 2015 to 2019": ("bdi-dual-gated-tuned.yaml", tuned, 3),
        "The paper's window, as published": ("bdi-hindsight.yaml", {}, 1),
        "The paper's window, honestly": ("bdi-hindsight.yaml", HONEST_WINDOW, 1),
    }
    rows = []
    for name, (spec, changes, seeds) in cases.items():
        arms = {"seeds": list(range(seeds)), "variants": {"retrained": {"model.forecaster.retrain": True}}}
        table = ablate(EXAMPLES / spec, OUT / f"retraining {len(rows)}", changes | {"ablation": arms}, jobs).table
        errors = [f"{row.u:.3f}" + f" ± {row.u_sd:.3f}" * (seeds > 1) for row in table.itertuples()]
        rows.append([name, seeds, *errors, f"{table['p_value'].iloc[1]:.3f}"])
    show("BDI, section 2.6: U", ["", "seeds", "best epoch kept", "retrained", "p"], rows)


def what_helps(jobs: int) -> None:
    print(f"\n{ablate(EXAMPLES / 'bdi-dual-gated.yaml', OUT / 'what helps', jobs=jobs)!r}")


def _desk(changes: dict[str, object]) -> Desk:
    return desk_of(read_spec(EXAMPLES / "bdi-hindsight.yaml").changed(changes, "benchmark"))


def _joined(values: np.ndarray, decimals: int) -> str:
    return " ".join(f"{value:.{decimals}f}" for value in values)
