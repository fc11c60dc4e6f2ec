"""Says in plain words whether a model beats the baselines."""

from collections.abc import Mapping
from itertools import groupby

import numpy as np

from freight.core.contract.views import Floats
from freight.core.evaluation.formatting import p_text
from freight.core.evaluation.significance import LEVEL, diebold_mariano
from freight.core.spec.keys import BASELINES


def verdict(model: str, forecasts: Mapping[str, Floats], actual: Floats) -> list[str]:
    """A few sentences for each baseline."""
    losses = {name: (forecast - actual) ** 2 for name, forecast in forecasts.items()}
    return [_against(model, losses[model], name, losses[name]) for name in BASELINES]


def _against(model: str, loss: Floats, baseline: str, other: Floats) -> str:
    if np.allclose(loss, other, rtol=1e-9, atol=0):
        return f"{model} does not beat {baseline}: their errors are the same."
    ours, theirs = np.sqrt(loss.mean(axis=0)), np.sqrt(other.mean(axis=0))
    if not theirs.any():
        return f"{model} does not beat {baseline}, which makes no error at all."
    change = ours.mean() / theirs.mean() - 1
    p = diebold_mariano(loss.mean(axis=1), other.mean(axis=1), loss.shape[1])
    # The test is of squared errors, which can lean the other way from the mean of the steps' RMSEs.
    clear = p < LEVEL and (loss.mean() < other.mean()) == (change < 0)
    claim = "does not beat" if change >= 0 else "beats" if clear else "does not clearly beat"
    if np.isnan(p):
        chance = f"but {len(loss)} origins are too few to tell that from chance"
    else:
        chance = f"which is {'unlikely to be' if clear else 'within'} chance ({p_text(p)})"
    return (
        f"{model} {claim} {baseline}: its error is {abs(change):.1%} {'lower' if change < 0 else 'higher'}, "
        f"{chance}. It is ahead at {_steps(ours < theirs)}."
    )


def _steps(ahead: "np.typing.NDArray[np.bool_]") -> str:
    """Such as "steps 1 to 3, 7"."""
    if ahead.all() or not ahead.any():
        return "every step" if ahead.all() else "no step"
    runs = [list(run) for good, run in groupby(range(1, len(ahead) + 1), lambda step: ahead[step - 1]) if good]
    spans = (f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)
    return f"step{'s' if ahead.sum() > 1 else ''} {', '.join(spans)}"
