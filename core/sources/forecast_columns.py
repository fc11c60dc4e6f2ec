"""Which columns of a table of forecasts hold a model's points, and which its bounds, as the libraries name them."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from freight.core.sources.table import folded

NUMBER = r"[-_ .]*(?P<number>\d*\.?\d+) ?%?"
# The ends of labels. These say by themselves that the column is no model: M-lo-80, lower_80, M-q-10, M_ql0.1.
BOUND = rf"(?:(?P<lower>lo|low|lower)|(?P<upper>hi|high|upper)|q|ql|quantile){NUMBER}"
# These may end a model's own name, as in ses-0.1, so they count only after another's, or alone.
PERCENTILE = r"p(?P<number>\d\d?(?:\.\d+)?)"
FRACTION = r"(?P<number>0\.\d+)"
CENTRE = "mean|median"
OTHER = "lo|hi|lower|upper|loc|scale|df|std|sd|mu|sigma"  # Bounds of no stated level, and a distribution's parameters.


class Detail(NamedTuple):
    """A column that says more of a model's distribution."""

    model: str  # It is empty where the label names none.
    percent: float | None  # of the outcomes that should lie below it. It is 50 for a mean too.


def model_columns(labels: Mapping[int, str], given: int | None, wide: bool) -> dict[str, dict[str, int]]:
    """By model, the column of its "forecast", and those of "lower_80", "upper_80" and so on that come in pairs.

    `given` is the column of forecasts, if its name is known. In a `wide` table, any other label may be a model's.
    The name of a table's only model is empty, unless such a label gives it.
    """
    bounds = {column: found for column, label in labels.items() if (found := _bound(label))}
    names = {folded(name): name for name in ("", *(bound.model for bound in bounds.values()), *labels.values())}
    details = {
        column: found._replace(model=names[folded(found.model)])
        for column, label in labels.items()
        if (found := bounds.get(column) or _weaker(label, names))
    }
    if given is not None:
        points = {details[given].model if given in details else labels[given]: given}
    else:
        points = {label: column for column, label in labels.items() if wide and column not in details}
        # A model without a column of its own goes by its mean, or else by its median.
        for column in sorted(details, key=lambda column: not labels[column].lower().endswith("mean")):
            model, percent = details[column]
            if percent == 50 and (model or not points or labels[column].isalpha()):
                points.setdefault(model, column)
    owners = {model: model for model in points} | ({"": next(iter(points))} if len(points) == 1 else {})
    found_by_model = {}
    for model, place in sorted(points.items(), key=lambda pair: pair[1]):
        quantiles = {one.percent: column for column, one in details.items() if owners.get(one.model) == model}
        found_by_model[model or labels[place]] = {"forecast": place, **_intervals(quantiles)}
    if given is not None or list(points) == [""]:
        return {"": next(iter(found_by_model.values()))}
    return found_by_model


def _intervals(quantiles: Mapping[float | None, int]) -> dict[str, int]:
    """Two quantiles that leave out as much below as above are the ends of an interval."""
    columns: dict[str, int] = {}
    for percent, column in quantiles.items():
        if percent and percent < 50 and (upper := quantiles.get(round(100 - percent, 6))) is not None:
            level = f"{100 - 2 * percent:g}"
            columns |= {f"lower_{level}": column, f"upper_{level}": upper}
    return columns


def _bound(label: str) -> Detail | None:
    if not (found := _ending(label, BOUND)):
        return None
    percent = _percent(found["number"])
    if found["lower"] or found["upper"]:
        percent = 50 - percent / 2 if found["lower"] else 50 + percent / 2
    return Detail(found["model"] or "", round(percent, 6))


def _weaker(label: str, models: Collection[str]) -> Detail | None:
    for ending in (PERCENTILE, FRACTION, CENTRE, OTHER):
        if (found := _ending(label, ending)) and folded(model := found["model"] or "") in models:
            number = found.groupdict().get("number")
            return Detail(model, _percent(number) if number else 50 if ending == CENTRE else None)
    return None


def _ending(label: str, ending: str) -> re.Match[str] | None:
    return re.fullmatch(rf"(?:(?P<model>.+?)[-_ ])??(?:{ending})", label, re.IGNORECASE)


def _percent(number: str) -> float:
    return round(100 * float(number), 6) if float(number) < 1 else float(number)
