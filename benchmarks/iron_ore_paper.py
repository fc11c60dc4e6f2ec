"""Tables 4 to 9 of the iron ore paper. Its shifted scoring lives here, and nowhere in the engine."""

import numpy as np
import pandas as pd
from common import EXAMPLES, show
from engine import desk_of, pipeline_of

from freight.core import Floats, News
from freight.core.engine.pipeline import Pipeline
from freight.core.evaluation.metrics import score
from freight.core.evaluation.ranks import friedman
from freight.core.spec.file import SpecFile, read_spec
from freight.core.spec.variants import variants_of
from freight.plugins.aggregators.hfwa import HesitantFuzzyAverage

TRAINING = 71  # months, in Table 6
WINDOWS = range(53, 76)  # each window's training months, in Table 7
NAMES = {"base": "P + S + C", "P + S": "P + S", "P + C": "P + C", "id3": "ID3", "cart": "CART", "forest": "Forest"}
# As published: Table 6's RMSE and MAPE, Table 7's, and the medians of Tables 8 and 9.
PUBLISHED = {
    "base": ("28.21 / 17.86 / 1.00", "1.08 / 0.74 / 0.96", "0.00 / 1.53 / 3.65 / 3.04", "0.00 / 1.09 / 2.73 / 1.62"),
    "P + S": ("28.62 / 18.36 / 1.00", "3.98 / 2.96 / 0.80", "0.00 / 3.59 / 11.91 / 5.41", "0.00 / 2.89 / 10.72 / 4.01"),
    "P + C": ("29.65 / 19.98 / 1.00", "3.02 / 2.12 / 0.96", "0.00 / 3.64 / 10.18 / 4.00", "0.00 / 2.43 / 7.70 / 3.70"),
    "id3": ("", "", "7.96 / 19.15 / 37.30 / 15.51", "3.71 / 11.94 / 30.25 / 10.63"),
    "cart": ("", "", "7.96 / 19.20 / 37.73 / 13.28", "3.71 / 12.06 / 30.47 / 8.73"),
    "forest": ("", "", "4.69 / 16.17 / 30.30 / 16.07", "1.97 / 10.50 / 22.17 / 9.04"),
    "naive": ("",) * 4,
}


def pipelines() -> dict[str, tuple[Pipeline, Pipeline]]:
    """For each model, one that lays its sets over its training months, and one with those of Table 6."""
    file = read_spec(EXAMPLES / "iron-ore-wmvfts.yaml")
    variants, made = variants_of(file, file.spec()), {}
    for name in NAMES:
        pipeline = _pipeline(variants[name])
        state = pipeline.fit(TRAINING - 1).states["forecaster"]
        bounds = {
            variable: [sets[0], sets[-1]] for variable, sets in zip(state["names"], state["centres"], strict=True)
        }
        made[name] = pipeline, _pipeline(variants[name].changed({"model.forecaster.bounds": bounds}, "benchmark"))
    return made | {"naive": (_pipeline(file.changed({"model": {"forecaster": "naive"}}, "benchmark")),) * 2}


def scores(pipeline: Pipeline, months: int, origins: range, shifted: bool = False) -> pd.Series:
    """Train on the first months, and forecast. Shifted, a forecast is scored against its own input."""
    past, parts = pipeline.forecast(origins, pipeline.fit(months - 1))
    forecasts = past.forecasts
    values, targets = pipeline.target.first_release, np.array(origins) + (not shifted)
    fired = np.mean([explained["learned rules"][0] != 0 for explained in parts]) if parts[0] else np.nan
    rows = pd.DataFrame(
        {"step": 1, "forecast": forecasts[:, 0], "actual": values[targets], "naive": values[targets - 1]}
    )
    return pd.Series({**score(rows).loc["mean"], "fired": fired})


def rolling(pipeline: Pipeline, shifted: bool) -> pd.DataFrame:
    """Either way, the three months after each window's training are the ones scored."""
    back = 0 if shifted else 1
    return pd.DataFrame(
        scores(pipeline, months, range(months - back, months + 3 - back), shifted) for months in WINDOWS
    )


def tables() -> None:
    table_4 = np.array([0.30201486, 0.61859, 0.19472954, 0.33379474, 0.20920986, 0.35044497])
    index = HesitantFuzzyAverage().aggregate(News(2 * table_4 - 1, np.zeros(6, dtype=int), np.ones(6, dtype=bool)))
    show("Iron ore, Table 4", ["", "published", "rerun"], [["index", 0.35299, f"{index:.5f}"]])
    models = pipelines()
    base = models["base"][0]
    described = pd.DataFrame({**base.inputs.signals, "price": base.target.first_release}).describe().round(6).T
    show("Iron ore, Table 5", ["", *described], described.itertuples())

    means = ["rmse", "mape", "mda"]
    rows = [
        [NAMES.get(name, name), PUBLISHED[name][0], _joined(scores(pipeline, TRAINING, range(TRAINING, 78))[means])]
        for name, (pipeline, _) in models.items()
    ]
    show("Iron ore, Table 6: RMSE / MAPE / MDA", ["model", "published", "rerun"], rows)

    shifted = {name: rolling(fixed, True) for name, (_, fixed) in models.items()}
    aligned = {name: rolling(pipeline, False) for name, (pipeline, _) in models.items()}
    header = ["model", "published", "as published", "honestly"]
    for place, title, summary in (
        (1, "Table 7: mean RMSE / MAPE / MDA", lambda windows: windows[means].mean()),
        (2, "Table 8: RMSE minimum / median / maximum / IQR", lambda windows: _spread(windows["rmse"])),
        (3, "Table 9: MAPE minimum / median / maximum / IQR", lambda windows: _spread(windows["mape"])),
    ):
        rows = [
            [
                NAMES.get(name, name),
                PUBLISHED[name][place],
                *(_joined(summary(way[name])) for way in (shifted, aligned)),
            ]
            for name in models
        ]
        show(f"Iron ore, {title}", header, rows)
    tests = [
        friedman(np.column_stack([way[name]["rmse"] for name in list(NAMES)[:3]]))[1] for way in (shifted, aligned)
    ]
    fired = [f"{way['base']['fired'].mean():.0%}" for way in (shifted, aligned)]
    rows = [["Friedman's p over the three inputs", 0.0068, *np.round(tests, 4)], ["A learned rule fires", "", *fired]]
    show("Iron ore, over the windows", ["", *header[1:]], rows)


def _pipeline(file: SpecFile) -> Pipeline:
    return pipeline_of(desk_of(file))


def _spread(errors: pd.Series) -> Floats:
    return np.array([errors.min(), errors.median(), errors.max(), errors.quantile(0.75) - errors.quantile(0.25)])


def _joined(values: Floats) -> str:
    return " / ".join(f"{value:.2f}" for value in values)
