import pytest
from tiny import QUICK, labelled, tiny_bert

from freight.core import CLASSES, Scorer
from freight.core.contract.registry import create
from freight.core.engine.text.labels import for_learning


def counts(notices):
    return [said.partition(". ")[0] for said in notices if " cut to " in said]


# BERT adds two special tokens to a text, and three to a text with a hypothesis; the longer hypothesis has two words.
@pytest.mark.parametrize(
    ("name", "fitting"), [("transformer", 8), ("zero-shot", 5), ("bert", 8), ("fasttext", 10), ("textcnn", 10)]
)
def test_cut_texts_are_counted_in_one_notice_and_one_that_just_fits_is_not_among_them(notices, name, fitting):
    tiny_bert(labels=["negative", "entailment", "positive"])
    hypotheses = {"positive": "rates rise", "negative": "fall"} if name == "zero-shot" else {}
    scorer, labels = create(Scorer, {"use": name, **QUICK[name], **hypotheses, "max_tokens": 10}), labelled()
    state = scorer.fit(*for_learning(labels.assign(**{"class": labels["label"].map(CLASSES.index)}), seed=0), seed=0)
    scorer.score(state, ["ore", "ore " * fitting])
    assert counts(notices) == []
    scorer.score(state, ["ore", "ore " * fitting, "ore " * (fitting + 1), "ore " * 99])
    assert counts(notices) == ["Newly scored texts cut to 10 tokens: 2"]


def test_cut_labels_are_counted_and_later_batches_give_the_total(notices):
    scorer, labels = create(Scorer, {"use": "fasttext", **QUICK["fasttext"], "max_tokens": 4}), labelled()
    state = scorer.fit(*for_learning(labels.assign(**{"class": labels["label"].map(CLASSES.index)}), seed=0), seed=0)
    score = scorer.bind(state)
    for batch in (["ore"], ["ore " * 5] * 2, ["ore " * 6] * 3):
        score(batch)
    assert counts(notices) == [
        "Labelled texts cut to 4 tokens: 90",
        "Newly scored texts cut to 4 tokens: 2",
        "Newly scored texts cut to 4 tokens: 3 more, and 5 in all.",
    ]
