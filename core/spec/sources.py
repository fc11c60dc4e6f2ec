"""The spec's `data`: which files to read, and how."""

import codecs
import datetime as dt
from typing import Annotated, Literal
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from freight.core.errors import suggest
from freight.core.settings import Settings, SpecPath


def _known_zone(name: str) -> str:
    if name != "UTC" and name not in (zones := available_timezones()):
        hint = suggest(name, zones)
        raise ValueError(f'there is no time zone "{name}". {hint if "?" in hint else "Write one like Asia/Shanghai."}')
    return name


def _known_encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name.removesuffix("-sig")
    except LookupError:
        raise ValueError(f'there is no encoding "{name}". Write one like utf-8 or gb18030') from None


Zone = Annotated[str, AfterValidator(_known_zone)]
Keyword = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Cleaning = Literal["links", "numbers", "special", "stopwords"]


class FileSource(Settings):
    shorthand = "path"

    path: SpecPath
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    date_format: str | None = Field(None, description="As for strptime; by default found from the column.")


class SeriesSource(FileSource):
    date: str | None = Field(None, description="The column of dates.")
    value: str | None = Field(None, description="The column of values.")
    decimal: Literal[".", ","] | None = None
    start: dt.date | None = Field(None, description="Leave out earlier rows.")
    end: dt.date | None = Field(None, description="Leave out later rows.")
    timezone: Zone | None = Field(None, description="Where the series' days end; UTC unless set.")


class TargetSource(SeriesSource):
    calendar: Literal["baltic"] | None = Field(None, description="By default, the pattern in the data.")


class NewsSource(FileSource):
    time: str | None = Field(None, description="The column of dates or times.")
    text: str | None = Field(None, description="The column of headlines.")
    timezone: Zone | None = Field(None, description="Of times without an offset; by default the target's.")
    score: str | None = Field(None, description="A column of scores made elsewhere.")
    score_range: tuple[float, float] = Field((-1, 1), description="The most negative and most positive score.")
    delay: int = Field(0, ge=0, le=36_500, description="Days by which every headline counts as later than it is.")
    include: tuple[Keyword, ...] = Field((), description="Keep only headlines with one of these keywords.")
    exclude: tuple[Keyword, ...] = Field((), description="Drop headlines with one of these keywords.")
    clean: tuple[Cleaning, ...] = Field((), description="What to remove from each headline.")
    drop_repeats: Literal["same-day", "ever"] | None = Field(None, description="Keep only the first.")

    @model_validator(mode="after")
    def _ordered_range(self) -> "NewsSource":
        if self.score_range[0] >= self.score_range[1]:
            raise ValueError("score_range must go from the lowest score to the highest")
        return self


class LabelsSource(FileSource):
    text: str | None = Field(None, description="The column of texts.")
    label: str | None = Field(None, description="The column of labels.")
    date: str | None = Field(None, description="The column of dates on which the labels were known.")


class Sources(Settings):
    target: TargetSource
    news: NewsSource | None = None
    labels: LabelsSource | None = None
    covariates: dict[str, SeriesSource] = Field(default_factory=dict)
