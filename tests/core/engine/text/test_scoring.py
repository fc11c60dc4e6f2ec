from pathlib import Path

import numpy as np
import pytest
from strangers import Counting

from freight.core.engine.text import scoring
from freight.core.engine.text.scoring import point_out_sameness, score_texts
from freight.core.engine.text.trained import TrainedScorer


def newly_scored(texts, **settings):
    Counting.seen.clear()
    scorer = Counting(**settings)
    assert list(score_texts(TrainedScorer(scorer), texts)) == [scorer.scale * len(text) for text in texts]
    return Counting.seen


def test_a_second_run_scores_only_new_headlines():
    assert newly_scored(["bb", "a", "bb"]) == ["a", "bb"]
    assert newly_scored(["a", "ccc", "bb"]) == ["ccc"]


def test_other_settings_or_another_revision_score_again(monkeypatch):
    newly_scored(["a"])
    assert newly_scored(["a"], scale=0.02) == ["a"]
    monkeypatch.setattr(Counting, "revision", lambda self: "new weights")
    assert newly_scored(["a"]) == ["a"]


def test_an_interrupted_run_resumes(monkeypatch):
    monkeypatch.setattr(scoring, "BATCH", 2)
    with monkeypatch.context() as patch:
        patch.setattr(Counting, "armed", [True])
        with pytest.raises(KeyboardInterrupt):
            newly_scored(["a", "bb", "boom"])
    assert newly_scored(["a", "bb", "boom"]) == ["boom"]


def test_a_classifier_that_gives_most_texts_the_same_score_is_pointed_out(notices):
    point_out_sameness(np.append(np.full(60, 0.66), np.linspace(-1, 1, 40)), graded=True)
    assert "nearly all alike, about 0.66" in notices[0]


def test_a_damaged_entry_is_computed_again():
    newly_scored(["a"])
    (entry,) = Path("cache").rglob("*.safetensors")
    entry.write_bytes(entry.read_bytes()[:-1] + b"\x00")
    assert newly_scored(["a"]) == ["a"]


def test_scores_that_are_nearly_all_alike_are_pointed_out(notices):
    point_out_sameness(np.linspace(-1, 1, 100))
    assert not notices
    point_out_sameness(np.append(np.linspace(0.9, 0.95, 99), -1))
    assert "nearly all alike" in notices[0]
