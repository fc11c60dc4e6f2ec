"""`precision: bf16` rounds more, and changes nothing else."""

import numpy as np
import pytest
import torch
from markets import walk, write_news, write_prices, write_spec
from tiny import QUICK, labelled, tiny_bert, tiny_text_models

from freight import audit
from freight.core import CLASSES, Scorer
from freight.core.contract.registry import create
from freight.core.engine.text.labels import for_learning
from freight.core.engine.text.scoring import score_texts
from freight.core.engine.text.trained import TrainedScorer
from freight.core.store.cache import digest
from freight.plugins.devices import WIDE, device, has_bf16, ready_to_score
from freight.plugins.scorers.batches import by_length
from freight.plugins.scorers.transformer import Transformer

WORDS = ["ore", "coal", "rates", "rise", "fall", "in", "china", "brazil"]
RANDOM = np.random.default_rng(0)
TEXTS = [" ".join(RANDOM.choice(WORDS, length)) for length in RANDOM.integers(1, 6, 40)]


def set_bf16(monkeypatch, has):
    monkeypatch.setattr("freight.plugins.scorers.from_hub.has_bf16", lambda: has)


@pytest.fixture(autouse=True)
def bf16_on_any_processor(monkeypatch):
    set_bf16(monkeypatch, True)


@pytest.mark.parametrize("name", ["transformer", "zero-shot", "prompted", "roberta"])
def test_bf16_trains_as_float32_and_scores_nearly_so_whatever_else_is_in_the_batch(name):
    tiny_text_models()
    labels = labelled()
    parts = for_learning(labels.assign(**{"class": labels["label"].map(CLASSES.index)}), seed=0)
    exact, coarse = (create(Scorer, {"use": name, **QUICK[name], "precision": kind}) for kind in ("float32", "bf16"))
    state = coarse.fit(*parts, seed=0)
    assert digest(state) == digest(exact.fit(*parts, seed=0))
    score = coarse.bind(state)
    together = score(TEXTS)
    assert 1e-5 < np.abs(together - exact.score(state, TEXTS)).max() < 0.05
    np.testing.assert_allclose([score([text])[0] for text in TEXTS[:10]], together[:10], rtol=0, atol=1e-12)
    np.testing.assert_allclose(score(TEXTS[::-2]), together[::-2], rtol=0, atol=1e-12)


def test_in_bf16_the_shape_of_a_texts_batch_follows_from_its_own_length():
    """Some processors' kernels round alike in every shape, and so would pass the test above without this."""

    def shapes(lengths):
        def forward(rows):
            return torch.tensor([[len(rows), max(lengths[row] for row in rows), lengths[row]] for row in rows])

        return by_length(lengths, 8, forward, may_pad=True, dtype=torch.bfloat16).tolist()

    lengths = np.random.default_rng(0).choice([3, 4, 50, 500], 70).tolist()
    assert shapes(lengths) == [shapes([length])[0] for length in lengths]


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.03)])
def test_wide_layers_that_are_ready_to_score_give_torchs_own_results(dtype, tolerance):
    if dtype == torch.bfloat16 and not has_bf16():
        pytest.skip("this machine has no instructions for bf16")
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(WIDE, WIDE), torch.nn.Linear(WIDE, 3, bias=False))
    inputs = torch.randn(4, 5, WIDE)[:, :2]
    expected = network(inputs).detach()
    found = ready_to_score(network.to(dtype))(inputs.to(device(), dtype))
    np.testing.assert_allclose(found.float().cpu(), expected, atol=tolerance)


def test_the_audit_passes_in_bf16():
    news = write_news(write_prices(walk()))
    news["text"] = [f"{TEXTS[row % 40]} {TEXTS[row // 40]}" for row in range(len(news))]
    news.to_csv("news.csv", index=False)
    scorer = {"use": "transformer", "model": tiny_bert(labels=CLASSES), "precision": "bf16"}
    assert audit(write_spec({"scorer": scorer, "aggregators": ["csi"], "forecaster": "ar"}), origins=2).passed


def test_the_cache_never_gives_one_precisions_scores_for_the_others(monkeypatch):
    model = tiny_bert(labels=CLASSES)
    for precision, has in (("float32", True), ("bf16", False), ("bf16", True), ("float32", True)):
        set_bf16(monkeypatch, has)
        scorer = Transformer(model=model, precision=precision)
        np.testing.assert_allclose(score_texts(TrainedScorer(scorer), TEXTS), scorer.score({}, TEXTS), atol=1e-6)


def test_a_machine_without_bf16_scores_in_float32_and_says_so(monkeypatch, notices):
    set_bf16(monkeypatch, False)
    model = tiny_bert(labels=CLASSES)
    scores = Transformer(model=model, precision="bf16").score({}, TEXTS)
    assert list(scores) == list(Transformer(model=model).score({}, TEXTS))
    assert "scores in float32" in notices[0]
