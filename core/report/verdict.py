"""A run's verdict in plain words."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from freight.core.evaluation.formatting import listed, p_text, steps_text
from freight.core.evaluation.metrics import geometric_mean
from freight.core.evaluation.significance import LEVEL
from freight.core.evaluation.verdict import Duel, Margin, Verdict, margins_over_quotes, quoted_rows

NO_PROFIT = "The test against the quotes is a measure of forecasts, not of profit after costs."
NO_QUOTES = "The curve said nothing but the last value at these origins, so there is no test against it."
CLAIMS = BEATS, UNCLEAR, LOSES = "beats", "does not clearly beat", "does not beat"


def hindsight_warning(subject: str, hindsight: str) -> str:
    """It says nothing of the errors: to use the future need not make them smaller."""
    return f"{subject} {hindsight}, which was not known at the origins."


def about_baselines(names: Iterable[str]) -> str:
    """A sentence that says what they are."""
    *others, last = (
        f"{name} {'repeats the last value' if name == 'naive' else 'sees the series alone'}" for name in names
    )
    return f"{', '.join(others)}, and {last}." if others else f"{last}."


def target_verdict(model: str, verdict: Verdict, contracts: pd.DataFrame) -> list[str]:
    """A few sentences for each baseline, and then on the quotes, from the rows of contract_metrics.csv."""
    sentences = []
    for baseline, duel in verdict.duels.items():
        sentences.append(_against(model, baseline, duel) if duel else NO_QUOTES)
        if duel and duel.origins < verdict.origins:
            sentences[-1] += f" That is at the {duel.origins:,} of {verdict.origins:,} origins that had quotes."
    return [*sentences, *_against_quotes(model, quoted_rows(model, contracts))]


def run_verdict(
    model: str, hindsight: str, by_target: Mapping[str, list[str]], tables: Mapping[str, pd.DataFrame]
) -> list[str]:
    """From each target's sentences, and the run's tables."""
    warnings = [hindsight_warning("This run", hindsight)] if hindsight else []
    contracts = tables.get("contract_metrics", pd.DataFrame())
    caveats = [NO_PROFIT] if "p_curve" in contracts else []
    if len(by_target) == 1:
        return [*warnings, *next(iter(by_target.values())), *caveats]
    named = (f"{name}: {sentence}" for name, sentences in by_target.items() for sentence in sentences)
    return [*warnings, " ".join([_of_the_desk(model, tables["metrics"], tables["pooled"]), *caveats]), *named]


def _against(model: str, baseline: str, duel: Duel) -> str:
    margin = duel.margin
    if duel.same:
        return f"{model} does not beat {baseline}: their errors are the same."
    if np.isnan(margin.change):
        return f"{model} does not beat {baseline}, which makes no error at all."
    if margin.slight:
        return f"{model} does not beat {baseline}: their errors are about the same."
    if np.isnan(margin.p_value):
        chance = f"but {duel.origins} origins are too few to tell that from chance"
    else:
        chance = f"which is {'unlikely to be' if margin.clear else 'within'} chance ({p_text(margin.p_value)})"
    return (
        f"{model} {_claim(margin)} {baseline}: its error is {_lower_or_higher(margin.change)}, {chance}. "
        f"It is ahead at {_steps(duel.ahead)}."
    )


def _against_quotes(model: str, quoted: pd.DataFrame) -> list[str]:
    if quoted.empty:
        return []
    sides: dict[str, list[str]] = {}
    for row in quoted[quoted["sides_taken"] > 0].to_dict("records"):
        chance = _against_chance(row["right_side"], row["right_by_chance"], row["p_side"])
        sides.setdefault(chance, []).append(f"{row['right_side']:.0%} of the time for {row['tenor']}")
    calls = "; and ".join(f"{listed(shares)}, which is {chance}" for chance, shares in sides.items())
    return [_claims(model, quoted), *([f"It was on the right side of the quote {calls}."] if calls else [])]


def _claims(model: str, quoted: pd.DataFrame) -> str:
    """For which of these rows' tenors it beats the quotes, and for which not."""
    errors: dict[str, list[str]] = {claim: [] for claim in CLAIMS}
    for tenor, margin in zip(quoted["tenor"], margins_over_quotes(quoted), strict=True):
        error = f"error {_lower_or_higher(margin.change)}, {p_text(margin.p_value)}"
        errors[_claim(margin)].append(f"{tenor} ({'about the same error' if margin.slight else error})")
    return " ".join(f"{model} {claim} the quotes for {listed(tenors)}." for claim, tenors in errors.items() if tenors)


def _of_the_desk(model: str, metrics: pd.DataFrame, pooled: pd.DataFrame) -> str:
    ratios = metrics[(metrics["model"] == model) & (metrics["step"] == "mean")]["u"].dropna()
    sentence = (
        f"{model} has a lower error than naive on {(ratios < 1).sum():,} of its {metrics['series'].nunique():,} "
        f"targets. The geometric mean of their U is {geometric_mean(ratios):.3f}."
    )
    return sentence if pooled.empty else f"{sentence} Pooled over the targets, {_claims(model, pooled)}"


def _claim(margin: Margin) -> str:
    if margin.change >= 0 or margin.slight:
        return LOSES
    return BEATS if margin.wins else UNCLEAR


def _lower_or_higher(change: float) -> str:
    return f"{abs(change):.1%} {'lower' if change < 0 else 'higher'}"


def _against_chance(right: float, by_chance: float, p_value: float) -> str:
    """Words for the share of calls that were on the right side of the quote."""
    if np.isnan(p_value):
        return "from too few calls to tell from chance"
    if p_value >= LEVEL:
        return "within chance"
    return f"{'more' if right > by_chance else 'less'} than chance explains"


def _steps(ahead: Mapping[int, bool]) -> str:
    if all(ahead.values()):
        return "every step"
    return steps_text([step for step in ahead if ahead[step]]) if any(ahead.values()) else "no step"


def skipped(count: int) -> str:
    """Nothing where every origin is scored."""
    first = "The first origin is" if count == 1 else f"The first {count:,} origins are"
    return f"{first} left out of every score and count." if count else ""
