"""The keys of a spec."""

import math
import re
from itertools import product
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Discriminator, Field, Tag, ValidationInfo, field_validator, model_validator

from freight.core.contract.registry import built_in_name, create, plugins_in
from freight.core.contract.settings import Day, OneOrMany, Settings, SpecPath
from freight.core.contract.stages import (
    Aggregator,
    Calibrator,
    Decomposer,
    Forecaster,
    Fusion,
    Metric,
    Regrouper,
    Scorer,
    Splitter,
)
from freight.core.contract.views import CURVE, QUOTE_CHANGE, VIEW
from freight.core.history.contracts import read_tenor
from freight.core.history.cutoff import Cutoff
from freight.core.spec.sources import NewsSource, SeriesSource, Sources, TimeOfDay, minutes_into_day

MAX_GRID = 1000
MOST_SCORERS = MOST_BASELINES = MOST_METRICS = 20
PLACEBO_DAYS = 365  # A whole year keeps the news in its season.
LONGEST_HORIZON = 1000
# No metric may have the name of a column that the tables of scores have anyway. Each test's begins with "p_".
TAKEN_COLUMNS = re.compile(
    r"series|model|variant|seeds?|horizon|step|tenor|year|origins|r?mse|mae|mape|mase|mda|r2|u|u_curve|(u|rmse)_sd|crps"
    r"|(coverage|interval_score)_\d+|p_.+|freedom|mean_rank|sides_taken|right_side|right_by_chance|failure|hindsight"
    r"|targets|copy_of|u_view|naive_rmse"
)
# Those that are not against a baseline.
OTHER_TESTS = (CURVE, VIEW, "side", "value", "unadjusted", "clark_west", "confidence_set")

Seed = Annotated[int, Field(ge=0, lt=2**31)]
Horizon = Annotated[int, Field(ge=1, le=LONGEST_HORIZON, strict=True)]


class ScorerFromRun(Settings):
    run: SpecPath = Field(alias="from", description="The run folder that holds trained scorers.")
    name: str | None = Field(None, min_length=1, description="The one of them to take.")


def _origin_of_scorer(given: Any) -> str:
    return "a run" if isinstance(given, ScorerFromRun) or (isinstance(given, dict) and "from" in given) else "a plugin"


AnyScorer = Annotated[
    Annotated[Scorer, Tag("a plugin")] | Annotated[ScorerFromRun, Tag("a run")], Discriminator(_origin_of_scorer)
]


