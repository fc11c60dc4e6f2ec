"""Finds the forecasts that the sides of a comparison share, and makes a contest of them for each series and tenor.

All sides stand in one table, as `with_outcomes` gives it, with the columns `side`, `series` and `hindsight`. A run
brings its baselines' rows too, each with that one's name under `baseline`.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.evaluation.contest import Contest, Contestant
from freight.core.evaluation.formatting import levels_of, listed
from freight.core.evaluation.rows import scorable
from freight.core.evaluation.standings import Standings
from freight.core.history.contracts import months_spanned

SUBJECT = ["series", "tenor"]  # what a contest's forecasts are of
CELL = ["origin", "step"]  # what tells one of them from another
FEWEST_TO_DOUBT = 20  # origins. On a handful, any forecast may be lucky.
NOT_SHARED = "not shared by the others"


def all_sides(sides: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The one table, from each side's rows."""
    whole = (
        rows.assign(side=name, baseline=rows.get("baseline", ""), hindsight=rows.get("hindsight", ""))
        for name, rows in sides.items()
    )
    return pd.concat(whole, ignore_index=True)


def files_among(table: pd.DataFrame) -> list[str]:
    """The sides that are no runs."""
    runs = table["side"][table["baseline"] != ""].unique()
    return [side for side in table["side"].unique() if side not in runs]


def shared_forecasts(table: pd.DataFrame) -> pd.DataFrame:
    """With a `reason` for each forecast that is not shared. It points out what is left out."""
    fewest = min(2, table["side"].nunique())  # A side that is given alone has its baselines for rivals.
    shared = _narrowed(table, fewest)
    if scorable(_own(shared)).empty:
        is_file = table["side"].isin(files_among(table))
        if scorable(shared := _narrowed(table[is_file], fewest)).empty:
            raise InputError(_nothing_shared(_own(table)))
        runs = listed(list(table["side"][~is_file].unique()))
        notice(f"{runs} gave only the outcomes, since no backtest covers the origins that the files share.")
    for name, rows in _own(shared).groupby("side", sort=False):
        _point_out_left_out(str(name), rows)
    return shared


def _own(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["baseline"] == ""]


def _narrowed(table: pd.DataFrame, fewest: int) -> pd.DataFrame:
    """A side takes part wherever it has any forecast that can be scored, and a contest needs so many."""
    usable = scorable(_own(table))
    taking_part, having = (usable.groupby(keys)["side"].transform("nunique") for keys in (SUBJECT, SUBJECT + CELL))
    unshared = usable.index[having < taking_part.clip(lower=fewest)]
    return table.assign(reason=table["reason"].mask(table.index.isin(unshared), NOT_SHARED))


def contests_of(shared: pd.DataFrame, names: Sequence[str]) -> list[Contest]:
    """For each of the series with these names: its dates, and then its tenors from the nearest."""

    def order(contest: Contest) -> tuple[int, int, str]:
        series, tenor = map(str, contest.labels.values())
        return names.index(series), months_spanned(tenor) if tenor else 0, tenor

    by_subject = scorable(shared).astype({"step": int}).set_index(CELL).groupby(SUBJECT)
    return sorted((_contest(rows) for _, rows in by_subject if len(_own(rows))), key=order)


