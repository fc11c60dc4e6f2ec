"""The tables of an ablation or a comparison, each with the note that a referee needs to read it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from freight.core.evaluation.contest import Contest, Contestant
from freight.core.evaluation.formatting import main_level, p_text, plural, steps_text
from freight.core.evaluation.scores import Scores
from freight.core.evaluation.significance import LEVEL, SET_LEVEL
from freight.core.evaluation.standings import Standings
from freight.core.report.comparison.findings import blocks_of
from freight.core.report.document import Column, Table, Text
from freight.core.report.files import file_names
from freight.core.report.formats import decimals_for, number, p_cell, percent, whole
from freight.core.report.tables import covered_levels, metric_cells
from freight.core.report.verdict import NO_PROFIT
from freight.core.spec.variants import BASE

Entries = Mapping[str, Contestant]  # a table's rows, by model

MOST_COLUMNS = 8  # of numbers, on a printed page
HEADER_LETTERS = 76  # the room that such columns have for their headings
OF_CONTRACTS = "contracts"  # the style of their tables
RMSE_AND_U = "RMSE is the mean over the steps of each step's RMSE, and U is that over the naive forecast's."
OF_THE_AVERAGE = "The errors are of the contract's average, and U is RMSE over the naive forecast's."


class Cells(NamedTuple):
    """A column by model."""

    heading: str
    cells: "pd.Series[str]"
    badness: "pd.Series[float] | None" = None

    def column(self, entries: Entries) -> Column:
        """The least bad is the best, but never a model that sees more of the future than the base."""
        best = []
        if self.badness is not None:
            badness = self.badness.reindex([model for model, entry in entries.items() if entry.ranked])
            best = list(badness.index[badness == badness.min()])
        cells = {model: self.cells.get(model, "") for model in entries}
        return Column(self.heading, [Text(cell, "best") if model in best else cell for model, cell in cells.items()])


def tables_of(scores: Scores) -> list[Table]:
    """Of one contest."""
    details = [*_contract_tables(scores), *_step_tables(scores), *_year_tables(scores)]
    return [_errors_table(scores), _tests_table(scores), *details]


def pooled_tables(standings: Standings) -> list[Table]:
    return [
        *_series_tables(standings),
        *_pooled_contract_tables(standings),
        *_pooled_tests(standings),
        _ranks_table(standings),
    ]


def _errors_table(scores: Scores) -> Table:
    table, contest = scores.table, scores.contest
    decimals, levels = decimals_for(table["rmse"].max()), _shown_levels(table)
    spreads = table["u_sd"].map(lambda spread: f" ± {number(spread)}" if spread > 1e-12 else "")
    columns = [
        _numbers("RMSE", table["rmse"], decimals),
        _numbers("MAE", table["mae"], decimals),
        Cells("R²", table["r2"].map(number), -table["r2"].round(3)),
        Cells("U", table["u"].map(number) + spreads, table["u"].round(3)),
        _numbers("CRPS", table["crps"], decimals),
    ]
    columns += [_coverage(table, level) for level in levels]
    columns += _metrics(contest, table)
    notes = [_rmse_and_u(contest)]
    if spreads.any():
        notes.append("Each figure is a mean over the seeds, and ± is the deviation over them.")
    if table["crps"].notna().any():
        notes.append("CRPS is the error of the whole distribution.")
    if levels:
        which = 'The columns "in"' if contest.metrics else "The last columns"
        notes.append(f"{which} give the percentage of outcomes inside each interval.")
    return _table("errors", f"Errors{_for(contest)}: {_extent(contest)}.", notes, contest.entries, columns)


def _shown_levels(table: pd.DataFrame) -> list[str]:
    """A page has room for three levels, so it shows those that most models have."""
    commonest = sorted(covered_levels(table), key=lambda level: table[f"coverage_{level}"].isna().sum())[:3]
    return sorted(commonest, key=float)


def _main_level(table: pd.DataFrame) -> str:
    return str(main_level(f"lower_{level}" for level in covered_levels(table)))


def _coverage(table: pd.DataFrame, level: str) -> Cells:
    shares = 100 * table[f"coverage_{level}"]
    misses = (shares.round(1) - float(level)).abs().round(1)
    return Cells(f"in {level}%", shares.map(lambda share: number(share, 1)), misses)


def _tests_table(scores: Scores) -> Table:
    table, contest, ranking = scores.table, scores.contest, scores.ranking
    tests = [("base", "p_value"), *((name, f"p_{name}") for name in contest.baselines), ("nested", "p_clark_west")]
    inside = table["p_confidence_set"].dropna().map(lambda p: "yes" if p > SET_LEVEL else "no")
    columns = [
        *(Cells(f"p {rival}", table[key].map(p_cell)) for rival, key in tests if key in table),
        Cells("in set", inside),
        _numbers("rank", table["mean_rank"], 1),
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
    notes += _copies(contest.copies, [scores])
    return _table("tests", f"Tests{_for(contest)}.", notes, contest.entries, columns)


def _contract_tables(scores: Scores) -> Iterator[Table]:
    """One for each tenor of an ablation."""
    contest = scores.contest
    for tenor, table in _by_tenor(scores).items():
        level = _main_level(table)
        quoted = table.reindex(columns=["p_curve", "sides_taken", "right_side", "right_by_chance"])
        columns = [
            Cells("origins", table["origins"].map(whole)),
            _numbers("RMSE", table["rmse"], decimals_for(table["rmse"].max())),
            _numbers("U", table["u"]),
            Cells("p naive", table["p_naive"].map(p_cell)),
            _numbers("over quote", table["u_curve"]),
            Cells("p quote", quoted["p_curve"].map(p_cell)),
            Cells("sides", quoted["sides_taken"].map(whole)),
            Cells("right", quoted["right_side"].map(percent)),
            Cells("by chance", quoted["right_by_chance"].map(percent)),
            Cells(f"in {level}%", table[f"coverage_{level}"].map(percent)),
            *_metrics(contest, table),
        ]
        notes = [OF_THE_AVERAGE, "The p-values are not adjusted for the number of variants."]
        if table["u_curve"].notna().any():
            notes.append(f"Over quote is the RMSE over that of the market's fresh quotes. {NO_PROFIT}")
            notes.append("Sides counts the calls against a quote; the next two give the percentage that were right.")
        name, title = file_names([f"contracts {tenor}"])[0], f"The {tenor} average{_for(contest)}."
        yield replace(_table(name, title, notes, contest.entries, columns), style=OF_CONTRACTS)


def _by_tenor(scores: Scores) -> dict[str, pd.DataFrame]:
    """Each by model."""
    groups = scores.by_contract.groupby("tenor", sort=False) if len(scores.by_contract) else ()
    return {str(tenor): table.set_index("model") for tenor, table in groups}


def _metrics(contest: Contest, table: pd.DataFrame) -> list[Cells]:
    """None is marked as the best, since a plugin does not say whether more is better."""
    return [Cells(metric.column, metric_cells(table[metric.column])) for metric in contest.metrics]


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
        columns = [_numbers(str(step), ratios[step]) for step in shown]
        yield _table("by-step", f"U by step{_for(contest)}.", notes, contest.entries, columns)


def _year_tables(scores: Scores) -> Iterator[Table]:
    contest, ratios = scores.contest, scores.by_year["u"].unstack()
    if ratios.shape[1] < 2:
        return
    counts = scores.by_year["origins"].groupby(level="year").first().rename(str)
    for suffix, columns in _pages([_numbers(str(year), ratios[year]) for year in ratios]):
        origins = ", ".join(f"{counts[column.heading]:,}" for column in columns)
        notes = [_rmse_and_u(contest), f"The years have {origins} origins."]
        yield _table(f"by-year{suffix}", f"U by the origin's year{_for(contest)}.", notes, contest.entries, columns)


def _series_tables(standings: Standings) -> Iterator[Table]:
    """For U, and then for the coverage and each metric."""

    def starred(table: pd.DataFrame) -> Cells:
        cells = table["u"].map(number) + (table["p_value"] < LEVEL).map({True: "*", False: ""})
        return Cells("", cells.mask(table["failure"] != "", "failed"), table["u"].round(3))

    entries, tables = _entries(standings), [(scores.contest, scores.table) for scores in standings.scores]
    star = f"A star marks a difference from {_the_base(standings)} at {LEVEL:.0%}, after Holm's adjustment."
    ratios = [(contest, starred(table)) for contest, table in tables]
    yield from _side_by_side(ratios, "by series", "U", [RMSE_AND_U, star], entries)
    for level in _shown_levels(pd.concat(table for _, table in tables)):
        columns = [(contest, _coverage(table, level)) for contest, table in tables if f"coverage_{level}" in table]
        yield from _side_by_side(columns, f"coverage {level}", f"Percent inside the {level}% interval", [], entries)
    for place, metric in enumerate(standings.scores[0].contest.metrics):
        columns = [(contest, _metrics(contest, table)[place]) for contest, table in tables]
        yield from _side_by_side(columns, f"metric {place + 1} {metric.column}", metric.column, [], entries)


def _pooled_contract_tables(standings: Standings) -> Iterator[Table]:
    """For each tenor of an ablation: its U, its error over the quote's where there were quotes, and its coverage."""
    entries = _entries(standings)
    by_tenor = [(scores.contest, _by_tenor(scores)) for scores in standings.scores]
    for tenor in dict.fromkeys(tenor for _, tables in by_tenor for tenor in tables):
        tested = [(contest, tables[tenor]) for contest, tables in by_tenor if tenor in tables]
        level = _main_level(tested[0][1])
        subjects = {"u": f"U of {tenor}", "u_curve": f"Error of {tenor} over the quote's"}
        subjects[f"coverage_{level}"] = f"Percent of {tenor} inside the {level}% interval"
        for key, subject in subjects.items():
            columns = [
                (contest, _coverage(table, level) if key.startswith("coverage") else _numbers("", table[key]))
                for contest, table in tested
                if table[key].notna().any()
            ]
            for table in _side_by_side(columns, f"contracts {tenor} {key}", subject, [], entries):
                yield replace(table, style=OF_CONTRACTS)


