"""The other targets of a spec, as signals for each one."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from freight.core.contract.events import notice
from freight.core.contract.frequency import Frequency
from freight.core.contract.views import Floats
from freight.core.engine.signals import known_to_others
from freight.core.engine.weighted_sum import weights_of
from freight.core.history.history import Histories
from freight.core.history.series import Series, relative_change
from freight.core.spec.keys import Spec

# With more targets than this, the others are one index, so that the work grows only with their number.
MOST_BY_NAME = 6
INDEX = "other_targets"


def with_other_targets(spec: Spec, histories: Histories) -> Histories:
    """For a model that reads them. A sum adds nothing to its parts, and reads none."""
    targets = {
        name: replace(history.target, known_at=known_to_others(history.target))
        for name, history in histories.items()
        if not weights_of(spec, history)
    }
    if not spec.model.reads_other_targets or len(targets) < 2:
        return histories
    if len(targets) <= MOST_BY_NAME:
        others = {name: {other: series for other, series in targets.items() if other != name} for name in targets}
    else:
        others = {
            name: {INDEX: index} for frequency in Frequency for name, index in _indices(targets, frequency).items()
        }
    return {name: replace(history, others=others.get(name, {})) for name, history in histories.items()}


def point_out_late_targets(histories: Histories) -> None:
    for name in dict.fromkeys(
        name for history in histories.values() for name, other in history.others.items() if other.may_come_late
    ):
        notice(
            f"The other targets read {name} a {histories[name].target.frequency.rules.period} late, since such figures "
            "come out late. If its file says when they did, name that column as `released`."
        )


def _indices(targets: Mapping[str, Series], frequency: Frequency) -> dict[str, Series]:
    """For each target of this frequency, an index that moves by the mean relative change of all the others."""
    alike = {name: series for name, series in targets.items() if series.frequency is frequency}
    if len(alike) < 2:
        return {}
    instants = np.unique(np.concatenate([series.known_at for series in alike.values()]))

    def reported(series: Series) -> Floats:
        """(2, instants): the series' change at each instant, and a 1 where it has one. A leap is left out."""
        rows, usable = instants.searchsorted(series.known_at[1:]), series.learnable(np.arange(len(series) - 1), 1)
        facts = np.zeros((2, len(instants)))
        facts[0, rows], facts[1, rows] = (
            usable * relative_change(series.first_release[:-1], series.first_release[1:]),
            usable,
        )
        return facts

    total = sum(map(reported, alike.values()))
    indices = {}
    for name, series in alike.items():
        changes, counts = total - reported(series)
        values = np.exp(np.where(counts > 0, changes / counts.clip(min=1), 0).cumsum())
        indices[name] = Series(INDEX, frequency, instants.astype("datetime64[D]"), instants, values)
    return indices
