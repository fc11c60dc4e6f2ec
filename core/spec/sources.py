"""The spec's `data`: which files to read, and how."""

import codecs
import datetime as dt
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, ConfigDict, Discriminator, Field, Tag, model_validator

from freight.core.contract.errors import suggest
from freight.core.contract.frequency import Stamp
from freight.core.contract.settings import Day, Name, Names, OneOrMany, Settings
from freight.core.history.holidays import closed_days
from freight.core.spec.location import NO_FILE, FeedAddress, Located, OptionalLocated

MOST_TARGETS = 1000
MOST_PARTS = 100  # of a sum
MOST_FEEDS = 200
MOST_NEWS = 20  # sources

DecimalMark = Annotated[str, Field(pattern="^[.,]$")]


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        hint = suggest(name, available_timezones())
        raise ValueError(
            f'there is no time zone "{name}". {hint if "?" in hint else "Write one like Asia/Shanghai."}'
        ) from None
    return name


def _known_encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name.removesuffix("-sig")
    except LookupError:
        raise ValueError(f'there is no encoding "{name}". Write one like utf-8 or gb18030') from None


def _known_calendar(name: str) -> str:
    closed_days(name, 2020)
    return name


def _known_cutoff(text: str) -> str:
    minutes_into_day(text)
    return text


def minutes_into_day(cutoff: str) -> int:
    if not (parts := re.fullmatch(r"([01]?\d|2[0-3]|24(?=:00$)):([0-5]\d)( next day| ?\+1d?)?", cutoff)):
        raise ValueError('write a time such as "18:00", or "07:30 next day"')
    return 60 * (int(parts[1]) + 24 * bool(parts[3])) + int(parts[2])


TimeOfDay = Annotated[str, AfterValidator(_known_cutoff)]
Zone = Annotated[str, AfterValidator(_known_zone)]
Dates = Annotated[tuple[Day | dict[str, Day], ...], OneOrMany]  # {NAME: DATE} is for one series of a long table.
DATE_KEYS = ("accept", "drop", "closed")
KEYS_OF_A_SUM = ("path", "tracks", "label", "unit", "view")  # The rest are its parts' to set.
Cleaning = Literal["links", "numbers", "special", "stopwords"]


class FileSource(Settings):
    shorthand = "path"

    path: Located = Field(
        description="CSV, TSV or JSON (also zipped), Excel or Parquet, as a file or a URL. News may be a glob."
    )
    sheet: str | None = Field(None, coerce_numbers_to_str=True, description="The sheet to read from a workbook.")
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = Field(
        None, description="The encoding of a text file that is not UTF-8, such as gb18030 or cp1252."
    )
    date_format: str | None = Field(None, description="The strptime format of the dates; by default detected.")


class PricesSource(FileSource):
    """What a series and a curve have in common."""

    date: str | None = Field(None, description="The column of dates; in a curve, of the trade dates.")
    value: str | None = Field(None, description="The column of values.")
    decimal: DecimalMark | None = Field(
        None, description='The decimal mark, "." or ","; by default found from the column.'
    )
    start: Day | None = Field(None, description="Leave out earlier rows.")
    end: Day | None = Field(None, description="Leave out later rows.")
    timezone: Zone | None = Field(None, description="Where the series' days end; UTC unless set.")
    accept: Dates = Field((), description="Dates whose odd values are real; {NAME: DATE} for one series of several.")
    drop: Dates = Field((), description="Dates whose rows are left out, written as for `accept`.")
    where: dict[str, str] = Field(default_factory=dict, description="Keep only the rows with these values, by column.")

    model_config = ConfigDict(coerce_numbers_to_str=True)

    def days(self, key: str, series: str | None = None) -> tuple[dt.date, ...]:
        """Those under `accept`, `drop` or `closed` that are for every series, or for this one."""
        days = (entry.get(series) if isinstance(entry, dict) else entry for entry in getattr(self, key, ()))
        return tuple(filter(None, days))

    def for_series(self, name: str) -> Self:
        """With only the dates that are for that series."""
        return self.model_copy(update={key: self.days(key, name) for key in DATE_KEYS if hasattr(self, key)})


class SeriesSource(PricesSource):
    released: str | None = Field(None, description="The column that says when each value or revision was published.")
    stamped: Stamp | None = Field(None, description="Which end of its week, month or quarter a date names.")
    calendar: Annotated[str, AfterValidator(_known_calendar)] | None = Field(
        None, description="baltic, a country such as SG, or an exchange such as NYSE; by default the data's pattern."
    )
    closed: Dates = Field((), description="Further days on which nothing will be published.")


class ForecastSource(FileSource):
    """A file that `freight compare` is given."""

    origin: str | None = Field(None, description="The column of origins.")
    date: str | None = Field(None, description="The column of the dates that are forecast.")
    contract: str | None = Field(None, description="The column of contracts, for forecasts of their averages.")
    forecast: str | None = Field(None, description="The column of forecasts.")
    series: str | None = Field(None, description="The column that names each row's series.")
    model: str | None = Field(None, description="The column that names each row's model.")
    decimal: DecimalMark | None = Field(None, description='The decimal mark, "." or ",".')


