"""How far the gold labels agree with themselves, and how the tested years differ from those before."""

import re

import numpy as np
import pandas as pd
from common import data, show
from scorers import FROM_2018
from sklearn.metrics import f1_score

from freight.core.contract.views import CLASSES
from freight.core.engine.text.labels import distinct, for_learning, hold_out, wording
from freight.core.history.cutoff import Cutoff
from freight.core.sources.labels import read_labels
from freight.core.spec.sources import LabelsSource
from freight.plugins.scorers.tfidf import Tfidf

PHRASES = {
    "any headline": "",
    "flat, steady, unchanged": r"\b(?:flat|steady|steadies|unchanged|little changed)\b",
    "may, could, likely, expected": r"\b(?:may|could|likely|expected)\b",
    "buy, sell": r"\b(?:buy|sell)\b",
}


def twins(labels: pd.DataFrame) -> pd.DataFrame:
    """Every ordered pair of headlines that differ only in their numbers. A headline's pairs together weigh 1."""
    forms = labels.assign(form=labels["text"].map(lambda text: wording(re.sub(r"\d", "", text)))).reset_index()
    pairs = forms.merge(forms, on="form", suffixes=("", "_of_twin")).query("index != index_of_twin")
    return pairs.assign(weight=1 / pairs.groupby("index")["index"].transform("size"))


def agreement(pairs: pd.DataFrame) -> list[str]:
    """The number of headlines, and the weighted F1 of guessing each one's label from a twin's."""
    f1 = f1_score(pairs["class"], pairs["class_of_twin"], average="weighted", sample_weight=pairs["weight"])
    return [f"{pairs['index'].nunique():,}", f"{f1:.3f}"]


def shares(labels: pd.DataFrame) -> list[str]:
    counts = np.bincount(labels["class"], minlength=len(CLASSES))
    return [f"{len(labels):,}", *(f"{count / len(labels):.0%}" for count in counts)]


def tfidf_f1(*splits: tuple[pd.DataFrame, pd.DataFrame]) -> str:
    """The weighted F1 over all splits. Each is the labels to learn from, and those to test on."""
    scorer, truth, predicted = Tfidf(), [], []
    for learning, tested in splits:
        classify = scorer.classifier(scorer.fit(*for_learning(learning, seed=0), seed=0))
        truth.extend(tested["class"])
        predicted.extend(classify(list(tested["text"])).argmax(axis=1))
    return f"{f1_score(truth, predicted, average='weighted'):.3f}"


if __name__ == "__main__":
    labels = distinct(read_labels(LabelsSource(path=data("labelled/gold_en.csv")), Cutoff())[0])
    labels["part"] = np.where(labels["day"] >= np.datetime64(FROM_2018["test_from"]), "test", "learning")
    show(
        "One label against that of a headline which differs only in its numbers",
        ["part", "headlines", "weighted F1"],
        [[part, *agreement(pairs)] for part, pairs in twins(labels).groupby("part")],
    )
    show(
        "The labels of headlines with these words",
        ["words", "part", "headlines", *CLASSES],
        [
            [words, part, *shares(rows)]
            for words, pattern in PHRASES.items()
            for part, rows in labels[labels["text"].str.contains(pattern, case=False)].groupby("part")
        ],
    )
    learning, test = labels[labels["part"] == "learning"], labels[labels["part"] == "test"]
    halves = [(labels.drop(half.index), half) for half in (test.iloc[::2], test.iloc[1::2])]
    show(
        "What the change between the parts costs tfidf",
        ["tested on", "weighted F1"],
        [
            ["a random tenth of the learning part", tfidf_f1(hold_out(learning, 0.1, seed=0))],
            ["the test part", tfidf_f1((learning, test))],
            ["each half of the test part, having learned from the other half too", tfidf_f1(*halves)],
        ],
    )
