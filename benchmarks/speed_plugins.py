"""Plugins on a small input and on one ten times as large, beside their libraries called plainly."""

import json
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from common import data, prices, seconds, show
from engine import desk_of, pipeline_of
from threadpoolctl import threadpool_limits

from freight.core import Decomposer, Metric, Scorer
from freight.core.contract.registry import create
from freight.core.engine.backtest import backtest
from freight.core.engine.desk import Desk
from freight.core.spec.file import read_spec

Works = tuple[Callable[[], object], Callable[[], object] | None]  # ours, and the library's
HORIZON, INSTRUCTED = 5, "HuggingFaceTB/SmolLM2-135M-Instruct"


def _headlines(count: int) -> list[str]:
    return list(pd.read_csv(data("news/commodities.csv"))["text"].drop_duplicates().sample(count, random_state=1))


def _values(periods: int) -> np.ndarray:
    return prices("wti").first_release[:periods].copy()


def _desk(periods: int, **keys: object) -> Desk:
    """WTI's first periods, of which the last fifth is tested."""
    target = {"path": str(data("prices/wti.csv")), "end": str(prices("wti").dates[periods - 1])}
    with tempfile.TemporaryDirectory() as folder:
        spec = {"data": {"target": target}, "backtest": {"horizon": HORIZON, "test": 0.2, "refit": "never"}, **keys}
        (path := Path(folder, "spec.yaml")).write_text(json.dumps(spec))
        return desk_of(read_spec(path))


def topics(count: int) -> Works:
    from sklearn.decomposition import NMF
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline

    texts, ours = _headlines(count), create(Scorer, "topics")
    words = TfidfVectorizer(binary=True, stop_words="english", max_features=5000)
    plain = make_pipeline(words, NMF(4, init="nndsvda", max_iter=1000, tol=1e-3))
    return lambda: ours.score(ours.fit_headlines(texts, 0), texts), lambda: plain.fit(texts).transform(texts)


def prompted(count: int) -> Works:
    """The pipeline generates the answer's first token, in batches as large as ours. Both models are loaded."""
    from transformers import pipeline

    texts, ours = _headlines(count), create(Scorer, {"use": "prompted", "model": INSTRUCTED})
    asking = f"\n\n{ours.question}\nAnswer with one of: {', '.join(ours.answers)}."
    chats = [[{"role": "user", "content": f"Headline:\n{text}{asking}"}] for text in texts]
    plain = pipeline("text-generation", INSTRUCTED, dtype="float32", device="cpu")
    return partial(ours.bind({}), texts), lambda: plain(chats, max_new_tokens=1, batch_size=ours.batch_size)


def decomposer(name: str, periods: int) -> Works:
    """One window of that length."""
    from PyEMD import CEEMDAN
    from pywt import mra
    from statsmodels.tsa.seasonal import STL
    from vmdpy import VMD

    values, settings = _values(periods), {"period": 5} if name == "stl" else {}
    ours = create(Decomposer, {"use": name, "window": periods, **settings})
    plain = {
        "ceemdan": lambda: CEEMDAN(20, 0.05, parallel=False, seed=0).ceemdan(values, max_imf=4),
        "stl": lambda: STL(values, period=5).fit(),
        "wavelet": lambda: mra(values, "db4", 3, transform="dwt", mode="symmetric"),
        "secondary": lambda: VMD(plain["ceemdan"]()[0], 1000, 0, 3, False, 1, 1e-7),
    }
    return lambda: ours.decompose(values), plain[name]


def forecaster(written: object, plain: Callable[[np.ndarray], object] | None, periods: int) -> Works:
    """One fit, and a forecast from each tested origin, with the engine's windows."""
    desk = _desk(periods, model={"forecaster": written})

    def ours() -> None:
        pipeline = pipeline_of(desk)
        pipeline.forecast(pipeline.task.origins, pipeline.fit(pipeline.task.origins[0]))

    return ours, plain and partial(plain, _values(periods))


