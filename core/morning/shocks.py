"""What if a series' latest value were different?"""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from freight.core.contract.errors import InputError, suggest
from freight.core.contract.views import Floats
from freight.core.engine.weighted_sum import parts_first, weights_of
from freight.core.history.history import UNNAMED, Histories
from freight.core.history.series import Series
from freight.core.sources.sums import with_sums
from freight.core.spec.keys import Spec

SHOCK = re.compile(r"([+-]?)(\d{1,15}(?:\.\d+)?)(%?)")


def shocked(spec: Spec, histories: Histories, shocks: Mapping[str, str]) -> Histories:
    """A shock names a target, a covariate, or a target's curve as NAME.curve. Indices and spreads move too."""
    sources = spec.data.targets_by_key
    sums = {name for name, history in histories.items() if sources[history.key].is_sum}
    curves = {
        "curve" if name == UNNAMED else f"{name}.curve": name for name, history in histories.items() if history.curve
    }
    histories = dict(histories)
    targets = [name for name in parts_first(spec, histories) if name in shocks]
    for name in [*targets, *(name for name in shocks if name not in histories)]:
        shock = shocks[name]
        if (total := curves.get(name, name)) in sums:
            parts = " or ".join(weights_of(spec, histories[total]))
            raise InputError(f"--shock {name}: {total} is the sum of its parts. Shock {parts:.200} instead.")
        if name in histories:
            before, period = histories[name].target.latest_release[-1], histories[name].target.period_ends[-1]
            change = float(_moved(before, name, shock) - before)
            for other, history in histories.items():
                weight = 1 if other == name else weights_of(spec, history).get(name, 0)
                if history.target.period_ends[-1] >= period:  # An index that is behind has no such value yet.
                    histories[other] = replace(history, target=_plus(history.target, weight * change))
        elif name in spec.data.covariates:
            for other, history in histories.items():
                if covariate := history.at(-1).covariates.get(name):
                    if covariate.ahead:
                        raise InputError(f"--shock {name}: it is known ahead. Change its file, and use --dry-run.")
                    change = float(_moved(covariate.latest_release[-1], name, shock) - covariate.latest_release[-1])
                    histories[other] = replace(
                        history, covariates=history.covariates | {name: _plus(covariate, change)}
                    )
        elif name in curves and (curve := histories[curves[name]].at(-1).curve):
            values = np.where(curve.dates == curve.dates[-1:], _moved(curve.values, name, shock), curve.values)
            histories[curves[name]] = replace(histories[curves[name]], curve=replace(curve, values=values))
        else:
            hint = suggest(name, [*histories, *spec.data.covariates, *curves])
            raise InputError(f'--shock: there is no series "{name}". {hint:.500}')
    return with_sums(spec, histories)


def _moved(values: Floats | float, name: str, shock: str) -> Floats:
    found = SHOCK.fullmatch(str(shock).replace(" ", ""))
    if not found or (found[3] and not found[1]):
        raise InputError(f"--shock {name}={shock}: write a change such as +10%, -5% or +500, or a level such as 24000.")
    sign, size, percent = found.groups()
    change = float(sign + size) * (np.abs(values) / 100 if percent else np.ones_like(values))
    return np.asarray(values + change if sign else change, dtype=np.float64)


def _plus(series: Series, change: float) -> Series:
    """With the change added to its latest value, and to any revision of that."""
    revisions = series.revisions
    if revisions:
        revisions = revisions._replace(values=revisions.values + change * (revisions.dates == series.dates[-1]))
    return replace(
        series,
        first_release=np.append(series.first_release[:-1], series.first_release[-1] + change),
        revisions=revisions,
    )
