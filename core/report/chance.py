"""The answer of `freight chance`, in words."""

from freight.core.evaluation.calls import is_worth_a_call
from freight.core.evaluation.formatting import levels_of
from freight.core.history.history import naming
from freight.core.report.document import Document
from freight.core.report.formats import chance_text, decimals_for, interval_text, number, signed
from freight.core.runs.answers import ChanceAnswer


def chance_summary(answer: ChanceAnswer) -> Document:
    decimals, subject = decimals_for(answer.size), _subject(answer)
    ranges = (f"{level}%: {interval_text(answer.bounds, level, decimals)}" for level in levels_of(answer.bounds))
    forecast = f"{number(answer.forecast, decimals)} ({'; '.join(ranges)})."
    if answer.chance is None:
        lines = [f"The forecast from {answer.origin} of {subject} is {forecast}"]
    else:
        chance = f"The chance that {subject} is {_limits(answer)} is {chance_text(answer.chance)}"
        lines = [f"{chance}, by the forecast from {answer.origin}.", f"The forecast is {forecast}"]
    if answer.quote is not None:
        lines.append(_on_the_quote(answer, answer.quote, decimals))
    elif answer.has_quotes and answer.average:
        implied = "" if answer.implied is None else f" Their path implies {number(answer.implied, decimals)}."
        lines.append(f"There is no quote, since the quoted contracts do not cover it exactly.{implied}")
    if answer.untested:
        lines.append("This is untested: no forecast so far ahead has settled in the backtest.")
    return Document("", lines)


def _subject(answer: ChanceAnswer) -> str:
    if answer.minus:
        return f"{answer.period} minus {answer.minus}{naming('for', answer.series)}"
    if answer.average:
        return f"the average of {answer.period}{naming('for', answer.series)}"
    return f"the value for {answer.period}{naming('of', answer.series)}"


def _limits(answer: ChanceAnswer) -> str:
    def shown(level: float) -> str:
        return "the quote" if level == answer.quote else f"{level:,.10g}"

    sides = {"above": answer.above, "below": answer.below}
    return " and ".join(f"{side} {shown(level)}" for side, level in sides.items() if level is not None)


def _on_the_quote(answer: ChanceAnswer, quote: float, decimals: int) -> str:
    words = f"The quote is {number(quote, decimals)}"
    if answer.gap is None:
        return f"{words}, but from {answer.quoted}, so a gap would hold what the market did in between."
    gap = round(answer.forecast, decimals) - round(quote, decimals)  # as a reader would check it
    slight = "" if is_worth_a_call(answer.gap, answer.bounds) else " That is too little to call it rich or cheap."
    return f"{words}, so the gap is {signed(gap, decimals)}.{slight}"
