"""The kinds of plugin. A plugin subclasses one of them, and its fields are its keys in the spec."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, get_args

import numpy as np
from pydantic import Field, GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from freight.core.contract.calibration import Spread, TrackRecord
from freight.core.contract.examples import Examples
from freight.core.contract.frequency import Frequency
from freight.core.contract.settings import Names, Settings
from freight.core.contract.views import Floats, Labelled, News, State, Window

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Layout:
    """What the rest of a spec will hand to a plugin."""

    signals: tuple[str, ...]  # by name
    decomposed: bool
    modes: int | None  # where the spec fixes their number
    groups: tuple[str, ...] = ("all",)  # by name

    @property
    def split(self) -> bool:
        return len(self.groups) > 1


# Keys of every scorer or aggregator. They are aliases, so that a plugin with a setting of that name keeps its own.
SHARED_KEYS = {"name", "news", "score", "include", "weight"}


def _holds_plugins(annotation: Any) -> bool:
    return hasattr(annotation, "layout_for") or any(map(_holds_plugins, get_args(annotation)))


class Plugin(Settings):
    """Settings only: whatever is learned is returned as a state. A setting may be a plugin, written as in a spec."""

    kind: ClassVar[str]
    takes_gpu: ClassVar[bool] = False
    """Whether it works on torch's GPU where there is one. run.json then names it, and the cache tells it apart."""

    use: str = Field("", description="The registered name.")

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        if not cls.__pydantic_complete__:  # Its own settings are being read. A default may be a plugin's name too.
            for field in filter(lambda field: _holds_plugins(field.annotation), cls.__pydantic_fields__.values()):
                field.validate_default = True
            for field in cls.__pydantic_fields__.values():
                if field.alias in cls.__pydantic_fields__.keys() & SHARED_KEYS:
                    field.alias = field.validation_alias = field.serialization_alias = None
            return handler(source)
        from freight.core.contract.registry import create  # which needs the kinds below

        return core_schema.with_info_plain_validator_function(
            lambda given, info: create(cls, given, info.context),
            metadata={"pydantic_js_functions": [lambda *_: {"$kind": cls.kind}]},
            serialization=core_schema.simple_ser_schema("any"),
        )

    def revision(self) -> str:
        """Identifies what its results depend on besides settings and state, such as pretrained weights."""
        return ""

    def check(self, layout: Layout) -> None:
        """Raise ValueError, with the reason and the remedy, if this cannot work in such a spec."""

    def layout_for(self, inner: "Plugin", layout: Layout) -> Layout:
        """What it hands on to a plugin among its settings, which is checked against that."""
        return layout

    def describe(self, state: State) -> str:
        """What it has learned, as text for a reader."""
        return ""


class Scorer(Plugin):
    """Texts to scores in [-1, 1]. A text's score may not depend on the other texts."""

    kind = "scorer"
    learns: ClassVar[bool] = False
    """Whether it needs `data.labels`."""
    learns_from_headlines: ClassVar[bool] = False
    """Whether it learns without labels instead, in `fit_headlines`."""

    given_name: str | None = Field(
        None, alias="name", min_length=1, description="The name of its scores; by default the plugin's."
    )

    @property
    def scorer_name(self) -> str:
        return self.given_name or self.use

    @property
    def score_parts(self) -> tuple[str, ...]:
        """Where it gives several scores, a word for each. `score` then returns (texts, parts)."""
        return ()

    @property
    def score_names(self) -> tuple[str, ...]:
        return tuple(f"{self.scorer_name}_{part}" for part in self.score_parts) or (self.scorer_name,)

    def fit(self, training: Labelled, validation: Labelled, seed: int) -> State:
        """Learn from labelled texts."""
        return {}

    def fit_headlines(self, texts: Sequence[str], seed: int) -> State:
        """Learn from the headlines known at the first origin, oldest first."""
        return {}

    def training_loss(self, state: State) -> float:
        """For a comparison of scorers. NaN where there is none."""
        return np.nan

    @abstractmethod
    def score(self, state: State, texts: Sequence[str]) -> Floats:
        """One score for each text."""

    def bind(self, state: State) -> Callable[[Sequence[str]], Floats]:
        """`score` with its state given. Override it to load a model once for many calls."""
        return partial(self.score, state)


class Classifier(Scorer):
    """A scorer whose score is p(positive) − p(negative)."""

    @abstractmethod
    def classifier(self, state: State) -> Callable[[Sequence[str]], Floats]:
        """A function from texts to probabilities: (texts, 3), in the order of CLASSES."""

    def bind(self, state: State) -> Callable[[Sequence[str]], Floats]:
        classify = self.classifier(state)
        return lambda texts: classify(texts) @ [-1.0, 0.0, 1.0]

    def score(self, state: State, texts: Sequence[str]) -> Floats:
        return self.bind(state)(texts)


