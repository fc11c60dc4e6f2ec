"""Says in plain words whether a model beats the baselines."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from freight.core.contract.views import CURVE, Flags, Floats
from freight.core.evaluation.formatting import listed, p_text, steps_text
from freight.core.evaluation.significance import LEVEL, diebold_mariano
from freight.core.spec.keys import BASELINES

# A gain below this share of the quote's error does not count, however steady: the quotes themselves are rounded.
LEAST_WIN = 0.01
NO_PROFIT = "The test against the quotes is a measure of forecasts, not of profit after costs."


def hindsight_warning(subject: str, hindsight: str) -> str:
    """It says nothing of the errors: to use the future need not make them smaller."""
    return f"{subject} {hindsight}, which was not known at the origins."


def verdict(model: str, forecasts: Mapping[str, Floats], actual: Floats) -> list[str]:
    """A few sentences for each baseline."""
    losses = {name: (forecast - actual) ** 2 for name, forecast in forecasts.items()}
    sentences = [_against(model, losses[model], name, losses[name]) for name in BASELINES]
    if model == CURVE or CURVE not in forecasts:
        return sentences
    # Where no quote stands, that baseline only repeats the last value, and to beat it there is not to beat the market.
    quoted = (forecasts[CURVE] != forecasts["naive"]).any(axis=1)
    if not quoted.any():
        return [
            *sentences,
            "The curve said nothing but the last value at these origins, so there is no test against it.",
        ]
    where = "" if quoted.all() else f" That is at the {quoted.sum():,} of {len(quoted):,} origins that had quotes."
    return [*sentences, _against(model, losses[model][quoted], CURVE, losses[CURVE][quoted], LEAST_WIN) + where]


def market_verdict(model: str, metrics: pd.DataFrame) -> list[str]:
    """Whether the contracts' forecasts beat the quotes, from the rows of contract_metrics.csv."""
    if (quoted := _quoted(model, metrics)).empty:
        return []
    errors: dict[str, list[str]] = {"beats": [], "does not clearly beat": [], "does not beat": []}
    sides: dict[str, list[str]] = {}
    for row in quoted.to_dict("records"):
        change = row["u_curve"] - 1
        if abs(change) < LEAST_WIN:
            errors["does not beat"].append(f"{row['tenor']} (about the same error)")
        else:
            claim = _claim(change, clear=row["p_curve"] < LEVEL)
            errors[claim].append(f"{row['tenor']} (error {_lower_or_higher(change)}, {p_text(row['p_curve'])})")
        if row["sides_taken"]:
            chance = _against_chance(row["right_side"], row["right_by_chance"], row["p_side"])
            sides.setdefault(chance, []).append(f"{row['right_side']:.0%} of the time for {row['tenor']}")
    claims = " ".join(f"{model} {claim} the quotes for {listed(tenors)}." for claim, tenors in errors.items() if tenors)
    calls = "; and ".join(f"{listed(shares)}, which is {chance}" for chance, shares in sides.items())
    return [claims, f"It was on the right side of the quote {calls}."] if calls else [claims]


def desk_verdict(model: str, metrics: pd.DataFrame, contracts: pd.DataFrame) -> str:
    """For several targets at once, from the rows of metrics.csv and contract_metrics.csv."""
    ratios = metrics[(metrics["model"] == model) & (metrics["step"] == "mean")]["u"].dropna()
    sentence = (
        f"{model} has a lower error than naive on {(ratios < 1).sum():,} of its {metrics['series'].nunique():,} "
        f"targets. The geometric mean of their U is {geometric_mean(ratios):.3f}."
    )
    if (quoted := _quoted(model, contracts)).empty:
        return sentence
    means = [
        f"{geometric_mean(of_tenor):.3f} for {tenor}"
        for tenor, of_tenor in quoted.groupby("tenor", sort=False)["u_curve"]
    ]
    wins = ((quoted["u_curve"] <= 1 - LEAST_WIN) & (quoted["p_curve"] < LEVEL)).sum()
    return (
        f"{sentence} Its error over the quote's, as a geometric mean, is {listed(means)}. It beats the quotes by "
        f"more than chance in {wins or 'none'} of the {len(quoted):,} pairs of a target and a tenor."
    )


def _quoted(model: str, contracts: pd.DataFrame) -> pd.DataFrame:
    return contracts if contracts.empty else contracts[(contracts["model"] == model) & contracts["u_curve"].notna()]


def geometric_mean(ratios: "pd.Series[float]") -> float:
    return float(np.exp(np.log(ratios.clip(lower=1e-9)).mean()))


def _against(model: str, loss: Floats, baseline: str, other: Floats, least: float = 0) -> str:
    if np.allclose(loss, other, rtol=1e-9, atol=1e-18 * other.mean()):
        return f"{model} does not beat {baseline}: their errors are the same."
    ours, theirs = np.sqrt(loss.mean(axis=0)), np.sqrt(other.mean(axis=0))
    if not theirs.any():
        return f"{model} does not beat {baseline}, which makes no error at all."
    change = ours.mean() / theirs.mean() - 1
    if abs(change) < least:
        return f"{model} does not beat {baseline}: their errors are about the same."
    p = diebold_mariano(loss.mean(axis=1), other.mean(axis=1), loss.shape[1]).p_value
    # The test is of squared errors, which can lean the other way from the mean of the steps' RMSEs.
    clear = p < LEVEL and (loss.mean() < other.mean()) == (change < 0)
    if np.isnan(p):
        chance = f"but {len(loss)} origins are too few to tell that from chance"
    else:
        chance = f"which is {'unlikely to be' if clear else 'within'} chance ({p_text(p)})"
    return (
        f"{model} {_claim(change, clear)} {baseline}: its error is {_lower_or_higher(change)}, {chance}. "
        f"It is ahead at {_steps(ours < theirs)}."
    )


def _claim(change: float, clear: bool) -> str:
    """`change` is the error over the rival's, less 1. It is `clear` if a test tells it from chance."""
    if change >= 0:
        return "does not beat"
    return "beats" if clear else "does not clearly beat"


def _lower_or_higher(change: float) -> str:
    return f"{abs(change):.1%} {'lower' if change < 0 else 'higher'}"


def _against_chance(right: float, by_chance: float, p_value: float) -> str:
    """Words for the share of calls that were on the right side of the quote."""
    if np.isnan(p_value):
        return "from too few calls to tell from chance"
    if p_value >= LEVEL:
        return "within chance"
    return f"{'more' if right > by_chance else 'less'} than chance explains"


def _steps(ahead: Flags) -> str:
    if ahead.all():
        return "every step"
    if not ahead.any():
        return "no step"
    return steps_text((1 + np.flatnonzero(ahead)).tolist())
