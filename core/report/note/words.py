"""The note's sentences, and its short text for a chat."""

import math

import numpy as np
import pandas as pd

from freight.core.evaluation.formatting import listed, plural
from freight.core.evaluation.metrics import pooled_score
from freight.core.report.formats import Row, chance_text, shown_change
from freight.core.report.note.content import Note, Section, contract_title
from freight.core.runs.ledger import Admission

LEAST_CAUSE = 0.1  # of all the causes' sizes, to be named in a sentence
LEAST_REST = 0.1  # of a contract. Spread over less, a quote's rounding would swamp what it implies.
ENTRIES = {
    Admission.ADDED: "Added to the ledger.",
    Admission.CORRECTION: "Added to the ledger as a correction, which supersedes the earlier forecast.",
    Admission.PRESENT: "The ledger already has this forecast from this origin.",
    Admission.TOO_LATE: "The ledger already has another forecast from this origin, and it is too late to correct it.",
    Admission.BEHIND: "The ledger has later forecasts, so this one was not added.",
    Admission.EARLY: "Not added to the ledger: the cut-off is still to come.",
    Admission.UNSOUND: "Not added to the ledger.",
}


def day_of(section: Section, day: pd.Timestamp) -> str:
    """Of a quote or a view, unless it is the forecast's own."""
    return "" if pd.isna(day) or day == section.origin else f"{day.day} {day:%b}"


def odds_of(line: Row) -> str:
    """Of the likelier side."""
    if math.isnan(line["gap"]):
        return ""
    side = "higher" if line["chance_above"] >= 0.5 else "lower"
    return f"{chance_text(max(line['chance_above'], 1 - line['chance_above']))} chance to settle {side}"


def why_few_calls(note: Note) -> str:
    """Which quotes may be said to look high or low."""
    proven = note.calls[note.calls["proven"].astype(bool)]
    if proven.empty:
        return "No quote is called high or low, since our calls have not clearly beaten chance."
    tenors = listed([tenor_title(tenor) for tenor in proven["tenor"]])
    pooled = {name for names in proven["targets"] for name in names}
    left_out = [section.label for section in note.sections if section.has("quote") and section.name not in pooled]
    others = f", and not for {listed(left_out):.200}" if left_out else ""
    return f"A clear gap is called high or low only where such calls have beaten chance: for {tenors}{others}."


def tenor_title(tenor: str) -> str:
    unit, ahead = {"M": "month", "Q": "quarter", "Y": "year"}[tenor[0]], int(tenor[2:])
    return {0: f"this {unit}", 1: f"next {unit}", 2: f"the {unit} after next"}.get(ahead, f"{ahead} {unit}s ahead")


def so_far(section: Section, line: Row) -> str:
    """Of a contract that has begun and not settled."""
    if math.isnan(line["so_far"]) or line["settled"]:
        return ""
    left, whole = line["remaining"], line["published"] + line["remaining"]
    periods = plural(section.frequency.rules.period, whole)
    mean = f"{section.shown(line['so_far'])} over {line['published']} of {whole} {periods}"
    sentence = f"{contract_title(line['period'])} so far: {mean}."
    if math.isnan(line["rest_quote"]) or left < LEAST_REST * whole:
        return sentence
    theirs, ours = section.shown(line["rest_quote"]), section.shown(line["rest_forecast"])
    return f"{sentence} For the rest, the quote implies {theirs} and we expect {ours}."


def surprise(section: Section) -> str:
    """How the newest value stands to the last note's forecast of it."""
    scored, then = section.tables["scored"], section.before and section.before[0]
    if (errors := scored["error"][(scored["origin"] == then) & (scored["date"] == section.origin)]).empty:
        return ""
    error = errors.iloc[0]
    if not round(error, section.decimals):
        return "Spot came in as we expected."
    return f"Spot came in {section.shown(abs(error))} {'below' if error > 0 else 'above'} our forecast."


def causes_of(section: Section, line: Row) -> dict[str, float]:
    """Rounded so that they add up to the rounded change."""
    causes = section.tables["causes"]
    if causes.empty or (of_line := causes[causes["contract"] == line["period"]]).empty:
        return {}
    units = of_line["change"].to_numpy() * 10**section.decimals
    rounded = np.rint(units)
    missing = np.nan_to_num(np.rint(shown_change(line, section.decimals) * 10**section.decimals) - rounded.sum())
    rounded[np.argsort(missing * (rounded - units))[: int(abs(missing))]] += np.sign(missing)
    return dict(zip(of_line["cause"], rounded / 10**section.decimals, strict=True))


def largest_move(section: Section) -> str:
    """A sentence on the line that has moved most since the last note, if there was one."""
    if not (moved := [line for line in section.lines if not math.isnan(line["previous"])]):
        return ""
    line = max(moved, key=lambda candidate: abs(candidate["forecast"] - candidate["previous"]))
    subject = (
        f"The forecast for {line['title']}"
        if line is section.lines[-1] and section.date
        else f"The {line['title']} average"
    )
    if not shown_change(line, section.decimals):
        return "No forecast has moved."
    causes = sorted(causes_of(section, line).items(), key=lambda cause: -abs(cause[1]))
    least = LEAST_CAUSE * sum(abs(change) for _, change in causes)
    reasons = ", ".join(f"{cause} {section.signed(change)}" for cause, change in causes if abs(change) > least)
    reasons = f"mainly {reasons}" if reasons and any(0 < abs(change) <= least for _, change in causes) else reasons
    move = f"from {section.shown(line['previous'])} to {section.shown(line['forecast'])}"
    verb = "moved most," if len(moved) > 1 else "moved"
    sentence = f"{subject} {verb} {move} ({section.change_in(line)})"
    return f"{sentence}: {reasons}." if reasons else f"{sentence}."


