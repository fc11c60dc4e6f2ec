"""A text's score does not depend on the texts beside it, whatever the model does with padding."""

import numpy as np
import pytest
import torch
from tiny import PADDING_MATTERS, labelled, tiny_classifier
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from freight.core import CLASSES
from freight.core.engine.text.labels import for_learning
from freight.plugins.scorers.encoder import Bert
from freight.plugins.scorers.transformer import Transformer
from freight.plugins.scorers.zero_shot import ZeroShot
from freight.plugins.training import restore

TEXTS = ["ore rates rise in china in brazil", "fall", "coal rates reviewed", "grain rates rise", "ore rise"]


@pytest.mark.parametrize("model_type", PADDING_MATTERS)
def test_a_pretrained_model_scores_a_batch_as_transformers_scores_each_text_alone(model_type):
    model = tiny_classifier(model_type, ["negative", "entailment", "positive"])
    tokenizer, network = AutoTokenizer.from_pretrained(model), AutoModelForSequenceClassification.from_pretrained(model)

    def alone(*second):
        logits = [network(**tokenizer(text, *second, return_tensors="pt")).logits for text in TEXTS]
        return torch.cat(logits).softmax(dim=1).detach().numpy()

    tone = Transformer(model=model, labels={"entailment": "neutral"}).score({}, TEXTS)
    np.testing.assert_allclose(tone, alone() @ [-1, 0, 1], atol=1e-5)
    direction = ZeroShot(model=model, positive="rates rise", negative="rates fall").score({}, TEXTS)
    np.testing.assert_allclose(direction, (alone("rates rise") - alone("rates fall"))[:, 1], atol=1e-5)


@pytest.mark.parametrize("model_type", PADDING_MATTERS)
def test_a_fine_tuned_encoder_scores_a_batch_as_its_network_scores_each_text_alone(model_type):
    scorer, labels = Bert(model=tiny_classifier(model_type, CLASSES), epochs=1), labelled()
    state = scorer.fit(*for_learning(labels.assign(**{"class": labels["label"].map(CLASSES.index)}), seed=0), seed=0)
    tokenizer, network = AutoTokenizer.from_pretrained(scorer.model), restore(lambda: scorer.network(state), state)
    vectors = [network.encoder(**tokenizer(text, return_tensors="pt")).last_hidden_state.mean(dim=1) for text in TEXTS]
    expected = network.head(torch.cat(vectors)).softmax(dim=1).numpy() @ [-1, 0, 1]
    np.testing.assert_allclose(scorer.score(state, TEXTS), expected, atol=1e-6)
