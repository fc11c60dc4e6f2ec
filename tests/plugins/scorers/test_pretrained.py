import numpy as np
import pytest
from tiny import labelled, tiny_bert
from transformers import pipeline

from freight.core import InputError
from freight.plugins import hub
from freight.plugins.scorers.encoder import Bert
from freight.plugins.scorers.transformer import Transformer
from freight.plugins.scorers.zero_shot import ZeroShot

TEXTS = ["ore rates rise in china in brazil", "fall", "运价上涨", "coal rates reviewed"]


def by_pipeline(model, texts):
    """`top_k=None` gives every label; `return_all_scores` is ignored."""
    results = pipeline("text-classification", model, top_k=None)(texts)
    return [{item["label"].lower(): item["score"] for item in result} for result in results]


@pytest.mark.parametrize(
    "labels", [["positive", "negative", "neutral"], ["Neutral", "Positive", "Negative"], ["NEGATIVE", "POSITIVE"]]
)
def test_labels_are_mapped_by_name_and_all_of_them_count(labels):
    model = tiny_bert(labels=labels)
    expected = [result["positive"] - result["negative"] for result in by_pipeline(model, TEXTS)]
    np.testing.assert_allclose(Transformer(model=model, batch_size=3).score({}, TEXTS), expected, atol=1e-5)


def test_nameless_labels_need_a_map():
    model = tiny_bert(labels=["LABEL_0", "LABEL_1"])
    with pytest.raises(InputError, match=r"labels: \{LABEL_0: negative, LABEL_1: positive\}"):
        Transformer(model=model).score({}, TEXTS)
    scores = Transformer(model=model, labels={"LABEL_0": "positive", "LABEL_1": "negative"}).score({}, TEXTS)
    expected = [result["label_0"] - result["label_1"] for result in by_pipeline(model, TEXTS)]
    np.testing.assert_allclose(scores, expected, atol=1e-5)


def test_a_base_model_is_refused_for_its_random_head():
    with pytest.raises(InputError, match="no trained weights for classifier"):
        Transformer(model=tiny_bert()).score({}, TEXTS)


def test_a_folder_without_a_tokenizer_is_refused():
    model = tiny_bert(labels=["negative", "positive"], tokenizer=False)
    with pytest.raises(InputError, match="no tokenizer files"):
        Transformer(model=model).score({}, TEXTS)
    with pytest.raises(InputError, match="no tokenizer files"):
        Bert(model=model).blueprint(list(labelled()["text"]))


def test_a_folders_revision_follows_its_weights():
    revisions = [hub.revision(tiny_bert(seed=seed)) for seed in (0, 0, 1)]
    assert revisions[0] == revisions[1] != revisions[2]


def test_zero_shot_is_the_difference_of_two_entailments():
    model = tiny_bert(labels=["contradiction", "ENTAILMENT", "neutral"])
    up, down = (
        np.array(
            [
                result["entailment"]
                for result in by_pipeline(model, [{"text": text, "text_pair": said} for text in TEXTS])
            ]
        )
        for said in ("rates rise", "rates fall")
    )
    scores = ZeroShot(model=model, positive="rates rise", negative="rates fall").score({}, TEXTS)
    np.testing.assert_allclose(scores, up - down, atol=1e-5)


def test_zero_shot_refuses_a_model_without_entailment():
    with pytest.raises(InputError, match="none for entailment"):
        ZeroShot(model=tiny_bert(labels=["negative", "positive"])).score({}, TEXTS)


def test_a_real_classifier_from_the_hub_reads_tone():
    scorer = Transformer(model="distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    try:
        scorer.revision()
    except InputError:
        pytest.skip("the Hugging Face hub cannot be reached")
    good, bad = scorer.score({}, ["A wonderful year for shipowners", "A terrible year for shipowners"])
    assert good > 0.9 > -0.9 > bad