def _pooled_tests(standings: Standings) -> Iterator[Table]:
    """A table for each horizon."""
    if (pooled := standings.pooled).empty:
        return
    notes = ["Each p is of one test, on the mean over the targets at each origin, and is not adjusted.", NO_PROFIT]
    for horizon, rows in pooled.assign(horizon=pooled.get("horizon", "")).set_index("model").groupby("horizon"):
        columns = [
            cells
            for tenor, table in rows.groupby("tenor", sort=False)
            for cells in (_numbers(str(tenor), table["u_curve"]), Cells(f"p {tenor}", table["p_curve"].map(p_cell)))
        ]
        title = f"Error over the quote's, pooled over the targets{f', at a horizon of {horizon!s}' if horizon else ''}."
        for suffix, shown in _pages(columns):
            (name,) = file_names([f"pooled {horizon!s}{suffix}".strip()])
            yield replace(_table(name, title, notes, _entries(standings), shown), style=OF_CONTRACTS)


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
        for suffix, shown in _pages(columns, room):
            yield _table(f"{name}{suffix}", title, notes, entries, shown)


def _the_base(standings: Standings) -> str:
    first, *others = dict.fromkeys(scores.contest.base for scores in standings.scores)
    if others:
        return "the column's first model"
    return "the base" if first == BASE else first


