"""The note's sentences, and its short text for a chat."""

import math
from statistics import NormalDist

import numpy as np
import pandas as pd

from freight.core.evaluation.formatting import main_level
from freight.core.evaluation.metrics import score
from freight.core.report.formats import Row, chance_text, shown_change
from freight.core.report.note.content import Note, Section

# From so many standard deviations of the outcome on, a gap makes a quote look so. They are those of odds of 70 and 55%.
VIEWS = ((0.524, "{}"), (0.126, "a little {}"), (0, "fair"))


def view_of(line: Row) -> str:
    """By the gap, and not by the chance: where the range is lopsided, a quote that we agree with has no even odds."""
    if math.isnan(line["gap"]):
        return ""
    level = main_level(line)
    deviation = (line[f"upper_{level}"] - line[f"lower_{level}"]) / (2 * NormalDist().inv_cdf(0.5 + level / 200))
    view = next(view for least, view in VIEWS if abs(line["gap"]) >= least * deviation)
    return view.format("low" if line["gap"] > 0 else "high") if line["gap"] else "fair"


def quote_day(line: Row) -> str:
    return "" if math.isnan(line["quote"]) else f"{line['quoted'].day} {line['quoted']:%b}"


def odds_of(line: Row) -> str:
    """Of the likelier side."""
    if math.isnan(line["gap"]):
        return ""
    side = "higher" if line["chance_above"] >= 0.5 else "lower"
    return f"{chance_text(max(line['chance_above'], 1 - line['chance_above']))} chance to settle {side}"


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
    if section.change_in(line).strip("0.") == "":
        return "No forecast has moved."
    causes = sorted(causes_of(section, line).items(), key=lambda cause: -abs(cause[1]))
    reasons = ", ".join(f"{cause} {section.signed(change)}" for cause, change in causes if change)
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
        rmse, naive, covered = live_errors(scored)
        sentences.append(
            f"So far {len(scored):,} of the ledger's values can be scored: RMSE {shown(rmse)}, against {shown(naive)} "
            f"for the naive forecast, and {covered:.0%} inside the 80% interval. {replays_in(scored)}".strip()
        )
    return sentences


def replays_in(scored: pd.DataFrame) -> str:
    """Nothing if every forecast was entered in time."""
    count = scored["replayed"].sum()
    if count == 1:
        return "One of these was entered after the next value was out, and is no live record."
    return f"{count:,} of these were entered after the next value was out, and are no live record." if count else ""


def live_errors(scored: pd.DataFrame) -> tuple[float, float, float]:
    """Our RMSE, the naive forecast's, and the share of outcomes inside the 80% interval."""
    naive = scored["naive" if "naive" in scored else "latest"]  # A contract's naive forecast is an average.
    pooled = score(scored[["forecast", "actual", "lower_80", "upper_80"]].assign(step=1, naive=naive))
    return pooled["rmse"]["mean"], pooled["naive_rmse"]["mean"], pooled["coverage_80"]["mean"]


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
        for line in section.lines:
            if line["settled"]:
                lines.append(f"{line['title']}: settled at {section.shown(line['forecast'])}")
                continue
            change = f" ({section.change_in(line)})" if section.change_in(line) else ""
            quote = f"; quote {section.shown(line['quote'])} ({quote_day(line)})" if quote_day(line) else ""
            view = f" looks {view_of(line)}" if view_of(line) else ""
            ours = f"{section.shown(line['forecast'])}{change}, range {section.range_of(line)}"
            lines.append(f"{line['title']}: {ours}{quote}{view}")
    return "\n".join(lines) + "\n"
