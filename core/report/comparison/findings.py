"""What an ablation or a comparison has found, in sentences."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from freight.core.evaluation.contest import Contest
from freight.core.evaluation.formatting import listed, p_text
from freight.core.evaluation.ranks import Ranking
from freight.core.evaluation.scores import Scores
from freight.core.evaluation.significance import LEVEL, SET_LEVEL
from freight.core.evaluation.standings import Standings
from freight.core.spec.variants import BASE

TWO_QUESTIONS = (
    "Where one model is another with something added, two tests answer two questions. Diebold-Mariano asks whether the "
    "forecasts, as they were made, differ in accuracy: go by it to choose between them. Clark-West asks whether what "
    "is added holds information, leaving aside the noise from estimating it: go by it for a claim about the market."
)
# How a model can stand to the base, in the order in which they are reported. {} stands for "is" or "are".
AGAINST_THE_BASE = {
    "better": "{} better than",
    "worse": "{} worse than",
    "unclear": "cannot be told from",
}
ACCURACY = {"better": "more accurate", "worse": "less accurate", "unclear": "not clearly more or less accurate"}


def overall_findings(standings: Standings) -> list[str]:
    """For several contests at once."""
    pooled = standings.rankings["time"].ranks.index
    models = list(dict.fromkeys(name for scores in standings.scores for name in scores.contest.models))
    models = [name for name in models if name not in standings.copies]
    sentences = []
    if missing := [name for name in models if name not in pooled]:
        sentences.append(
            f"The mean U and the ranks leave out {listed(missing)}, since only honest models in every table count."
        )
    means = standings.mean_u.reindex(pooled).dropna()
    if len(means) < 2 or (missing and len(models) - len(missing) < 2):
        return sentences
    count = len(standings.scores)
    best = _best_of(means, 3, standings.hindsight)
    sentences.append(f"Over all {count:,} comparisons, the lowest mean U is {means.min():.3f}, by {best}.")
    return [*sentences, *(_ranks(over, ranking, standings.hindsight) for over, ranking in standings.rankings.items())]


def _best_of(values: "pd.Series[float]", decimals: int, hindsight: Mapping[str, str]) -> str:
    """All that share the lowest value, as it is shown."""
    names = values.index[values.round(decimals) == round(values.min(), decimals)]
    return listed([_with_hindsight(name, hindsight.get(name, "")) for name in names]).rstrip(",")


def _ranks(over: str, ranking: Ranking, hindsight: Mapping[str, str]) -> str:
    ranks, p_value = ranking.ranks.sort_values(kind="stable"), p_text(ranking.p_value)
    best = _best_of(ranks, 2, hindsight)
    lead = f"Over {blocks_of(over, ranking)}, the best mean rank is {ranks.min():.2f}, by {best}."
    if np.isnan(ranking.p_value):
        return f"{lead} Friedman's test needs three {'series' if over == 'series' else 'stretches'} and three models."
    if ranking.p_value >= LEVEL:
        return f"{lead} The ranks differ by no more than chance explains (Friedman's test, {p_value})."
    behind = list(ranks.index[ranks - ranks.iloc[0] > ranking.critical_difference])
    return (
        f"{lead} The ranks differ by more than chance (Friedman's test, {p_value}), and the best leads "
        f"{listed(behind) or 'no other model'} by more than the critical difference, {ranking.critical_difference:.1f}."
    )


def blocks_of(over: str, ranking: Ranking) -> str:
    """What the ranks are a mean over, such as "12 stretches of time"."""
    count = ranking.blocks
    if over == "series":
        return f"{count:,} series"
    return f"{count} {'stretches' if count > 1 else 'stretch'} of time"


def findings(scores: Scores) -> list[str]:
    """For one contest."""
    failed = {name: entry.failure.rstrip(".") for name, entry in scores.contest.entries.items() if entry.failure}
    failures = [f"{name} failed: {reason}." for name, reason in failed.items()]
    return [*failures, *_best(scores), *_against_the_base(scores), *_nested(scores), *_copies(scores.contest)]


def _best(scores: Scores) -> list[str]:
    table = scores.table.loc[scores.ranking.ranks.index].dropna(subset="u")
    if table.empty:
        return []
    best = str(table["u"].idxmin())
    sentence = f"{_subject(scores, best)} has the lowest error, with a U of {table['u'].min():.3f}."
    inside = list(table.index[table["p_confidence_set"] > SET_LEVEL])
    if not inside:
        return [sentence]
    held = listed(inside)
    if len(inside) == len(table):
        held = "every model"
    elif len(inside) == 1:
        held += " alone"
    return [f"{sentence} The {1 - SET_LEVEL:.0%} model confidence set holds {held}."]


def _against_the_base(scores: Scores) -> list[str]:
    contest, base = scores.contest, scores.contest.base
    if not scores.freedoms and len(set(contest.originals.values())) > 1:
        return ["There are too few origins to tell any difference from chance."]
    by_outcome: dict[str, list[str]] = {outcome: [] for outcome in AGAINST_THE_BASE}
    tested = {base}
    for name in contest.models:
        if {name, base} <= set(contest.originals) and contest.originals[name] not in tested:
            tested.add(contest.originals[name])
            p_value = p_text(scores.table["p_value"][name])
            by_outcome[_outcome_against(scores, name, base)].append(f"{_subject(scores, name)} ({p_value})")
    sentences = []
    for outcome, names in by_outcome.items():
        if names:
            verb = AGAINST_THE_BASE[outcome].format("are" if len(names) > 1 else "is")
            sentences.append(f"{listed(names)} {verb} {'the base' if base == BASE else base}.")
    return sentences


def _nested(scores: Scores) -> list[str]:
    sentences, tested = [], set()
    for name, (small, large) in scores.contest.nested.items():
        pair = tuple(map(scores.contest.originals.get, (small, large)))
        p_accuracy, p_information = scores.table["p_value"][name], scores.table["p_clark_west"][name]
        if pair[0] != pair[1] and pair not in tested and not np.isnan(p_information):
            tested.add(pair)
            outcome = _outcome_against(scores, large, small)
            informs = p_information < LEVEL
            tests_agree = informs == (outcome == "better")
            sentences.append(
                f"{_subject(scores, large)} adds to {small}. "
                f"What it adds {'holds' if informs else 'is not shown to hold'} "
                f"information (Clark-West, {p_text(p_information)}), {'and' if tests_agree else 'but'} its forecasts "
                f"were {ACCURACY[outcome]} (Diebold-Mariano, {p_text(p_accuracy)})."
            )
    return sentences


def _copies(contest: Contest) -> list[str]:
    """A stage that only one of the two has cannot have done anything."""
    sentences = []
    for name, original in contest.copies.items():
        copy = contest.entries[name]
        if name in contest.recalibrated:
            sentences.append(
                f"{_with_hindsight(name, copy.hindsight)} has the points of {original} with other intervals. The tests "
                "count the points once, so judge it by its coverage and its interval scores."
            )
            continue
        sentence = f"{_with_hindsight(name, copy.hindsight)} is a copy of {original}: it made the same forecasts"
        sentences.append(f"{sentence}, so they count once.")
        if idle := sorted(set(copy.stages) ^ set(contest.entries[original].stages)):
            sentences[-1] += f" The {listed(idle)} {'are' if idle[1:] else 'is'} idle there."
    return sentences


def _outcome_against(scores: Scores, name: str, rival: str) -> str:
    """Whether a model is "better" or "worse" than its rival, or that is "unclear". One of the two is the base.

    The test is of squared errors, so they give the direction.
    """
    tested = rival if name == scores.contest.base else name
    if not scores.table["p_value"][tested] < LEVEL:
        return "unclear"
    return "better" if scores.table["mse"][name] < scores.table["mse"][rival] else "worse"


def _subject(scores: Scores, name: str) -> str:
    return _with_hindsight(name, scores.contest.entries[name].hindsight)


def _with_hindsight(name: str, hindsight: str) -> str:
    """A model's name, with the warning that it used the future if it did."""
    return f"{name}, which {hindsight}," if hindsight else name
