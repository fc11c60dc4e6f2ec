"""Which columns of a table of forecasts hold a model's points, and which its bounds, as the libraries name them."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from freight.core.sources.table import folded

# The ends of labels, as in M-lo-80, lower_80, M-q-10 and M_ql0.1. A bare q or p may end a model's own name too.
QUANTILE = r"(?:(?P<lower>lo|low|lower)|(?P<upper>hi|high|upper)|q-|ql|quantile|(?P<doubtful>[qp])|^(?=0\.))"
QUANTILE += r"[-_ .]*(?P<number>\d*\.?\d+) ?%?"
CENTRE = "mean|median"
# Bounds of no stated level, and the parameters of neuralforecast's distributions.
PARAMETER = r"lo|hi|lower|upper|(?:loc|scale|df|std|mu|log_mu|lambda|weight|total_count|logits|probs)(?:-\d+)?"


class Detail(NamedTuple):
    """A column that says more of a model's distribution."""

    model: str  # It is empty where the label names none.
    percent: float | None  # of the outcomes that should lie below it. It is 50 for a mean too.
    doubtful: bool  # The label could be a model's, as ARIMA_p2 is.


def model_columns(labels: Mapping[int, str], given: int | None, wide: bool) -> dict[str, dict[str, int]]:
    """By model, the column of its "forecast", and those of "lower_80", "upper_80" and so on that come in pairs.

    `given` is the column of forecasts, if its name is known. In a `wide` table, any other label may be a model's.
    The name of a table's only model is empty, unless such a label gives it.
    """
    details = _details(labels, wide)
    if given is not None:
        points = {details[given].model if given in details else labels[given]: given}
    else:
        points = {label: column for column, label in labels.items() if wide and column not in details}
        # A model without a column of its own goes by its mean, or else by its median.
        for column in sorted(details, key=lambda column: not labels[column].lower().endswith("mean")):
            model, percent, _ = details[column]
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


def _details(labels: Mapping[int, str], wide: bool) -> dict[int, Detail]:
    """A label that could be a model's counts only beside bounds: a pair of quantiles, or one that is not in doubt."""
    found = {column: detail for column, label in labels.items() if (detail := _detail(label))}
    names = {folded(name): name for name in (*(detail.model for detail in found.values()), *labels.values(), "")}
    found = {column: detail._replace(model=names[folded(detail.model)]) for column, detail in found.items()}
    quantiles = {(model, percent) for model, percent, _ in found.values() if percent and percent != 50}
    bounded = {model for model, percent in quantiles if (model, round(100 - percent, 6)) in quantiles}
    bounded |= {model for model, _, doubtful in found.values() if not doubtful}
    plain = {"", *labels.values()}
    return {
        column: detail
        for column, detail in found.items()
        if detail.model in bounded or (detail.model in plain and (detail.percent is None or not wide))
    }


def _detail(label: str) -> Detail | None:
    if found := _ending(label, QUANTILE):
        percent = round(100 * number, 6) if (number := float(found["number"])) < 1 else number
        if found["lower"] or found["upper"]:
            percent = 50 - percent / 2 if found["lower"] else 50 + percent / 2
        return Detail(found["model"] or "", round(percent, 6), bool(found["doubtful"]))
    if found := _ending(label, CENTRE):
        return Detail(found["model"] or "", 50, doubtful=True)
    return Detail(found["model"] or "", None, doubtful=True) if (found := _ending(label, PARAMETER)) else None


def _ending(label: str, ending: str) -> re.Match[str] | None:
    return re.fullmatch(rf"(?:(?P<model>.+?)[-_ ])??(?:{ending})", label, re.IGNORECASE)