def sentences_on(section: Section) -> list[str]:
    """For the terminal: what has changed since the last note, and how the earlier ones have done."""
    if not section.before:
        return []
    (origin, then), scored, shown = section.before, section.tables["scored"], section.shown
    went = f"the price went from {shown(then)} to {shown(section.latest)}."
    if origin == section.origin:
        shock = [f"With the shock, {went}"] if then != section.latest else []
        return [*shock, largest_move(section)]
    sentences = [f"Since the forecast from {origin:%Y-%m-%d}, {went}"]
    for _, row in scored[scored["origin"] == origin].tail(1).iterrows():
        inside = "inside" if row["lower_80"] <= row["actual"] <= row["upper_80"] else "outside"
        said = f"For {row['date']:%Y-%m-%d} it had said {shown(row['forecast'])}"
        sentences.append(f"{said}; the outcome is {inside} its 80% interval.")
    sentences += filter(None, [largest_move(section)])
    if len(scored):
        rmse, naive = (shown(typical_miss(scored, forecast)) for forecast in ("forecast", "latest"))
        sentences.append(
            f"So far {len(scored):,} of the ledger's values can be scored: RMSE {rmse}, against {naive} for the naive "
            f"forecast, and {inside_the_range(scored)} inside the 80% interval. {replays_in(scored)}".strip()
        )
    return sentences


def replays_in(scored: pd.DataFrame) -> str:
    """Nothing if every forecast was entered in time."""
    count = scored["replayed"].sum()
    if count == 1:
        return "One of these was entered after the next value was out, and is no live record."
    return f"{count:,} of these were entered after the next value was out, and are no live record." if count else ""


def typical_miss(scored: pd.DataFrame, forecast: str) -> float:
    return pooled_score(scored, forecast)["rmse"]


def inside_the_range(scored: pd.DataFrame) -> str:
    """As a count. A ledger's outcomes overlap, and take years to become enough for a share."""
    return f"{pooled_score(scored)['coverage_80'] * len(scored):,.0f} of {len(scored):,}"


def view_record(section: Section) -> str:
    """Beside the model's and the quote's, on the same mornings."""
    settled = section.tables["settled"]
    if "view" not in settled or (rows := settled.dropna(subset="view")).empty:
        return ""
    rivals = {"forecast": "the model's"}
    if "quote" in rows and rows["quote"].notna().any():
        rows, rivals = rows.dropna(subset="quote"), rivals | {"quote": "the quote's"}
    theirs = listed([f"{name} {section.shown(typical_miss(rows, column))}" for column, name in rivals.items()])
    replayed = " That counts replayed mornings, which are no live record." if rows["replayed"].any() else ""
    count, miss = rows["contract"].nunique(), section.shown(typical_miss(rows, "view"))
    return (
        f"{section.label}: on {count:,} settled {plural('contract', count)} in these notes, "
        f"the desk's view typically missed by {miss}, against {theirs}.{replayed}"
    )


def spot_of(section: Section, note: Note) -> str:
    """The last value, with its date if that is not the note's, and its change."""
    day = f" for {section.title_of(section.origin)}" if section.origin != note.origin else ""
    change = f" ({section.signed(section.latest - section.before[1])})" if section.before else ""
    return f"{section.shown(section.latest)} {section.unit}".strip() + day + change


def chat_text(note: Note) -> str:
    lines = [f"{note.title}, {note.dated}", *(f"WHAT IF: {shock}" for shock in note.shocks)]
    lines += [f"! {problem}" for problem in (*note.problems, *note.remarks)]
    for section in note.sections:
        lines += ["", f"{section.label}: {spot_of(section, note)}"]
        lines += (f"{line['title']}: {_in_short(section, line)}" for line in section.lines)
        lines += filter(None, (so_far(section, line) for line in section.lines))
    return "\n".join(lines) + "\n"


def _in_short(section: Section, line: Row) -> str:
    if line["settled"]:
        return f"settled at {section.shown(line['forecast'])}"

    def amount(column: str, *asides: str) -> str:
        aside = ", ".join(filter(None, asides))
        return section.shown(line[column]) + (f" ({aside})" if aside else "")

    parts = [f"{amount('forecast', section.change_in(line))}, range {section.range_of(line)}"]
    if not math.isnan(line["quote"]):
        quote = f"quote {amount('quote', section.signed(line['quote_change']), day_of(section, line['quoted']))}"
        looks = f" looks {line['call']}" if line["call"] else ""
        parts.append(", ".join(filter(None, [quote + looks, odds_of(line)])))
    if not math.isnan(line["view"]):
        parts.append(f"desk's view {amount('view', day_of(section, line['viewed']))}")
    return "; ".join(parts)