class Model(Settings):
    scorer: AnyScorer | None = Field(None, description="Scores each headline. {from: RUN_DIR} takes a trained one.")
    scorers: Annotated[tuple[AnyScorer, ...], Field(max_length=MOST_SCORERS), OneOrMany] = Field(
        (), description="Several, in place of `scorer`. A file's own scores stay beside theirs."
    )
    aggregators: Annotated[tuple[Aggregator, ...], OneOrMany] = Field(
        (), description="Each makes one signal from the news."
    )
    decomposer: Decomposer | None = Field(None, description="Splits the prices into modes, from slow to fast.")
    regrouper: Regrouper | None = Field(
        None, description="Sums modes into components. Without one, each mode is a component."
    )
    splitter: Splitter | None = Field(
        None, description="Sorts components into groups by their complexity. Without one, all form one group."
    )
    fusion: Fusion | None = Field(
        None, description="Joins signals to the groups. Without one, they reach the forecaster by name."
    )
    forecaster: Forecaster = Field("auto", validate_default=True, description="The one stage that every spec has.")
    calibrator: Calibrator = Field(
        "adaptive",
        validate_default=True,
        description="Sizes the intervals and paths from past errors, those of the baselines too.",
    )

    @model_validator(mode="after")
    def _scorer_or_scorers(self) -> "Model":
        if self.scorer and self.scorers:
            raise ValueError("scorer and scorers both say what scores the headlines. Keep one")
        return self

    @property
    def scorers_by_key(self) -> dict[str, Scorer | ScorerFromRun]:
        listed = {f"model.scorers.{place}": scorer for place, scorer in enumerate(self.scorers)}
        return {"model.scorer": self.scorer} if self.scorer else listed

    @property
    def named_scores(self) -> set[str]:
        return {name for aggregator in self.aggregators for name in (*aggregator.its_scores, *aggregator.its_weights)}

    def reads_scorer(self, scorer: Scorer) -> bool:
        return any(aggregator.reads_scorer(scorer) for aggregator in self.aggregators)

    @property
    def delay(self) -> int:
        return self.fusion.delay if self.fusion else 0

    @property
    def tolerates_gaps(self) -> bool:
        return self.forecaster.tolerates_gaps and not self.fusion

    @property
    def needs_every_value(self) -> bool:
        """Whether a covariate's gap at an origin leaves no forecast. One forecaster inside another is enough."""
        inner = (plugin for plugin in plugins_in(self.forecaster) if isinstance(plugin, Forecaster))
        return not self.tolerates_gaps or any("signals" in one.reads and not one.tolerates_gaps for one in inner)

    @property
    def reads_other_targets(self) -> bool:
        """Each begins and ends when it will, so only a model that tolerates gaps can use them."""
        return self.tolerates_gaps and "targets" in self.forecaster.reads

    @property
    def history(self) -> int:
        """The periods that the fusion and the forecaster need at an origin."""
        return self.forecaster.history + self.delay

    @property
    def reads_components(self) -> bool:
        return "components" in self.forecaster.reads

    @property
    def group_names(self) -> tuple[str, ...]:
        return self.splitter.group_names if self.splitter else ("all",)

    @property
    def splits_in_vain(self) -> bool:
        """Whether it has a splitter whose groups no later stage tells apart."""
        told_apart = self.forecaster.tells_groups_apart or (self.fusion and self.fusion.tells_groups_apart)
        return self.splitter is not None and not told_apart

    def earliest_origin(self, first_row: int, oldest: int = 0) -> int:
        """The first with a whole window, if the signals are known from `first_row` on and the prices from `oldest`."""
        return (
            max(max(first_row, oldest) + self.history, oldest + (self.decomposer.window if self.decomposer else 0)) - 1
        )


def _tenor(written: str) -> str:
    if not (tenor := read_tenor(written)):
        raise ValueError(
            f'"{written}" is no tenor, which counts from each origin. Write M+0 for the origin\'s month, or M+1, Q+1 '
            "or Cal+1 for the next"
        )
    return tenor