def _contest(rows: pd.DataFrame) -> Contest:
    models = {str(side): of_side.sort_index() for side, of_side in _own(rows).groupby("side", sort=False)}
    base = next(iter(models.values()))
    series, tenor, base_hindsight = base[[*SUBJECT, "hindsight"]].iloc[0]

    # Each baseline comes from the first run that has it for all these cells, and from an honest run if one does.
    offered = rows[(rows["baseline"] != "") & rows["side"].isin(list(models))]
    offered = offered.sort_values("hindsight", key=lambda notes: notes != "", kind="stable")
    rivals: dict[str, pd.DataFrame] = {}
    for (_, name), of_baseline in offered.groupby(["side", "baseline"], sort=False):
        if base.index.isin(of_baseline.index).all():
            rivals.setdefault(str(name), of_baseline.loc[base.index])
    rivals = {"naive": base.filter(["date", "tenor", "contract", "actual"]).assign(forecast=base["naive"])} | rivals
    # A run's own naive average knew only the calendar of its origin, and U must agree with that run's.
    naive = rivals["naive"]["forecast"] if tenor else base["naive"]
    # A run's backtest has its fresh quotes as a baseline, and a ledger has them in a column.
    written = rows.reindex(columns=["quote", "fresh", "forecast"])
    quotes = written["quote"].mask(written["fresh"] == 1, written["forecast"]).groupby(CELL).first()

    def entry(table: pd.DataFrame, hindsight: str = "") -> Contestant:
        whole = table.dropna(axis=1)  # Bounds count only if every shared forecast has them.
        levels = (level for level in levels_of(whole) if f"upper_{level}" in whole)
        bounds = (f"{end}_{level}" for level in levels for end in ("lower", "upper"))
        kept = whole.filter(["date", *(["tenor", "contract"] if tenor else []), "forecast", "actual", "crps", *bounds])
        scored = kept.assign(naive=naive, quote=quotes.reindex(kept.index)).reset_index()
        return Contestant([scored], hindsight=hindsight, ranked=hindsight in ("", base_hindsight))

    # The overlap is the most origins that lie between one of them and the last outcome that it forecasts.
    ends = base["date"].groupby("origin").max()
    return Contest(
        {"series": series, "tenor": tenor},
        overlap=int(np.max(ends.index.searchsorted(ends) - np.arange(len(ends)))),
        models={name: entry(table, table["hindsight"].iloc[0]) for name, table in models.items()},
        baselines={name: entry(table) for name, table in rivals.items()},
    )


def _point_out_left_out(name: str, rows: pd.DataFrame) -> None:
    kept, reasons = scorable(rows), rows["reason"].value_counts().drop("", errors="ignore")
    if len(reasons):
        in_order = sorted(reasons.index, key=lambda reason: reason == NOT_SHARED)
        why = listed([f"{reasons[reason]:,} {reason}" for reason in in_order])
        notice(
            f"{name}: {reasons.sum():,} of its {len(rows):,} forecasts were left out: {why:.600}. "
            f"That leaves {_origins(kept):,} of its {_origins(rows):,} origins{_nothing_left_for(rows)}."
        )
    for level in levels_of(kept):
        lacking = int(kept[[f"lower_{level}", f"upper_{level}"]].isna().any(axis=1).sum())
        if 0 < lacking < len(kept):
            notice(f"{name}: {lacking:,} of its forecasts lack a {level}% bound, so their tables leave that level out.")
    if "replayed" in kept and (replayed := int(kept["replayed"].sum())):
        notice(
            f"{name}: {replayed:,} of the {len(kept):,} forecasts that count were entered when the next value could "
            "be known, as with --as-of. Those are no live record."
        )


def _origins(rows: pd.DataFrame) -> int:
    return len(rows.drop_duplicates(["series", "origin"]))


def _nothing_left_for(rows: pd.DataFrame) -> str:
    """The end of a sentence, which names the series and the tenors of which no forecast was kept."""
    kept, unshared = scorable(rows), rows[rows["reason"] == NOT_SHARED]
    lost = [value or "dates" for key in SUBJECT for value in unshared[key].unique() if value not in set(kept[key])]
    return f", and nothing for {listed(lost):.300}" if lost and len(kept) else ""


def _nothing_shared(rows: pd.DataFrame) -> str:
    lines = ["These have no forecast of the same value from the same origin, so there is nothing to compare."]
    for name, of_side in rows.groupby("side", sort=False):
        if len(usable := scorable(of_side)):
            kinds = listed([tenor or "dates" for tenor in usable["tenor"].unique()])
            first, last = usable["origin"].min(), usable["origin"].max()
            lines.append(f"{name} has forecasts of {kinds:.100}, from the origins {first:%F} to {last:%F}.")
        else:
            lines.append(f"{name} has none that can be scored: most are {of_side['reason'].mode()[0]}.")
    return "\n".join([*lines, "A run folder stands for its backtest. For its live forecasts, name its ledger.csv."])


def point_out_the_implausible(standings: Standings, files: Sequence[str]) -> None:
    """Nothing can audit a file's forecasts, so all that can be done is to doubt them."""
    ratios = standings.column("u").loc[
        :, [len(scores.contest.origins) >= FEWEST_TO_DOUBT for scores in standings.scores]
    ]
    best_known = ratios.drop(list(files), errors="ignore").min()
    for name in files:
        if name in ratios.index and (ratios.loc[name] < best_known / 2).any():
            notice(
                f"{name} has less than half the error of every run and baseline here, which is rare without "
                "look-ahead. Check that each of its forecasts knew nothing later than its origin."
            )
