"""Scores each distinct headline once, ever: scores are cached in small batches as they are made."""

from collections.abc import Sequence

import numpy as np

from freight.core.contracts import blaming, finite
from freight.core.events import notice, progress
from freight.core.storage import cache
from freight.core.text.trained import TrainedScorer
from freight.core.views import Floats

BATCH = 2048  # The most that an interruption loses, and that a scorer holds in memory.


def score_texts(trained: TrainedScorer, texts: Sequence[str]) -> Floats:
    scorer = trained.scorer
    with blaming(scorer, "to load"):
        # What a trained scorer started from is in its state.
        revision = "" if scorer.learns else scorer.revision()
    folder = cache.cache_folder() / "scores" / cache.digest(cache.fingerprint(scorer), revision, trained.state)
    known: dict[str, float] = {}
    for path in sorted(folder.glob("*.safetensors")):
        if entry := cache.load(path):
            known.update(zip(entry["texts"], entry["scores"].tolist(), strict=True))
    keys = {text: cache.text_key(text) for text in texts}
    # Texts of like length go together, which spares a transformer its padding.
    new = sorted((text for text, key in keys.items() if key not in known), key=len)
    if new:
        with blaming(scorer, "on the headlines"):
            score = scorer.bind(trained.state)
            for start in range(0, len(new), BATCH):
                progress("Scoring headlines", start, len(new))
                batch = tuple(new[start : start + BATCH])
                scores = finite(score(batch), (len(batch),))
                if np.abs(scores).max() > 1 + 1e-6:
                    raise ValueError("it returned a score outside [-1, 1]")
                entry = {"texts": [keys[text] for text in batch], "scores": scores.clip(-1, 1)}
                cache.store(folder / f"{cache.digest(entry)}.safetensors", entry)
                known.update(zip(entry["texts"], entry["scores"].tolist(), strict=True))
        progress("Scoring headlines", len(new), len(new))
    notice(f"Scored {len(new):,} new headlines; {len(keys) - len(new):,} came from the cache.")
    return np.array([known[keys[text]] for text in texts])


def point_out_sameness(scores: Floats) -> None:
    if len(scores) >= 20 and np.ptp(np.quantile(scores, [0.025, 0.975])) < 0.2:
        notice(
            f"The scores are nearly all alike, about {np.median(scores):.2f}, so they tell headlines apart "
            "poorly. Does the scorer know their language and subject?"
        )