class Aggregator(Plugin):
    """The scored news known at one period's cut-off to one number."""

    kind = "aggregator"
    needs_scores: ClassVar[bool] = True

    name: str | None = Field(None, min_length=1, description="The signal's name; by default the plugin's.")
    its_sources: Names = Field((), alias="news", description="The news to read, by name; by default all together.")
    its_scores: Names = Field((), alias="score", description="Scores or scorers, for a signal each; by default all.")
    its_keywords: Names = Field((), alias="include", description="Read only the headlines with one of these keywords.")
    its_weights: Names = Field(
        (), alias="weight", description="Scores or scorers that multiply each headline's score, for a signal each."
    )

    @property
    def signal(self) -> str:
        return self.name or self.use

    def reads_source(self, name: str) -> bool:
        return not self.its_sources or name in self.its_sources

    def reads_scorer(self, scorer: Scorer) -> bool:
        named = {*self.its_scores, *self.its_weights}
        return self.needs_scores and not (self.its_scores and named.isdisjoint(scorer.score_names))

    @property
    def days(self) -> int:
        """The age of the oldest headline that it needs. The period's own news is always there."""
        return 366

    def for_frequency(self, frequency: Frequency) -> "Aggregator":
        """The aggregator for a target of this frequency: itself, or a copy whose defaults suit it."""
        return self

    @abstractmethod
    def aggregate(self, news: News) -> float:
        """The signal's value for the period."""


class Decomposer(Plugin):
    """A trailing window to modes. The engine adds the residual, so they need not add up."""

    kind = "decomposer"
    threadsafe: ClassVar[bool] = False
    """Whether the engine may decompose several windows at once."""

    window: int = Field(256, ge=8, description="Periods up to each origin that are decomposed.")

    @property
    def count(self) -> int | None:
        """The number of modes, where the settings fix it."""
        return None

    def fit(self, windows: Floats) -> State:
        """Choose settings from up to 128 training windows (windows, periods), and return them by name."""
        return {}

    def describe(self, state: State) -> str:
        """The state holds all its settings, with those that `fit` chose."""
        given = self.model_dump()
        chosen = [f"{key}: {value}" for key, value in state.items() if value != given[key]]
        return f"{self.use} chose {', '.join(chosen)}" if chosen else ""

    @abstractmethod
    def decompose(self, values: Floats) -> Floats:
        """(modes, periods), slowest first, and as many for every window."""


class Regrouper(Plugin):
    """Decides which modes are summed into one component."""

    kind = "regrouper"

    @abstractmethod
    def regroup(self, modes: Floats) -> Sequence[Sequence[int]]:
        """From training windows (windows, modes, periods), the modes of each component, slowest first: each once."""


class Splitter(Plugin):
    """Sorts the components into groups by their complexity."""

    kind = "splitter"

    @property
    def group_names(self) -> tuple[str, ...]:
        return ("low", "high")

    @abstractmethod
    def split(self, components: Floats) -> Sequence[str]:
        """From training windows (windows, components, periods), the group of each component."""

    def complexity(self, components: Floats) -> Floats:
        """The measure behind the split, one for each component, for tables. NaN where there is none."""
        return np.full(components.shape[1], np.nan)


class Fusion(Plugin):
    """Moves the signals into the groups as channels, or leaves them aside to gate."""

    kind = "fusion"
    gates: ClassVar[bool] = False
    most_groups: ClassVar[int] = 2

    @property
    def tells_groups_apart(self) -> bool:
        """Whether it matters to it in which group a component is."""
        return True

    @property
    def delay(self) -> int:
        """The periods that it needs before the forecaster's own."""
        return 0

    def fit(self, examples: Examples) -> State:
        return {}

    @abstractmethod
    def fuse(self, state: State, window: Window) -> Window:
        """The window for the forecaster. Its first `delay` rows are then dropped."""