def _ranks_table(standings: Standings) -> Table:
    entries = _entries(standings)
    columns = [_numbers("mean U", standings.mean_u)]
    notes = [RMSE_AND_U, "Its mean is geometric."]
    for over, ranking in standings.rankings.items():
        columns.append(_numbers(f"rank over {over}", ranking.ranks, 2))
        tested = f"Friedman's test gives {p_text(ranking.p_value)}, and Nemenyi's critical difference is"
        result = "there is no test" if np.isnan(ranking.p_value) else f"{tested} {ranking.critical_difference:.2f}"
        notes.append(f"Over {blocks_of(over, ranking)}, {result}.")
    notes.append("All series and horizons share a stretch of time, since they may move together.")
    if "series" in standings.rankings:
        notes.append("The test over series takes them for independent, and leaves out any index of the others.")
    notes += _copies(standings.copies, standings.scores)
    return _table("ranks", "Pooled ranks, where 1 is the best.", notes, entries, columns)


def _copies(copies: Mapping[str, str], scores: Sequence[Scores]) -> list[str]:
    words = {name: "has the points of" for one in scores for name in one.contest.recalibrated}
    said = "; ".join(f"{name} {words.get(name, 'is a copy of')} {original}" for name, original in copies.items())
    return [f"Copies count once: {said}."] if copies else []


def _entries(standings: Standings) -> Entries:
    """The models of all the contests, and then the baselines. A failure in one contest does not mark a whole row."""
    contests = [scores.contest for scores in standings.scores]
    every = [*(contest.models for contest in contests), *(contest.baselines for contest in contests)]
    return {name: replace(entry, failure="") for entries in every for name, entry in entries.items()}


def _table(name: str, title: str, notes: Sequence[str], entries: Entries, columns: Sequence[Cells]) -> Table:
    """Without empty columns. The first says which models failed."""
    models = [f"{model}: {entry.hindsight}" if entry.hindsight else model for model, entry in entries.items()]
    filled = [column for cells in columns if any((column := cells.column(entries)).values)]
    first, *others = filled or [Column("", [""] * len(entries))]
    marked = ["failed" if entry.failure else cell for entry, cell in zip(entries.values(), first.values, strict=True)]
    names = Column("variant" if BASE in entries else "model", models, text=True)
    return Table([names, Column(first.heading, marked), *others], title, " ".join(notes), wide=True, name=name)


def _numbers(heading: str, values: "pd.Series[float]", decimals: int = 3) -> Cells:
    return Cells(heading, values.map(lambda value: number(value, decimals)), values.round(decimals))


def _pages(columns: list[Cells], most: int = MOST_COLUMNS) -> Iterator[tuple[str, list[Cells]]]:
    """The columns of a wide table in pages of about equal width, each with the suffix for its file's name."""
    for page, places in enumerate(np.array_split(range(len(columns)), math.ceil(len(columns) / most)), start=1):
        yield f"-{page}" if page > 1 else "", [columns[place] for place in places]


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
