"""Format 3 of a run folder, written down. A change here needs a new FORMAT, and a migration from this one.

What format 2 lacks has a default here, or is worked out by format_2.py.

Specs and plugins are saved as a spec writes them, with every default. When one is read, a setting that has since been
removed is left out with a notice, so no change to a class changes the format.
"""

from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, InstanceOf

FORMAT = 3

# Each is NAME.csv, where it applies. docs/reference/runs.md lists their columns.
TABLES: tuple[str, ...] = ("forecasts", "next", "averages", "metrics", "series", "parts", "components", "tuning")
TABLES += ("contracts", "contract_metrics", "pooled")
LIVE_TABLES = ("next", "averages", "causes", "parts", "scored", "settled", "published")  # of a morning's forecast
REPORT_TABLES = ("calibration", "decomposition", "latest_components", "losses", "moving_headlines")

Array = InstanceOf[np.ndarray]
Json = dict[str, Any]  # A state may hold arrays too.


class Schema(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Origins(Schema):
    count: int
    first: str
    last: str


class TargetRecord(Schema):
    name: str
    key: str  # of its source, under `data` in the spec
    origins: Origins
    verdict: list[str] = []


class Machine(Schema):
    """The one on which the command ran. A Dask cluster's workers may differ."""

    system: str
    processor: str
    cores: int  # that the command may use
    memory_gb: float | None
    gpu: str | None  # where a plugin took one


class RunRecord(Schema):
    """run.json, of a run or an ablation."""

    format: int = FORMAT
    hindsight: str | None = None  # says that the future was used
    spec: Json
    seed: int
    hashes: dict[str, str]  # each file's SHA-256, by its key under `data`
    versions: dict[str, str]
    machine: Machine | None = None  # Earlier folders have neither this nor the threads.
    threads: dict[str, int] = {}
    origins: Origins  # of the target whose backtest begins first
    windows: int  # that were decomposed anew
    timings: dict[str, float]  # seconds by stage
    notices: list[str]
    verdict: list[str] = []
    targets: list[TargetRecord] = []  # where there are several
    variants: list[Json] = []  # each arm of an ablation


class SavedFit(Schema):
    origin: str
    states: dict[str, Json]  # by kind of plugin
    longest_window: int | None  # that it learned from, in periods
    horizon: int | None  # the steps that it forecasts; None for any number
    further: tuple["SavedFit", ...]  # at the longer horizons that contracts need


class SavedTarget(Schema):
    frequency: str
    dates: Array  # days since 1970
    values: Array


class SavedForecasts(Schema):
    """Out of sample, at consecutive rows of the target. The paths are sized by their errors."""

    first: int
    start: int  # the backtest's first origin
    horizon: int  # Any later steps are for the contracts.
    forecasts: Array  # (origins, steps), with NaN where there is none
    shapes: Array | None  # (origins, steps, 7): the forecaster's own quantiles, and the steps' correlations


class SavedSeries(Schema):
    """All that the model keeps for one target."""

    name: str
    key: str  # of its source, under `data` in the spec
    habits: dict[str, dict[str, str]]  # how each of its files was written, by its key
    decomposer: Json | None  # with the settings that it chose
    fit: SavedFit
    target: SavedTarget
    signals: dict[str, Array]  # at each of the target's rows, in the order of the fit
    past: SavedForecasts
    tenors: tuple[str, ...]  # those of the spec's contracts that it can carry
    untested: tuple[str, ...] = ()  # those of which the backtest settled no contract
    beaten: list[str]  # the baselines that it beat in the backtest, by more than chance
    foreign: list[str]  # the ledger's entries that an earlier run made for another series of this name


class SavedModel(Schema):
    """model/model.json and model.safetensors."""

    spec: Json
    home: str  # where the folder was made; paths are followed from there when it moves
    packages: dict[str, str]  # that its plugins came from, by their names
    settings: list[str]  # each KEY=VALUE by which the run changed its spec's file
    series: list[SavedSeries]


class SavedScorer(Schema):
    """model/scorer.json and scorer.safetensors. A second one is scorer-2, and so on."""

    scorer: Json
    revision: str  # of what it stands on, such as pretrained weights
    state: Json
    last_label: str | None
    last_known: str | None = None  # the instant of that label. Earlier folders have only its day.
    undated: list[str]
    cleaning: list[str]


class SavedPaths(Schema):
    """One target's. Dates are days since 1970."""

    name: str
    sound: bool  # whether its forecast raised no alarm
    frequency: str
    dates: Array  # of the periods so far in the origin's year
    values: Array  # NaN where the file lacks one
    coming: Array  # the dates of the steps, and one more
    closes: Array  # the last days of those periods
    paths: Array  # (steps, paths)
    quotes: dict[str, float]  # by contract
    weekly_means: bool = False
    quoted: dict[str, str] = {}  # each quote's trade date
    withdrawn: bool = False  # In live/latest, it marks the run's own forecast if its price is gone.
    points: Array  # the forecast at each step
    curve: Array | None = None  # the path that the quotes imply, up to the end of the last that is current
    outdated: tuple[str, ...] = ()  # the contracts whose quote is older or newer than the forecast
    tested_steps: int  # to the horizon, or to the end of the furthest tenor that the backtest settled
    caveat: str = ""  # to be said with every answer from them


class PathsFile(Schema):
    """paths.json and paths.safetensors, of a run or of a live forecast."""

    model: str  # the SHA-256 of the model.json that made them
    series: list[SavedPaths]
