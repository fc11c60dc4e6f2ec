"""What each component is like: Tables 3 to 5 of the BDI paper, and its figures. No forecast reads any of this."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from freight.core.contract.checks import blaming
from freight.core.contract.views import Floats, sealed
from freight.core.engine.pipeline import Fitted, Pipeline


def component_table(pipeline: Pipeline, fitted: Fitted) -> pd.DataFrame:
    """Medians over the training windows of that fit."""
    origin = int(pipeline.target.dates.searchsorted(np.datetime64(fitted.origin)))
    windows = sealed(np.array([pipeline.components(row, fitted.components) for row in pipeline.sample(origin)]))
    table = statistics(windows)
    table.insert(0, "component", range(1, len(table) + 1))
    table.insert(1, "modes", [" + ".join(str(mode + 1) for mode in modes) for modes in fitted.components])
    if splitter := pipeline.stages.splitter:
        with blaming(splitter, "to measure complexity"):
            table["complexity"] = splitter.complexity(windows)
    return table.assign(group=fitted.groups)


def latest_components(pipeline: Pipeline, fitted: Fitted) -> pd.DataFrame:
    """A column for each component of the last window."""
    parts = pipeline.components(len(pipeline.target) - 1, fitted.components)
    return pd.DataFrame({"date": pipeline.target.dates[-parts.shape[1] :], **_numbered("component", parts)})


def whole_sample(pipeline: Pipeline, fitted: Fitted) -> pd.DataFrame:
    """A column for each mode, the residual and each component: the first window, and the end of each later one.

    With hindsight the windows are cut from one decomposition of the whole sample, and this puts it together again.
    """
    windows, target = pipeline.inputs.modes, pipeline.target
    assert windows is not None
    first = len(target) - len(windows)
    modes = np.hstack([windows[0], windows[1:, :, -1].T])
    values = np.append(pipeline.components(first, fitted.components).sum(axis=0), target.first_release[first + 1 :])
    residual = values - modes.sum(axis=0)
    components = [modes[members].sum(axis=0) for members in fitted.components]
    components[-1] += residual
    columns = _numbered("mode", modes) | {"residual": residual} | _numbered("component", components)
    return pd.DataFrame({"date": target.dates[-len(values) :], **columns})


def _numbered(name: str, series: Iterable[Floats]) -> dict[str, Floats]:
    return {f"{name} {place}": values for place, values in enumerate(series, start=1)}


def statistics(components: Floats) -> pd.DataFrame:
    """From (windows, components, periods): the strongest period, the share of variance and the correlation."""
    centred = components - components.mean(axis=2, keepdims=True)
    whole = centred.sum(axis=1, keepdims=True)
    variance, total = (centred**2).mean(axis=2), (whole**2).mean(axis=2)
    with np.errstate(invalid="ignore", divide="ignore"):
        by_window = {
            "period": components.shape[2] / (1 + np.abs(np.fft.rfft(centred))[..., 1:].argmax(axis=2)),
            "variance_share": variance / total,
            "correlation": (centred * whole).mean(axis=2) / np.sqrt(variance * total),
        }
    return pd.DataFrame({name: pd.DataFrame(values).median() for name, values in by_window.items()})