class Backtest(Settings):
    horizon: Horizon | None = Field(
        None, description="Published periods to forecast; by default 14 days, 8 weeks, 3 months or 2 quarters."
    )
    start: Day | None = Field(None, description="The first origin is the first period on or after it.")
    test: float | None = Field(None, gt=0, lt=1, description="The share of periods to test on; by default 0.2.")
    skip: int = Field(
        0, ge=0, strict=True, description="The first so many origins are not scored: a gap after the first fit."
    )
    end: Day | None = Field(None, description="The last origin is the last period on or before it.")
    window: int | None = Field(None, ge=2, description="Fit on so many of the newest periods; by default on all.")
    cutoff: TimeOfDay | None = Field(
        None,
        description='When an origin closes, in the target\'s zone: "18:00", "07:30 next day"; by default at midnight.',
    )
    refit: Literal["never"] | Annotated[int, Field(ge=1)] = Field(
        "never", description="Fit the model again every N origins."
    )
    levels: Annotated[tuple[Annotated[int, Field(ge=1, le=99, strict=True)], ...], OneOrMany] = Field(
        (80, 95), description="The intervals' levels, in whole percent."
    )
    contracts: Annotated[tuple[Annotated[str, AfterValidator(_tenor)], ...], OneOrMany] = Field(
        (), description="Averages to forecast and backtest: M+0 is the origin's month, and M+1, Q+1 and Y+1 the next."
    )
    hindsight: Annotated[tuple[Literal["interpolate", "decompose"], ...], OneOrMany] = Field(
        (), description="Rerun the BDI paper's protocol, which uses the future."
    )
    baselines: Annotated[tuple[Forecaster, ...], Field(max_length=MOST_BASELINES), OneOrMany] = Field(
        default_factory=lambda: (built_in_name("ar"),),
        validate_default=True,
        description="Forecasters to test against, which see the target alone. `naive` is always there, and `curve` "
        "where there is one.",
    )
    metrics: Annotated[tuple[Metric, ...], Field(max_length=MOST_METRICS), OneOrMany] = Field(
        (), description="Each adds a column of its name wherever scores are shown."
    )

    @property
    def rivals(self) -> tuple[str, ...]:
        """The baselines that have a column of tests. The curve has other tests, where it had fresh quotes."""
        return ("naive", *(baseline.use for baseline in self.baselines))

    @field_validator("baselines")
    @classmethod
    def _further_baselines(cls, baselines: tuple[Forecaster, ...]) -> tuple[Forecaster, ...]:
        names = [baseline.use for baseline in baselines]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(
                f'"{twice[0]}" is listed twice, and a baseline goes by its plugin\'s name. Keep one, and test other '
                "settings as variants of an ablation"
            )
        return tuple(baseline for baseline in baselines if baseline.use not in ("naive", CURVE))

    @field_validator("metrics")
    @classmethod
    def _new_columns(cls, metrics: tuple[Metric, ...], info: ValidationInfo) -> tuple[Metric, ...]:
        rivals = ("naive", *(baseline.use for baseline in info.data.get("baselines", ())))
        columns = [column for metric in metrics for column in metric.columns]
        columns += [f"p_{name}" for name in (*rivals, *OTHER_TESTS)]
        for metric in metrics:
            if max(map(columns.count, metric.columns)) > 1 or TAKEN_COLUMNS.fullmatch(metric.column):
                raise ValueError(f'the column "{metric.column}" is taken. Give the metric another, with `name`')
        return metrics

    @field_validator("levels")
    @classmethod
    def _in_order(cls, levels: tuple[int, ...]) -> tuple[int, ...]:
        if not 1 <= len(set(levels)) <= 9:
            raise ValueError("give from one to nine levels, such as [50, 80, 95]")
        return tuple(sorted(set(levels)))

    @field_validator("contracts")
    @classmethod
    def _each_once(cls, tenors: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(tenors))

    @model_validator(mode="after")
    def _one_first_origin(self) -> "Backtest":
        if self.start and self.test:
            raise ValueError("start and test both say where the backtest begins. Keep one")
        return self


Candidates = dict[str, Annotated[list[Any], Field(min_length=1)]]  # candidate values by dotted key


def combinations(grid: Candidates) -> list[dict[str, Any]]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())] if grid else []


def _within_limit(grid: Candidates) -> Candidates:
    if (size := math.prod(map(len, grid.values()))) > MAX_GRID:
        raise ValueError(f"this makes {size:,} combinations, and the limit is {MAX_GRID:,}")
    return grid


class Tuning(Settings):
    grid: Annotated[Candidates, Field(min_length=1), AfterValidator(_within_limit)] = Field(
        description="Candidate values by dotted key."
    )
    validation: float = Field(0.25, gt=0, lt=1, description="The newest share of the training span that judges.")
    folds: int = Field(3, ge=1, description="The fits on an expanding window within that share.")

    @field_validator("grid")
    @classmethod
    def _leaves_the_task_alone(cls, grid: Candidates) -> Candidates:
        for key in grid:
            if not key.startswith(("model.", "data.news.", "data.labels", "data.covariates")):
                raise ValueError(f'"{key}" cannot be tuned. Tune keys of the model, the news or the covariates')
        return grid