class Forecaster(Plugin):
    """Learns from examples, and forecasts from one window."""

    kind = "forecaster"
    tolerates_gaps: ClassVar[bool] = False
    """Whether it takes NaN where a covariate has not yet begun or has a hole, and so learns from those periods too."""
    most_groups: ClassVar[int] = 2
    any_horizon: ClassVar[bool] = False
    """Whether one state forecasts any number of steps, each the same however many follow. It is then fitted once, on
    examples of one step, and not again for the contracts."""
    imports_to_fit: ClassVar[tuple[str, ...]] = ()
    """The slow modules that only `fit` imports. They are loaded before a fit, so that it can be held to one thread."""

    @property
    def history(self) -> int:
        """The periods that a window must hold."""
        return 1

    @property
    def reach(self) -> int:
        """The periods that a window holds when the data goes back so far."""
        return self.history

    @property
    def recalls(self) -> int:
        """The origins before a window's own whose windows it wants in `window.earlier`."""
        return 0

    @property
    def reads(self) -> frozenset[str]:
        """What it uses besides the target: "groups", "signals", and "gates" if its signals gate.

        With "targets", one that tolerates gaps also gets the spec's other targets as signals. "curve" says that it
        cannot do without forward quotes. With "components" it gets `window.components` and
        `examples.component_changes`.
        A spec with a stage whose work would go unread is refused.
        """
        return frozenset({"groups", "signals"})

    @property
    def tells_groups_apart(self) -> bool:
        """Whether it matters to it in which group a component is. Where no stage says so, a splitter is idle."""
        return bool(self.reads & {"groups", "components"})

    def fewest_examples(self, horizon: int) -> int:
        return 1

    def fits_slowly(self, examples: int) -> bool:
        """Whether a fit on so many examples keeps one core busy for many seconds. Such fits are made side by side."""
        return False

    def borrows(self, examples: Examples) -> bool:
        """Whether `fit`, given these of one target, wants those of the spec's other targets in `examples.others`."""
        return False

    def fit(self, examples: Examples) -> State:
        return {}

    @abstractmethod
    def predict(self, state: State, window: Window) -> Floats:
        """One value for each of `window.future`. Return a `Prediction` to attach your own quantiles or paths."""

    def bind(self, state: State) -> Callable[[Window], Floats]:
        """`predict` with its state given. Override it to build a model once for many calls."""
        return partial(self.predict, state)

    def explain(self, state: State, window: Window) -> Mapping[str, Floats]:
        """Named parts (horizon,) that add up to the forecast's distance from the last value."""
        return {}

    def bind_explained(self, state: State) -> Callable[[Window], tuple[Floats, Mapping[str, Floats]]]:
        """`predict` and `explain` with their state given. Override it where one piece of work gives both."""
        predict = self.bind(state)
        return lambda window: (predict(window), self.explain(state, window))

    def summarise(self, parts: Sequence[Mapping[str, Floats]]) -> str:
        """A sentence for the verdict, from what `explain` said at each origin of the backtest."""
        return ""

    def loss_curves(self, state: State) -> Mapping[str, Sequence[float]]:
        """The loss at each epoch of its fit, under "training" and "validation"."""
        return {}


class Calibrator(Plugin):
    """A model's past errors to the quantiles from which its paths are made. Write one of the two methods."""

    kind = "calibrator"

    def quantiles(self, record: TrackRecord, step: int, shares: Floats) -> Floats | None:
        """For the record's last forecast of that step: the error under which each share of outcomes will lie.

        None says that too few errors have been seen. The step then leans on a nearer one.
        """
        raise NotImplementedError(f"{type(self).__name__} lacks the method quantiles")

    def spread(self, record: TrackRecord) -> Spread | None:
        """For all origins at once, in place of `quantiles`. Each may use only what `record.at` shows there."""
        return None


class Metric(Plugin):
    """Forecasts and their outcomes to one number, which has a column wherever scores are shown."""

    kind = "metric"

    name: str | None = Field(None, min_length=1, description="The column's name; by default the plugin's.")

    @property
    def column(self) -> str:
        return self.name or self.use

    @abstractmethod
    def measure(self, rows: "DataFrame") -> float:
        """From one model's forecasts of one series, at one step or tenor. NaN where it is undefined.

        The columns are origin, step, tenor, forecast, actual, naive, quote (NaN where there is none), and the bounds:
        lower_80, upper_80 and so on.
        """

    def by_row(self, rows: "DataFrame") -> Floats:
        """For a metric that is a mean, to have it tested: a value for each of those rows, or NaN to leave one out.

        The column p_NAME then has the two-sided test that their mean is zero, which allows for origins that overlap,
        and n_NAME has their number. A desk's tenors are pooled over its targets too.
        """
        raise NotImplementedError

    @property
    def is_tested(self) -> bool:
        return type(self).by_row is not Metric.by_row

    @property
    def columns(self) -> list[str]:
        """All that it adds to a table."""
        return [self.column, f"n_{self.column}", f"p_{self.column}"] if self.is_tested else [self.column]


KINDS: dict[str, type[Plugin]] = {
    base.kind: base
    for base in (Scorer, Aggregator, Decomposer, Regrouper, Splitter, Fusion, Forecaster, Calibrator, Metric)
}
"""Each kind's base class by its name, in the order in which they work."""