def _tested(values: np.ndarray) -> range:
    return range(int(0.8 * len(values)), len(values) - HORIZON + 1)


def _plain_arima(values: np.ndarray) -> None:
    from statsmodels.tsa.arima.model import ARIMA

    fitted = ARIMA(values[: _tested(values)[0]], order=(2, 1, 1)).fit()
    for known in _tested(values):
        fitted.apply(values[known - 128 : known]).forecast(HORIZON)


def _plain_booster(name: str, values: np.ndarray) -> None:
    """A regressor for each step on 11 changes, which forecasts all origins in one call."""
    from lightgbm import LGBMRegressor
    from xgboost import XGBRegressor

    rows, tested = np.lib.stride_tricks.sliding_window_view(np.diff(values), 11 + HORIZON), len(_tested(values))
    for wanted in rows[:, 11:].cumsum(axis=1).T:
        regressor = LGBMRegressor(n_jobs=1, verbose=-1) if name == "LGBMRegressor" else XGBRegressor(n_jobs=1)
        regressor.fit(rows[:-tested, :11], wanted[:-tested]).predict(rows[-tested:, :11])


def conformal(periods: int) -> Works:
    """The quantiles at every tested origin of `ar`."""
    desk = _desk(periods, model={"forecaster": "ar", "calibrator": "conformal"})
    return partial(desk.earliest.distribution, backtest(pipeline_of(desk)).past), None


def smape(count: int) -> Works:
    forecast, actual = np.random.default_rng(0).uniform(1, 2, (2, count))
    ours = partial(create(Metric, "smape").measure, pd.DataFrame({"forecast": forecast, "actual": actual}))
    return ours, lambda: np.mean(200 * np.abs(forecast - actual) / (np.abs(forecast) + np.abs(actual)))


CASES: dict[str, tuple[Callable[[int], Works], int, str]] = {
    "topics": (topics, 2000, "headlines"),
    "prompted": (prompted, 8, "headlines"),
    **{
        name: (partial(decomposer, name), 256, "periods in a window")
        for name in ("ceemdan", "stl", "wavelet", "secondary")
    },
    "corrected": (partial(forecaster, "corrected", None), 500, "periods"),
    "recurrent": (partial(forecaster, {"use": "recurrent", "epochs": 2}, None), 500, "periods"),
    "arima": (partial(forecaster, "arima", _plain_arima), 500, "periods"),
    **{
        name: (
            partial(forecaster, {"use": "sklearn", "estimator": name}, partial(_plain_booster, name)),
            500,
            "periods",
        )
        for name in ("LGBMRegressor", "XGBRegressor")
    },
    "conformal": (conformal, 500, "periods"),
    "smape": (smape, 10_000, "rows"),
}


def _processor_seconds(work: Callable[[], object]) -> float:
    """Quick work is repeated, and its best time counts."""
    first = seconds(work, clock=process_time)
    return min(first, seconds(work, min(20, int(1 / first)), process_time)) if first < 1 else first


def plugins() -> None:
    """Processor time on one thread, after a first call that imports and compiles."""
    import torch

    torch.set_num_threads(1)
    rows = []
    for name, (case, size, unit) in CASES.items():
        small, large = case(size), case(10 * size)
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            for work in filter(None, small):
                work()
            ours, plain = (
                [work and _processor_seconds(work) for work in side] for side in zip(small, large, strict=True)
            )
        speeds = [f"{theirs / time:.2f}" if theirs else "" for time, theirs in zip(ours, plain, strict=True)]
        rows.append([name, f"{size:,} {unit}", f"{ours[0] * 1000:.2f}", f"{ours[1] / ours[0]:.1f}", *speeds])
    header = ["plugin", "the small input", "ms", "ten times as much, over that", "× its library, small", "large"]
    show("Plugins", header, rows)