class AblationSettings(Settings):
    seeds: tuple[Seed, ...] = Field(
        (), max_length=100, description="Every variant runs with each; by default the spec's seed."
    )
    horizons: Annotated[tuple[Horizon, ...], OneOrMany] = Field(
        (), max_length=20, description="Every variant is fitted and tested at each; by default at backtest.horizon."
    )
    variants: dict[str, dict[str, Any]] = Field(
        default_factory=dict, max_length=MAX_GRID, description="By name, the dotted keys that each changes."
    )
    grid: Annotated[Candidates, AfterValidator(_within_limit)] = Field(
        default_factory=dict, description="Values by dotted key; each combination is a variant."
    )
    placebo: bool | Annotated[int, Field(ge=1)] = Field(
        False, description="Add a variant whose news comes this many days late; true is 365."
    )

    @property
    def placebo_days(self) -> int:
        return PLACEBO_DAYS if self.placebo is True else int(self.placebo)


class NoteSettings(Settings):
    title: str = Field(
        "Freight forecast", max_length=200, coerce_numbers_to_str=True, description="The note's heading."
    )
    commentary: SpecPath | None = Field(None, description="A text or Markdown file of your own, read each morning.")


class Spec(Settings):
    name: str = Field(
        "spec",
        description="The name of the model and of its run folder; by default the file's stem.",
        min_length=1,
        max_length=100,
        coerce_numbers_to_str=True,
    )
    data: Sources = Field(description="The files to read.")
    model: Model = Field(default_factory=Model, description="The stages. A bare string is a plugin's name.")
    backtest: Backtest = Field(default_factory=Backtest, description="The origins and the horizon.")
    seed: Seed = Field(0, description="The seed of everything that involves chance.")
    tuning: Tuning | None = Field(None, description="Settings to choose inside the training span.")
    ablation: AblationSettings | None = Field(None, description="The variants that `freight ablate` tests.")
    report: NoteSettings = Field(NoteSettings(), description="The morning note of `freight forecast`.")

    @field_validator("name")
    @classmethod
    def _names_a_folder(cls, name: str) -> str:
        if name.startswith(".") or set(name) & set("/\\\0\n"):
            raise ValueError("the name is also the run folder's, so it cannot start with a dot or hold a slash")
        return name

    @model_validator(mode="after")
    def _named_like_no_baseline(self) -> "Spec":
        if self.name in self.baselines:
            object.__setattr__(self, "name", f"{self.name}-spec")
        return self

    @model_validator(mode="after")
    def _no_contracts_on_weekly_means(self) -> "Spec":
        for source in self.data.targets_by_key.values():
            if source.average == "weekly" and (self.backtest.contracts or source.curve):
                raise ValueError(
                    "contracts settle on a month's days, which weekly means do not give. Remove `average`, or else "
                    "backtest.contracts and the curve"
                )
        return self

    @property
    def baselines(self) -> tuple[str, ...]:
        """By name."""
        return (*self.backtest.rivals, CURVE) if self.data.has_curve else self.backtest.rivals

    @property
    def baseline_models(self) -> dict[str, Model]:
        listed = {baseline.use: baseline for baseline in self.backtest.baselines}
        # U is the error over the naive forecast's, whichever plugin has taken that name.
        fixed = {name: create(Forecaster, built_in_name(name)) for name in self.baselines if name not in listed}
        return {name: Model(forecaster=(listed | fixed)[name]) for name in self.baselines}

    @property
    def sources(self) -> Sources:
        """The data as it is to be read. `scorer` takes the place of a lone column of scores that nothing names."""
        news, named = self.data.news, self.model.named_scores
        if (
            self.model.scorer
            and isinstance(news, NewsSource)
            and isinstance(news.score, str)
            and news.score not in named
        ):
            return self.data.model_copy(update={"news": news.model_copy(update={"score": None})})
        return self.data

    def cutoff_for(self, target: SeriesSource) -> Cutoff:
        zone, time = target.timezone or "UTC", self.backtest.cutoff
        return Cutoff(zone, np.timedelta64(minutes_into_day(time), "m")) if time else Cutoff(zone)

    @property
    def signals(self) -> tuple[str, ...]:
        """Those that every target has."""
        quotes = (QUOTE_CHANGE,) if self.data.has_curve else ()
        return (*(aggregator.signal for aggregator in self.model.aggregators), *self.data.covariates, *quotes)

    @property
    def scores_headlines(self) -> bool:
        return any(aggregator.needs_scores for aggregator in self.model.aggregators)