class CurveSource(PricesSource):
    value: str | None = Field(
        None, description="The column of quotes, or the prefix of the contracts to read, such as 5TC_C."
    )
    timezone: Zone | None = Field(None, description="Where its trade dates end; by default in the target's zone.")
    contract: str | None = Field(None, description="The column of contracts, where each quote has a row of its own.")
    series: str | None = Field(
        None, description="The column that names each row's target; by default the target's own `series`."
    )


class TargetSource(SeriesSource):
    path: OptionalLocated = Field(
        default_factory=lambda: NO_FILE,
        description="CSV, TSV or JSON (also zipped), Excel or Parquet, as a file or a URL. A sum by `tracks` has none.",
    )
    series: str | None = Field(None, description="The column that names each row's series. Each name is a target.")
    average: Literal["weekly", "monthly"] | None = Field(
        None, description="Forecast the means of a faster series over weeks that end on Friday, or over months."
    )
    label: str | None = Field(None, max_length=80, description="What the morning note calls it; by default its name.")
    unit: str | None = Field(None, max_length=40, description="Shown beside its values, such as $/day.")
    include: Names = Field((), description="Its signals use only the headlines with one of these keywords.")
    curve: CurveSource | None = Field(None, description="Forward quotes that settle on its average.")
    view: CurveSource | None = Field(
        None, description="The desk's own dated forecasts of its contracts, written like a curve. No model reads them."
    )
    tracks: dict[str, float] = Field(
        default_factory=dict,
        max_length=MOST_PARTS,
        description="By name, the weights of the other targets whose changes make up its own. Without a `path`, it is "
        "their weighted sum.",
    )

    @model_validator(mode="after")
    def _keys_go_together(self) -> "TargetSource":
        if self.is_sum and not self.tracks:
            raise ValueError("`path` is missing. Add it, or `tracks` for a weighted sum of other targets")
        given = (key for key, value in self if value and key not in KEYS_OF_A_SUM)
        if self.is_sum and (key := next(given, None)):
            raise ValueError(
                f"without a `path` it is the sum of its parts, and follows their `{key}`. Remove that, or add a `path`"
            )
        if self.average and self.released:
            raise ValueError("`average` is for a series without revisions. Remove it, or `released`")
        if self.series and self.tracks:
            raise ValueError("`tracks` is for one series. List the index on its own under `targets`")
        return self

    def for_series(self, name: str) -> Self:
        return super().for_series(name).model_copy(update={"curve": self.curve and self.curve.for_series(name)})

    @property
    def is_sum(self) -> bool:
        """Whether it has no file, and is the weighted sum of its parts itself. An index only changes as that does."""
        return self.path == NO_FILE

    @property
    def is_spread(self) -> bool:
        """Whether it is a difference of other targets, and so may turn negative though it never has been."""
        return any(weight < 0 for weight in self.tracks.values())

    @property
    def reads_covariates(self) -> bool:
        """An index is forecast from its parts alone."""
        return not self.tracks

    def in_table(self, name: str) -> str | None:
        """The name, if it is one of a long table's series, which share these settings."""
        return name if self.series else None

    def label_of(self, name: str) -> str:
        """What a note calls the target. A long table's series share their label, so each keeps its name too."""
        return f"{self.label or ''} {name}".strip() if self.series else self.label or name


class CovariateSource(SeriesSource):
    delay: int | None = Field(
        None,
        ge=0,
        le=36_500,
        description="Days between a period's end and its publication. "
        "By default a month or a quarter is published when the next one ends, and a day or a week at once.",
    )
    ahead: bool = Field(False, description="Its future values are known, as those of a holiday are.")

    @model_validator(mode="after")
    def _early_or_late(self) -> "CovariateSource":
        if self.ahead and self.delay:
            raise ValueError("a value cannot be both known ahead and delayed. Say when it is known with `released`")
        return self


