"""The tables that set several contests side by side, or pool them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from freight.core.evaluation.contest import Contest
from freight.core.evaluation.formatting import p_text
from freight.core.evaluation.significance import LEVEL
from freight.core.evaluation.standings import Standings
from freight.core.report.comparison.cells import (
    MOST_COLUMNS,
    OF_CONTRACTS,
    RMSE_AND_U,
    Cells,
    Entries,
    about_copies,
    coverage,
    numbers,
    pages,
    shown_level,
    shown_levels,
    table_of_models,
    tables_by_tenor,
)
from freight.core.report.comparison.findings import blocks_of
from freight.core.report.comparison.metrics import metric_tables
from freight.core.report.document import Table
from freight.core.report.files import file_names
from freight.core.report.formats import number, p_cell
from freight.core.report.verdict import NO_PROFIT
from freight.core.spec.variants import BASE

HEADER_LETTERS = 76  # the room that such columns have for their headings


def pooled_tables(standings: Standings) -> list[Table]:
    return [
        *_series_tables(standings),
        *_pooled_contract_tables(standings),
        *_pooled_tests(standings),
        _ranks_table(standings),
        *metric_tables(standings),
    ]


def _series_tables(standings: Standings) -> Iterator[Table]:
    """For U, and then for the coverage."""

    def starred(table: pd.DataFrame) -> Cells:
        cells = table["u"].map(number) + (table["p_value"] < LEVEL).map({True: "*", False: ""})
        return Cells("", cells.mask(table["failure"] != "", "failed"), table["u"].round(3))

    entries, tables = _entries(standings), [(scores.contest, scores.table) for scores in standings.scores]
    star = f"A star marks a difference from {_the_base(standings)} at {LEVEL:.0%}, after Holm's adjustment."
    ratios = [(contest, starred(table)) for contest, table in tables]
    yield from _side_by_side(ratios, "by series", "U", [RMSE_AND_U, star], entries)
    for level in shown_levels(pd.concat(table for _, table in tables)):
        columns = [(contest, coverage(table, level)) for contest, table in tables if f"coverage_{level}" in table]
        yield from _side_by_side(columns, f"coverage {level}", f"Percent inside the {level}% interval", [], entries)


def _pooled_contract_tables(standings: Standings) -> Iterator[Table]:
    """For each tenor of an ablation: its U, its error over the quote's where there were quotes, and its coverage."""
    entries = _entries(standings)
    by_tenor = [(scores.contest, tables_by_tenor(scores)) for scores in standings.scores]
    for tenor in dict.fromkeys(tenor for _, tables in by_tenor for tenor in tables):
        tested = [(contest, tables[tenor]) for contest, tables in by_tenor if tenor in tables]
        level = shown_level(tested[0][1])
        subjects = {"u": f"U of {tenor}", "u_curve": f"Error of {tenor} over the quote's"}
        subjects[f"coverage_{level}"] = f"Percent of {tenor} inside the {level}% interval"
        for key, subject in subjects.items():
            columns = [
                (contest, coverage(table, level) if key.startswith("coverage") else numbers("", table[key]))
                for contest, table in tested
                if table[key].notna().any()
            ]
            for table in _side_by_side(columns, f"contracts {tenor} {key}", subject, [], entries):
                yield replace(table, style=OF_CONTRACTS)


def _pooled_tests(standings: Standings) -> Iterator[Table]:
    """A table for each horizon."""
    if (pooled := standings.pooled).empty:
        return
    notes = ["Each p is of one test, on the mean over the targets at each origin, with Holm's adjustment.", NO_PROFIT]
    for horizon, rows in pooled.assign(horizon=pooled.get("horizon", "")).set_index("model").groupby("horizon"):
        columns = [
            cells
            for tenor, table in rows.groupby("tenor", sort=False)
            for cells in (
                numbers(str(tenor), table["u_curve"]),
                Cells(f"p {tenor}", table["p_curve_adjusted"].map(p_cell)),
            )
        ]
        title = f"Error over the quote's, pooled over the targets{f', at a horizon of {horizon!s}' if horizon else ''}."
        for suffix, shown in pages(columns):
            (name,) = file_names([f"pooled {horizon!s}{suffix}".strip()])
            yield replace(table_of_models(name, title, notes, _entries(standings), shown), style=OF_CONTRACTS)


def _side_by_side(
    by_contest: Sequence[tuple[Contest, Cells]], stem: str, subject: str, notes: Sequence[str], entries: Entries
) -> Iterator[Table]:
    """A column for each value of the contests' first label, in a table for each value of any second."""
    tables: dict[str, list[Cells]] = {}
    for contest, column in by_contest:
        heading, *further = contest.words
        tables.setdefault("".join(further), []).append(column._replace(heading=heading or "dates"))
    names = file_names(f"{stem} {span}" for span in tables)
    for (span, columns), name in zip(tables.items(), names, strict=True):
        title = f"{subject} by series, for {span}." if span else f"{subject} in each comparison."
        room = np.clip(HEADER_LETTERS // max(len(column.heading) for column in columns), 1, MOST_COLUMNS)
        for suffix, shown in pages(columns, room):
            yield table_of_models(f"{name}{suffix}", title, notes, entries, shown)


def _the_base(standings: Standings) -> str:
    first, *others = dict.fromkeys(scores.contest.base for scores in standings.scores)
    if others:
        return "the column's first model"
    return "the base" if first == BASE else first


def _ranks_table(standings: Standings) -> Table:
    entries = _entries(standings)
    columns = [numbers("mean U", standings.mean_u)]
    notes = [RMSE_AND_U, "Its mean is geometric."]
    for over, ranking in standings.rankings.items():
        columns.append(numbers(f"rank over {over}", ranking.ranks, 2))
        tested = f"Friedman's test gives {p_text(ranking.p_value)}, and Nemenyi's critical difference is"
        result = "there is no test" if np.isnan(ranking.p_value) else f"{tested} {ranking.critical_difference:.2f}"
        notes.append(f"Over {blocks_of(over, ranking)}, {result}.")
    notes.append("All series and horizons share a stretch of time, since they may move together.")
    if "series" in standings.rankings:
        notes.append("The test over series takes them for independent, and leaves out any index of the others.")
    notes += about_copies(standings.copies, standings.scores)
    return table_of_models("ranks", "Pooled ranks, where 1 is the best.", notes, entries, columns)


def _entries(standings: Standings) -> Entries:
    """The models of all the contests, and then the baselines. A failure in one contest does not mark a whole row."""
    contests = [scores.contest for scores in standings.scores]
    every = [*(contest.models for contest in contests), *(contest.baselines for contest in contests)]
    return {name: replace(entry, failure="") for entries in every for name, entry in entries.items()}
