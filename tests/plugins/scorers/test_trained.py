import shutil
import sys

import numpy as np
import pytest
import torch
from tiny import labelled, tiny_bert

from freight.core import CLASSES, InputError, Scorer
from freight.core.contract.registry import create
from freight.core.engine.text.labels import for_learning
from freight.core.store.state import as_saved

QUICK = {"epochs": 8, "batch_size": 16, "learning_rate": 0.03}


def fitted(name, labels):
    if name == "word2vec-mlp":
        pytest.importorskip("gensim")
    settings = {} if name == "tfidf" else QUICK
    if name in ("bert", "roberta"):
        settings = QUICK | {"model": tiny_bert(), "learning_rate": 0.01, "epochs": 15, "patience": 15}
    scorer = create(Scorer, {"use": name, **settings})
    parts = for_learning(labels.assign(**{"class": labels["label"].map(CLASSES.index)}), seed=0)
    return scorer, as_saved(scorer.fit(*parts, seed=0))


@pytest.mark.parametrize("chinese", [False, True], ids=["english", "chinese"])
@pytest.mark.parametrize("name", ["tfidf", "word2vec-mlp", "fasttext", "textcnn", "bilstm", "roberta"])
@pytest.mark.sampled(every=3)
def test_a_trained_scorer_reads_unseen_texts_each_on_its_own(name, chinese):
    labels = labelled(chinese=chinese)
    scorer, state = fitted(name, labels[3:])
    shutil.rmtree("tiny", ignore_errors=True)  # The state must hold all that it needs.
    texts = list(labels["text"][:3])
    negative, neutral, positive = scores = scorer.score(state, texts)
    assert negative < min(neutral, 0) <= max(neutral, 0) < positive
    np.testing.assert_allclose(scorer.score(state, ["ore " * 500, "!", *texts])[2:], scores, atol=1e-5)


@pytest.mark.parametrize("name", ["tfidf", "fasttext"])
def test_two_classes_leave_nothing_to_neutral(name):
    scorer, state = fitted(name, labelled().query("label != 'neutral'"))
    probabilities = scorer.classifier(state)(["coal rates fall", "coal rates rise"])
    assert list(probabilities.argmax(axis=1)) == [0, 2]
    assert not probabilities[:, 1].any()


def test_without_gensim_only_the_training_of_word2vec_is_refused(freight, monkeypatch):
    for module in ("gensim", "gensim.models"):
        monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, "freight.plugins.scorers.word2vec_mlp", raising=False)
    assert "word2vec-mlp" in freight("plugins", "list").stdout
    assert "word2vec-mlp" in freight("schema").stdout
    labels = labelled()
    parts = for_learning(labels.assign(**{"class": labels["label"].map(CLASSES.index)}), seed=0)
    with pytest.raises(InputError, match=r"needs the package gensim.*3\.13.*fasttext"):
        create(Scorer, "word2vec-mlp").fit(*parts, seed=0)


@pytest.mark.parametrize(
    ("loss", "shares"), [("cross-entropy", [1, 1]), ("balanced", [2 / 3, 2]), ("focal", [0.2**2, 0.8**2])]
)
def test_a_loss_weighs_a_common_easy_text_and_a_rare_hard_one_as_by_hand(loss, shares):
    criterion = create(Scorer, {"use": "fasttext", "loss": loss}).criterion(np.array([0, 0, 0, 1]), 2)
    found = criterion(torch.tensor([[0.8, 0.2], [0.8, 0.2]]).log(), torch.tensor([0, 1]))
    assert found.item() == pytest.approx(np.mean(-np.log([0.8, 0.2]) * shares))


def test_each_setting_changes_what_a_scorer_learns():
    def scores(**settings):
        scorer = create(Scorer, {"use": "textcnn", "size": 4, "filters": 2, "epochs": 1, **settings})
        return list(scorer.score(as_saved(scorer.fit(*parts, seed=0)), list(labels["text"][:3])))

    labels = labelled()
    parts = for_learning(labels.assign(**{"class": labels["label"].map(CLASSES.index)}), seed=0)
    assert (usual := scores()) == scores()
    for setting in ({"weight_decay": 10}, {"dropout": 0}, {"widths": [1]}, {"min_count": 10_000}):
        assert scores(**setting) != usual, setting