class NewsSource(FileSource):
    name: Name | None = Field(None, description="What an aggregator's `news` calls it; in a list, its file's stem.")
    time: str | None = Field(None, description="The column of dates or times.")
    text: str | None = Field(None, description="The column of headlines.")
    feeds: Annotated[tuple[FeedAddress, ...], OneOrMany] = Field(
        (), max_length=MOST_FEEDS, description="Addresses or files of RSS, Atom or NewsAPI, for `freight collect`."
    )
    first_seen: str | None = Field(
        None,
        description="The column that says when each headline was first seen; by default the one called first_seen.",
    )
    timezone: Zone | None = Field(None, description="The zone of times with no offset; by default the target's.")
    cutoff: TimeOfDay | None = Field(None, description="Another place to write backtest.cutoff.")
    score: str | tuple[Name, ...] | None = Field(None, description="A column of scores made elsewhere, or a list.")
    score_range: tuple[float, float] = Field((-1, 1), description="The most negative and most positive score.")
    delay: int = Field(0, ge=0, le=36_500, description="Days by which every headline counts as later than it is.")
    include: Names = Field((), description="Keep only headlines with one of these keywords.")
    exclude: Names = Field((), description="Drop headlines with one of these keywords.")
    clean: Annotated[tuple[Cleaning, ...], OneOrMany] = Field((), description="What to remove from each headline.")
    drop_repeats: Literal["same-day", "ever"] | None = Field(None, description="Drop repeats of an earlier headline.")

    @model_validator(mode="after")
    def _ordered_range(self) -> "NewsSource":
        if self.score_range[0] >= self.score_range[1]:
            raise ValueError("score_range must go from the lowest score to the highest")
        return self

    @property
    def called(self) -> str:
        return self.name or "news"

    @property
    def scores(self) -> tuple[str, ...]:
        return (self.score,) if self.score and isinstance(self.score, str) else tuple(dict.fromkeys(self.score or ()))


def _each_named(sources: tuple[NewsSource, ...]) -> tuple[NewsSource, ...]:
    """The names are written out, so that they outlast another path."""
    names = [source.name or Path(source.path.name).stem for source in sources]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f'two sources are called "{twice[0]}". Give each its own `name`')
    if any(source.cutoff for source in sources):
        raise ValueError("all sources share one cut-off. Set it as backtest.cutoff")
    return tuple(source.model_copy(update={"name": name}) for source, name in zip(sources, names, strict=True))


def _one_or_a_list(given: Any) -> str:
    return "a list" if isinstance(given, list | tuple) else "one"


NewsList = Annotated[tuple[NewsSource, ...], Field(max_length=MOST_NEWS), AfterValidator(_each_named)]
AnyNews = Annotated[
    Annotated[NewsSource, Tag("one")] | Annotated[NewsList, Tag("a list")], Discriminator(_one_or_a_list)
]


class LabelsSource(FileSource):
    text: str | None = Field(None, description="The column of texts.")
    label: str | None = Field(None, description="The column of labels.")
    date: str | None = Field(None, description="The column of dates on which the labels were known.")
    classes: dict[str, Literal["negative", "neutral", "positive"]] = Field(
        default_factory=dict, description="What other labels mean, such as {0: negative, 1: neutral, 2: positive}."
    )

    model_config = ConfigDict(coerce_numbers_to_str=True)


class Sources(Settings):
    target: TargetSource | None = Field(
        None, description="The series to forecast. Here and below, a bare string is the path."
    )
    targets: dict[Annotated[str, Field(min_length=1)], TargetSource] = Field(
        default_factory=dict, max_length=MOST_TARGETS, description="Several series by name, in place of `target`."
    )
    news: AnyNews | None = Field(None, description="Dated headlines: one source, or a list of them.")
    labels: LabelsSource | None = Field(None, description="Labelled texts, for a scorer that trains.")
    covariates: dict[str, CovariateSource] = Field(default_factory=dict, description="Other series, by name.")

    @model_validator(mode="after")
    def _target_or_targets(self) -> "Sources":
        if self.target and self.targets:
            raise ValueError("target and targets both say what to forecast. Keep one")
        if not (self.target or self.targets):
            raise ValueError("data.target is missing. Add it, or `targets` for several series")
        return self

    @property
    def targets_by_key(self) -> dict[str, TargetSource]:
        """A key is the place under `data`. A source with `series` gives several targets once it is read."""
        return (
            {"target": self.target}
            if self.target
            else {f"targets.{key}": source for key, source in self.targets.items()}
        )

    @property
    def news_by_key(self) -> dict[str, NewsSource]:
        if isinstance(self.news, NewsSource):
            return {"news": self.news}
        return {f"news.{place}": source for place, source in enumerate(self.news or ())}

    @property
    def cleaning(self) -> tuple[Cleaning, ...]:
        """What is removed from every source's headlines, and so from the labelled texts."""
        cleanings = [set(source.clean) for source in self.news_by_key.values()]
        return tuple(sorted(set.intersection(*cleanings))) if cleanings else ()

    @property
    def has_curve(self) -> bool:
        return any(source.curve for source in self.targets_by_key.values())

    def by_key(self) -> dict[str, FileSource]:
        """All that name a file."""
        every = self.targets_by_key
        targets = {key: source for key, source in every.items() if not source.is_sum}
        curves = {f"{key}.curve": source.curve for key, source in every.items()}
        views = {f"{key}.view": source.view for key, source in every.items()}
        covariates = {f"covariates.{name}": source for name, source in self.covariates.items()}
        named = {**targets, **curves, **views, **self.news_by_key, "labels": self.labels, **covariates}
        return {key: source for key, source in named.items() if source}
