"""These run only where torch sees a GPU."""

import numpy as np
import pytest
import torch
from markets import examples_of, walk
from tiny import NETWORK, QUICK, labelled, tiny_text_models

from freight.core import CLASSES, Forecaster, Scorer
from freight.core.contract.registry import create
from freight.core.engine.text.labels import for_learning
from freight.core.store.cache import digest

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")

TRAINED = {name: {"epochs": 5, "learning_rate": 0.01} for name in ("fasttext", "textcnn", "bilstm")}
SCORERS = TRAINED | {name: QUICK[name] for name in ("roberta", "transformer", "zero-shot")}


@pytest.fixture(autouse=True)
def the_gpu_is_used():
    def allocations():
        return torch.cuda.memory_stats().get("allocation.all.allocated", 0)

    before = allocations()
    yield
    assert allocations() > before


@pytest.mark.parametrize("settings", [{}, {"loss": "quantile"}, {"loss": "huber", "retrain": True}])
def test_one_seed_gives_one_network(settings):
    model = create(Forecaster, {"use": "dual-gated", **NETWORK, **settings})
    examples = examples_of(walk(), history=4, horizon=3)
    assert digest(model.fit(examples)) == digest(model.fit(examples))


@pytest.mark.parametrize("name", SCORERS)
def test_one_seed_gives_one_scorer_whose_scores_are_the_cpus_in_any_batch(name, monkeypatch):
    tiny_text_models()
    labels, scorer = labelled(), create(Scorer, {"use": name, **SCORERS[name]})
    parts = for_learning(labels.assign(**{"class": labels["label"].map(CLASSES.index)}), seed=0)
    state, texts = scorer.fit(*parts, seed=0), list(labels["text"])
    assert digest(state) == digest(scorer.fit(*parts, seed=0))
    score = scorer.bind(state)
    together, alone = score(texts), [score([text])[0] for text in texts]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    np.testing.assert_allclose([together, alone], 2 * [scorer.score(state, texts)], rtol=0, atol=1e-5)


@pytest.mark.parametrize("name", ["roberta", "transformer", "zero-shot", "prompted"])
def test_in_bf16_a_score_is_the_same_in_any_batch(name):
    tiny_text_models()
    labels, scorer = labelled(), create(Scorer, {"use": name, **QUICK[name], "precision": "bf16"})
    parts = for_learning(labels.assign(**{"class": labels["label"].map(CLASSES.index)}), seed=0)
    score = scorer.bind(scorer.fit(*parts, seed=0))
    texts = [text + " in china" * (row % 3) for row, text in enumerate(labels["text"])]
    np.testing.assert_allclose(score(texts), [score([text])[0] for text in texts], rtol=0, atol=1e-5)
