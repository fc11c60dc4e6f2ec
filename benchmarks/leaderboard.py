"""The default forecaster beside its peers, on the last five years of eight series and the same origins.

Each peer writes its forecasts as a CSV file, and `freight compare` scores them beside our run.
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
from freight.core.evaluation.metrics import geometric_mean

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


def spec_for(name: str) -> dict[str, object]:
    series = prices(name)
    backtest = {"start": f"{series.dates[-1].astype('datetime64[M]') - 60}-01", "refit": series.frequency.rules.year}
    return {"name": "auto", "data": {"target": data(f"prices/{name}.csv")}, "backtest": backtest}


def chronos(task: dict[str, np.ndarray], path: Path) -> None:
    import torch
    from chronos import BaseChronosPipeline

    torch.set_num_threads(1)
    pipeline = BaseChronosPipeline.from_pretrained("amazon/chronos-2")
    contexts = [torch.tensor(task["values"][: origin + 1][-CONTEXT:]) for origin in task["origins"]]
    start = process_time()
    # Its batches are independent series unless cross-learning is asked for, so none sees another's future.
    found, _ = pipeline.predict_quantiles(contexts, int(task["horizon"]), [0.025, 0.1, 0.5, 0.9, 0.975], batch_size=16)
    np.savez(path, quantiles=torch.cat(found).numpy(), seconds=process_time() - start)


def statsforecast(model: str, task: dict[str, np.ndarray], path: Path) -> None:
    np.savez(file := path.with_suffix(".task.npz"), **task)
    subprocess.run([peer_python(), ROOT / "benchmarks/peer_statsforecast.py", model, file, path], check=True)
    file.unlink()


def peer(model: str, name: str, ours: freight.Run) -> tuple[Path, float]:
    """The file of its forecasts from our origins, and the seconds that they took."""
    rows, series = ours.forecasts.query("model == 'auto'"), prices(name)
    if not (path := OUT / "peers" / name / f"{model}.npz").exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        task = {
            "values": series.first_release,
            "origins": series.dates.searchsorted(rows["origin"].unique().to_numpy("datetime64[D]")),
            "horizon": rows["step"].max(),
            "refit": series.frequency.rules.year,
            "season": 12 if series.frequency == "monthly" else 1,  # Neither method is made for longer ones.
        }
        chronos(task, path) if model == "Chronos-2" else statsforecast(model, task, path)
    saved = np.load(path)
    columns = dict(zip(COLUMNS, saved["quantiles"].reshape(-1, len(COLUMNS)).T, strict=True))
    rows[["origin", "date"]].assign(**columns).to_csv(path.with_suffix(".csv"), index=False)
    return path.with_suffix(".csv"), float(saved["seconds"])


def contest(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each model's errors and seconds, and its errors by year."""
    start = process_time()
    with threadpool_limits(1):
        ours = freight.run(spec_for(name), OUT / name)
    times, files = {"auto": process_time() - start}, {}
    for model in MODELS[3:]:
        files[model], times[model] = peer(model, name, ours)
    compared = freight.compare(ours, *files.values(), out=OUT / f"{name} and peers")
    table = pd.concat([compared.table, compared.baselines]).set_index("model")
    return table.assign(seconds=pd.Series(times)), compared.by_year


def main() -> None:
    results = {title: contest(name) for title, name in SERIES.items()}
    board = pd.concat({title: metrics for title, (metrics, _) in results.items()})

    def table(column: str) -> pd.DataFrame:
        return board[column].unstack().loc[list(SERIES), MODELS]

    scores = table("interval_score_80")
    for title, ratios in (("U", table("u")), ("80% interval score, over naive's", scores.div(scores["naive"], axis=0))):
        ratios = ratios.drop(columns="naive")
        ratios.loc["Geometric mean"] = ratios.apply(geometric_mean)
        show(title, ["series", *ratios], ratios.map("{:.3f}".format).itertuples())
    tests = table("p_value").dropna(axis=1, how="all").map("{:.3f}".format)
    show("p of each peer's difference from auto, with Holm's adjustment", ["series", *tests], tests.itertuples())
    coverage = table("coverage_80").map("{:.1%} / ".format) + table("coverage_95").map("{:.1%}".format)
    show("Coverage of the 80% / 95% intervals", ["series", *MODELS], coverage.itertuples())
    times = table("seconds").dropna(axis=1)
    show("Seconds: our whole run, and the peers' forecasts alone", ["series", *times], times.round(1).itertuples())
    years = results["BDI"][1].pivot(index="model", columns="year", values="u").loc[MODELS].drop("naive")
    show("U on the BDI, by the origin's year", ["model", *years], years.map("{:.3f}".format).itertuples())


if __name__ == "__main__":
    main()
