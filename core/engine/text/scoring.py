"""Scores each distinct headline once, ever: scores are cached in small batches as they are made."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from freight.core.contract import checks
from freight.core.contract.checks import blaming
from freight.core.contract.events import notice, tracked
from freight.core.contract.views import Floats
from freight.core.engine.text.trained import TrainedScorer
from freight.core.store import cache

BATCH = 2048  # The most that an interruption loses, and that a scorer holds in memory.


def score_texts(trained: TrainedScorer, texts: Sequence[str]) -> Floats:
    """(texts,), or (texts, parts). A scorer's name changes none of its scores."""
    scorer = cache.fingerprint(trained.scorer.model_copy(update={"given_name": None}), trained.scorer.learns)
    folder = cache.entry("scores", scorer, trained.state).with_suffix("")
    keys = [cache.short_key(text.encode()) for text in texts]
    scores, new = cache.each_remembered(folder, keys, partial(score_afresh, trained, texts))
    if new:
        notice(f"Scored {new:,} new headlines; {len(set(keys)) - new:,} came from the cache.")
    return scores


def score_afresh(
    trained: TrainedScorer, texts: Sequence[str], places: Iterable[int]
) -> Iterator[tuple[list[int], Floats]]:
    """Batches of these places with their texts' scores. Texts of like length go together, which spares padding."""
    ordered = sorted(places, key=lambda place: len(texts[place]))
    with blaming(trained.scorer, "on the headlines"):
        score = trained.scorer.bind(trained.state)
        for start in tracked("Scoring headlines", range(0, len(ordered), BATCH)):
            batch = ordered[start : start + BATCH]
            scores = score(tuple(texts[place] for place in batch))
            yield batch, checks.scores(scores, len(batch), len(trained.scorer.score_parts))


def point_out_sameness(scores: Floats, graded: bool = False, name: str = "") -> None:
    """A classifier's scores are `graded`: one that knows none of the words gives most texts the very same."""
    if len(scores) < 20:
        return
    middle = np.median(scores)
    stuck = graded and 0.01 < abs(middle) < 0.9 and np.mean(np.abs(scores - middle) < 0.005) > 0.4
    if stuck or np.ptp(np.quantile(scores, [0.025, 0.975])) < 0.2:
        notice(
            f"The scores{name and f' of {name}'} are nearly all alike, about {middle:.2f}, so they tell "
            "headlines apart poorly. Does the scorer know their language and subject?"
        )
