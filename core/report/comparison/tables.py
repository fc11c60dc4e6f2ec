"""The tables of one contest, each with the note that a referee needs to read it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from freight.core.evaluation.contest import Contest
from freight.core.evaluation.formatting import p_text, plural, steps_text
from freight.core.evaluation.scores import Scores
from freight.core.evaluation.significance import SET_LEVEL
from freight.core.report.comparison.cells import (
    MOST_COLUMNS,
    OF_CONTRACTS,
    RMSE_AND_U,
    Cells,
    about_copies,
    coverage,
    measures,
    numbers,
    pages,
    shown_level,
    shown_levels,
    table_of_models,
    tables_by_tenor,
)
from freight.core.report.comparison.findings import blocks_of
from freight.core.report.document import Table
from freight.core.report.files import file_names
from freight.core.report.formats import decimals_for, number, p_cell, percent, whole
from freight.core.report.verdict import NO_PROFIT
from freight.core.spec.variants import BASE

OF_THE_AVERAGE = "The errors are of the contract's average, and U is RMSE over the naive forecast's."


def contest_tables(scores: Scores) -> list[Table]:
    """Of one contest."""
    details = [*_contract_tables(scores), *_step_tables(scores), *_year_tables(scores)]
    return [_errors_table(scores), _tests_table(scores), *details]


def _errors_table(scores: Scores) -> Table:
    table, contest = scores.table, scores.contest
    decimals, levels = decimals_for(table["rmse"].max()), shown_levels(table)
    spreads = table["u_sd"].map(lambda spread: f" ± {number(spread)}" if spread > 1e-12 else "")
    columns = [
        numbers("RMSE", table["rmse"], decimals),
        numbers("MAE", table["mae"], decimals),
        Cells("R²", table["r2"].map(number), -table["r2"].round(3)),
        Cells("U", table["u"].map(number) + spreads, table["u"].round(3)),
        numbers("CRPS", table["crps"], decimals),
    ]
    columns += [coverage(table, level) for level in levels]
    columns += measures(contest, table)
    notes = [_rmse_and_u(contest)]
    if spreads.any():
        notes.append("Each figure is a mean over the seeds, and ± is the deviation over them.")
    if table["crps"].notna().any():
        notes.append("CRPS is the error of the whole distribution.")
    if levels:
        which = 'The columns "in"' if contest.metrics else "The last columns"
        notes.append(f"{which} give the percentage of outcomes inside each interval.")
    return table_of_models("errors", f"Errors{_for(contest)}: {_extent(contest)}.", notes, contest.entries, columns)


def _tests_table(scores: Scores) -> Table:
    table, contest, ranking = scores.table, scores.contest, scores.ranking
    tests = [("base", "p_value"), *((name, f"p_{name}") for name in contest.baselines), ("nested", "p_clark_west")]
    inside = table["p_confidence_set"].dropna().map(lambda p: "yes" if p > SET_LEVEL else "no")
    columns = [
        *(Cells(f"p {rival}", table[key].map(p_cell)) for rival, key in tests if key in table),
        Cells("in set", inside),
        numbers("rank", table["mean_rank"], 1),
    ]
    notes = [] if contest.base == BASE else [f"The base is {contest.base}."]
    notes += [
        "The p-values against the base and the baselines are from two-sided Diebold-Mariano tests of squared errors."
        if scores.freedoms
        else "There are too few origins for a test."
    ]
    if table["p_clark_west"].notna().any():
        notes += ["p nested is from the one-sided Clark-West test that the larger of a variant and the base gains."]
    if scores.freedoms:
        fewest, most = min(scores.freedoms), max(scores.freedoms)
        freedom = f"{fewest} to {most}" if fewest < most else str(most)
        notes += [
            "The variance is the equal-weighted cosine estimate of Lazarus, Lewis, Stock and Watson (2018), with "
            f"{freedom} {plural('degree', most)} of freedom. That is by our own rule: "
            f"for n origins that overlap by h = {contest.overlap}, the least of n / 2h, 0.4 times the cube root of n², "
            "and half the number of independent observations.",
            f"Each column has Holm's adjustment. The set is the {1 - SET_LEVEL:.0%} model confidence set.",
        ]
    notes += [f"Rank is the mean over {blocks_of('time', ranking)} (Friedman's test: {p_text(ranking.p_value)})."]
    notes += about_copies(contest.copies, [scores])
    return table_of_models("tests", f"Tests{_for(contest)}.", notes, contest.entries, columns)


def _contract_tables(scores: Scores) -> Iterator[Table]:
    """One for each tenor of an ablation."""
    contest = scores.contest
    for tenor, table in tables_by_tenor(scores).items():
        level = shown_level(table)
        quoted = table.reindex(columns=["p_curve_adjusted", "sides_taken", "right_side", "right_by_chance"])
        columns = [
            Cells("origins", table["origins"].map(whole)),
            numbers("RMSE", table["rmse"], decimals_for(table["rmse"].max())),
            numbers("U", table["u"]),
            Cells("p base", table["p_value"].map(p_cell)),
            Cells("p naive", table["p_naive"].map(p_cell)),
            numbers("over quote", table["u_curve"]),
            Cells("p quote", quoted["p_curve_adjusted"].map(p_cell)),
            Cells("sides", quoted["sides_taken"].map(whole)),
            Cells("right", quoted["right_side"].map(percent)),
            Cells("by chance", quoted["right_by_chance"].map(percent)),
            Cells(f"in {level}%", table[f"coverage_{level}"].map(percent)),
            *measures(contest, table),
        ]
        notes = [OF_THE_AVERAGE, "But for p naive, the p-values have Holm's adjustment for the number of variants."]
        if table["u_curve"].notna().any():
            notes.append(f"Over quote is the RMSE over that of the market's fresh quotes. {NO_PROFIT}")
            notes.append("Sides counts the calls against a quote; the next two give the percentage that were right.")
        name, title = file_names([f"contracts {tenor}"])[0], f"The {tenor} average{_for(contest)}."
        yield replace(table_of_models(name, title, notes, contest.entries, columns), style=OF_CONTRACTS)


def _step_tables(scores: Scores) -> Iterator[Table]:
    contest, ratios = scores.contest, scores.by_step["u"].unstack()
    if len(contest.steps) > 1:
        shown = ratios.columns[np.unique(np.linspace(0, ratios.shape[1] - 1, MOST_COLUMNS).round().astype(int))]
        notes = ["U is a step's RMSE over the naive forecast's."]
        if _steps_differ_in_origins(contest):
            counts = ", ".join(f"{count:,}" for count in contest.counts[np.isin(contest.steps, shown)])
            notes.append(f"These steps have {counts} origins.")
        if len(shown) < ratios.shape[1]:
            notes.append("by_step.csv has every step.")
        columns = [numbers(str(step), ratios[step]) for step in shown]
        yield table_of_models("by-step", f"U by step{_for(contest)}.", notes, contest.entries, columns)


def _year_tables(scores: Scores) -> Iterator[Table]:
    contest, ratios = scores.contest, scores.by_year["u"].unstack()
    if ratios.shape[1] < 2:
        return
    counts = scores.by_year["origins"].groupby(level="year").first().rename(str)
    for suffix, columns in pages([numbers(str(year), ratios[year]) for year in ratios]):
        origins = ", ".join(f"{counts[column.heading]:,}" for column in columns)
        notes = [_rmse_and_u(contest), f"The years have {origins} origins."]
        yield table_of_models(
            f"by-year{suffix}", f"U by the origin's year{_for(contest)}.", notes, contest.entries, columns
        )


def _steps_differ_in_origins(contest: Contest) -> bool:
    return len(set(contest.counts)) > 1


def _for(contest: Contest) -> str:
    return f" for {contest.name}" if contest.name else ""


def _rmse_and_u(contest: Contest) -> str:
    if contest.labels.get("tenor"):
        return OF_THE_AVERAGE
    if _steps_differ_in_origins(contest):
        return f"{RMSE_AND_U} Each step is weighted by its number of origins."
    return RMSE_AND_U


def _extent(contest: Contest) -> str:
    origins, steps = contest.origins, contest.steps
    seeds = max(len(entry.rows) for entry in contest.entries.values())
    parts = [f"{len(origins):,} {plural('origin', len(origins))} from {origins[0]} to {origins[-1]}"]
    if not contest.labels.get("tenor"):
        parts.append(steps_text(steps.tolist()))
    if _steps_differ_in_origins(contest):
        parts.append(f"{contest.counts.sum():,} forecasts in all")
    if seeds > 1:
        parts.append(f"{seeds} seeds")
    return ", ".join(parts)
