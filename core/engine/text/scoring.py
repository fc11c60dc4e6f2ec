"""Scores each distinct headline once, ever: scores are cached in small batches as they are made."""

from collections.abc import Iterator, Sequence

import numpy as np

from freight.core.contract import checks
from freight.core.contract.checks import blaming
from freight.core.contract.events import notice, tracked
from freight.core.contract.views import Floats
from freight.core.engine.text.trained import TrainedScorer
from freight.core.store import cache

BATCH = 2048  # The most that an interruption loses, and that a scorer holds in memory.


def score_texts(trained: TrainedScorer, texts: Sequence[str]) -> Floats:
    scorer = cache.fingerprint(trained.scorer, trained.scorer.learns)
    folder = cache.entry("scores", scorer, trained.state).with_suffix("")
    known: dict[str, float] = {}
    for path in sorted(folder.glob("*.safetensors")):
        if entry := cache.load(path):
            known.update(zip(entry["texts"], entry["scores"].tolist(), strict=True))
    keys = {text: cache.text_key(text) for text in texts}
    new = [text for text, key in keys.items() if key not in known]
    for batch, scores in score_afresh(trained, new):
        entry = {"texts": [keys[text] for text in batch], "scores": scores}
        cache.store(folder / f"{cache.digest(entry)}.safetensors", entry)
        known.update(zip(entry["texts"], scores.tolist(), strict=True))
    if new:
        notice(f"Scored {len(new):,} new headlines; {len(keys) - len(new):,} came from the cache.")
    return np.array([known[keys[text]] for text in texts])


def score_afresh(trained: TrainedScorer, texts: Sequence[str]) -> Iterator[tuple[Sequence[str], Floats]]:
    """Batches of texts with their scores. Texts of like length go together, which spares padding."""
    if not texts:
        return
    ordered = sorted(texts, key=len)
    with blaming(trained.scorer, "on the headlines"):
        score = trained.scorer.bind(trained.state)
        for start in tracked("Scoring headlines", range(0, len(ordered), BATCH)):
            batch = tuple(ordered[start : start + BATCH])
            yield batch, checks.scores(score(batch), len(batch))


def point_out_sameness(scores: Floats, graded: bool = False) -> None:
    """A classifier's scores are `graded`: one that knows none of the words gives most texts the very same."""
    middle = np.median(scores)
    stuck = graded and 0.01 < abs(middle) < 0.9 and np.mean(np.abs(scores - middle) < 0.005) > 0.4
    if len(scores) >= 20 and (stuck or np.ptp(np.quantile(scores, [0.025, 0.975])) < 0.2):
        notice(
            f"The scores are nearly all alike, about {middle:.2f}, so they tell headlines apart "
            "poorly. Does the scorer know their language and subject?"
        )
