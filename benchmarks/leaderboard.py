"""The default forecaster beside its peers, on the last five years of eight series and the same origins.

statsforecast needs an older pandas, so it gets an environment of its own, in benchmarks/.peers.
Peers' forecasts are kept in runs/benchmarks; delete them there to make them again. Times are of one core.
"""

import subprocess
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from common import OUT, ROOT, data, peer_python, prices, show
from threadpoolctl import threadpool_limits

import freight
from freight.core.commands.clock import today
from freight.core.commands.experiments import open_desk
from freight.core.engine.experiment import Experiment
from freight.core.evaluation.metrics import metrics_table, u_by_year
from freight.core.sources.read import reading_once
from freight.core.spec.file import SpecFile

SERIES = {
    "BDI": "bdi",
    "Panamax": "panamax_index",
    "Dirty tanker": "dirty_tanker_index",
    "SCFI, weekly": "scfi_weekly",
    "Grain freight, weekly": "grain_freight_weekly",
    "Iron ore": "iron_ore_daily",
    "Iron ore, monthly": "iron_ore_monthly",
    "WTI": "wti",
}
CONTEXT = 1024  # periods that Chronos-2 reads
COLUMNS = ("lower_95", "lower_80", "forecast", "upper_80", "upper_95")
MODELS = ["auto", "naive", "ar", "AutoARIMA", "AutoETS", "Chronos-2"]


def spec_for(name: str) -> SpecFile:
    series = prices(name)
    backtest = {"start": f"{series.dates[-1].astype('datetime64[M]') - 60}-01", "refit": series.frequency.rules.year}
    return SpecFile(
        Path("auto"), {"name": "auto", "data": {"target": str(data(f"prices/{name}.csv"))}, "backtest": backtest}
    )


def chronos(experiment: Experiment, path: Path) -> None:
    import torch
    from chronos import BaseChronosPipeline

    torch.set_num_threads(1)
    pipeline, values = BaseChronosPipeline.from_pretrained("amazon/chronos-2"), experiment.history.target.values
    contexts = [torch.tensor(values[: origin + 1][-CONTEXT:]) for origin in experiment.task.origins]
    start = process_time()
    # Its batches are independent series unless cross-learning is asked for, so none sees another's future.
    found, _ = pipeline.predict_quantiles(
        contexts, experiment.task.horizon, [0.025, 0.1, 0.5, 0.9, 0.975], batch_size=16
    )
    np.savez(path, quantiles=torch.cat(found).numpy(), seconds=process_time() - start)


def statsforecast(model: str, experiment: Experiment, path: Path) -> None:
    task, file = experiment.task, path.with_suffix(".task.npz")
    season = 12 if experiment.history.target.frequency == "monthly" else 1  # Neither method is made for longer ones.
    np.savez(
        file,
        season=season,
        values=experiment.history.target.values,
        origins=task.origins,
        horizon=task.horizon,
        refit=task.refit,
    )
    subprocess.run([peer_python(), ROOT / "benchmarks/peer_statsforecast.py", model, file, path], check=True)
    file.unlink()


def peer(model: str, name: str, experiment: Experiment) -> tuple[dict[str, np.ndarray], float]:
    path = OUT / "peers" / f"{name} {model}.npz"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        chronos(experiment, path) if model == "Chronos-2" else statsforecast(model, experiment, path)
    saved = np.load(path)
    return dict(zip(COLUMNS, np.moveaxis(saved["quantiles"], 2, 0), strict=True)), float(saved["seconds"])


def contest(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each model's mean metrics and seconds, and our forecasts."""
    file = spec_for(name)
    experiment, start = open_desk(file, reading_once(today())).earliest, process_time()
    with threadpool_limits(1):
        ours = freight.run(file.raw, OUT / name)
    times = {"auto": process_time() - start}
    columns = {}
    for model in MODELS[3:]:
        columns[model], times[model] = peer(model, name, experiment)
    metrics = pd.concat([ours.metrics, metrics_table(columns, experiment.actuals, experiment.latest)])
    return metrics.query("step == 'mean'").set_index("model").assign(seconds=pd.Series(times)), ours.forecasts


def main() -> None:
    results = {title: contest(name) for title, name in SERIES.items()}
    board = pd.concat({title: metrics for title, (metrics, _) in results.items()})

    def table(column: str) -> pd.DataFrame:
        return board[column].unstack().loc[list(SERIES), MODELS]

    scores = table("interval_score_80")
    for title, ratios in (("U", table("u")), ("80% interval score, over naive's", scores.div(scores["naive"], axis=0))):
        ratios = ratios.drop(columns="naive")
        ratios.loc["Geometric mean"] = np.exp(np.log(ratios).mean())
        show(title, ["series", *ratios], ratios.map("{:.3f}".format).itertuples())
    coverage = table("coverage_80").map("{:.1%} / ".format) + table("coverage_95").map("{:.1%}".format)
    show("Coverage of the 80% / 95% intervals", ["series", *MODELS], coverage.itertuples())
    times = table("seconds").dropna(axis=1)
    show("Seconds: our whole run, and the peers' forecasts alone", ["series", *times], times.round(1).itertuples())
    years = u_by_year(results["BDI"][1]).T
    show("U on the BDI, by the origin's year", ["model", *years], years.map("{:.3f}".format).itertuples())


if __name__ == "__main__":
    main()
