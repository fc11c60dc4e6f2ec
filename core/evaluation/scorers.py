"""Ranks scorers on labelled texts that they have not seen."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from time import perf_counter

import numpy as np
import pandas as pd

from freight.core.contract.checks import blaming, finite
from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.stages import Classifier, Scorer
from freight.core.contract.views import CLASSES, Ints
from freight.core.engine.text.labels import hold_out
from freight.core.engine.text.trained import TrainedScorer, train, train_on_headlines

NEUTRAL_BAND = 1 / 3  # splits [-1, 1] into three equal parts


@dataclass(frozen=True)
class Split:
    test_from: dt.date | None = None  # by default, a tenth of each class is tested
    train_rows: int | None = None  # the size of a sample from the other side
    test_rows: int | None = None
    seed: int = 0

    def of(self, labels: pd.DataFrame, path: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        """That file's texts to learn from, and those for the test."""
        if self.test_from is None:
            learning, test = hold_out(labels, 0.1, self.seed)
        elif "day" in labels:
            later = labels["day"] >= np.datetime64(self.test_from)
            learning, test = labels[~later], labels[later]
        else:
            raise InputError(f"{path} has no column of dates, so it cannot be split with --test-from.")
        if test.empty:
            raise InputError(f"{path}: no text is left for the test. Add labels, or test from earlier on.")
        return self._sample(learning, self.train_rows), self._sample(test, self.test_rows)

    def _sample(self, labels: pd.DataFrame, rows: int | None) -> pd.DataFrame:
        if rows is None or rows >= len(labels):
            return labels
        return labels.sample(rows, random_state=np.random.default_rng(self.seed)).sort_index()


def train_and_test(
    scorers: Mapping[str, Scorer], learning: pd.DataFrame, test: pd.DataFrame, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table of the scorers, best first, and one of what each called the texts of each class."""
    from sklearn.metrics import accuracy_score, confusion_matrix, f1_score  # The other text commands do without.

    for name, scorer in scorers.items():
        if scorer.score_parts:
            raise InputError(f'"{name}" gives several scores, and a label can be held against only one. Leave it out.')
        with blaming(scorer, "to load"):
            scorer.revision()  # A model that cannot be had should stop us before any training.
    truth, present = test["class"].to_numpy(), sorted({*learning["class"], *test["class"]})
    rows, confusion = [], []
    for name, scorer in scorers.items():
        trained = train(scorer, learning, seed) if scorer.learns else TrainedScorer(scorer)
        trained = train_on_headlines(scorer, learning, seed) if scorer.learns_from_headlines else trained
        predicted, seconds = _classify(trained, list(test["text"]), present)
        # With two classes, a score of 0 takes no side: it counts as the commoner one.
        predicted[~np.isin(predicted, present)] = learning["class"].mode().max() if len(learning) else present[0]
        if len(set(predicted)) == 1:
            notice(f'"{name}" called every text {CLASSES[predicted[0]]}. Does it know their language?')
        with blaming(scorer, "to give its training loss"):
            loss = float(scorer.training_loss(trained.state))
        rows.append(
            {
                "scorer": name,
                "weighted_f1": f1_score(truth, predicted, labels=present, average="weighted", zero_division=0),
                "macro_f1": f1_score(truth, predicted, labels=present, average="macro", zero_division=0),
                "accuracy": accuracy_score(truth, predicted),
                "training_loss": loss,
                "headlines_per_second": len(test) / seconds,
            }
        )
        counts = confusion_matrix(truth, predicted, labels=range(len(CLASSES)))
        confusion += [[name, CLASSES[actual], *counts[actual]] for actual in present]
    return (
        pd.DataFrame(rows).sort_values("weighted_f1", ascending=False, kind="stable"),
        pd.DataFrame(confusion, columns=["scorer", "actual", *CLASSES]),
    )


def agreement(pairs: pd.DataFrame) -> pd.DataFrame:
    """One row for two columns of classes. Cohen's kappa is NaN where both hold one and the same class throughout."""
    first, second = pairs.to_numpy().T
    same = float(np.mean(first == second))
    by_chance = sum(float(np.mean(first == place) * np.mean(second == place)) for place in range(len(CLASSES)))
    kappa = (same - by_chance) / (1 - by_chance) if by_chance < 1 else np.nan
    return pd.DataFrame([{"texts": len(pairs), "same": same, "by_chance": by_chance, "kappa": kappa}])


def _classify(trained: TrainedScorer, texts: Sequence[str], present: list[int]) -> tuple[Ints, float]:
    """Each text's class, and the seconds that it took once the model was loaded."""
    scorer = trained.scorer
    with blaming(scorer, "on the test texts"):
        read = scorer.classifier(trained.state) if isinstance(scorer, Classifier) else scorer.bind(trained.state)
        start = perf_counter()
        result = read(texts)
        seconds = perf_counter() - start
        if isinstance(scorer, Classifier):
            return np.array(present)[finite(result, (len(texts), 3))[:, present].argmax(axis=1)], seconds
        scores = finite(result, (len(texts),))
    band = NEUTRAL_BAND if CLASSES.index("neutral") in present else 0
    positive, negative = CLASSES.index("positive"), CLASSES.index("negative")
    return np.select([scores > band, scores < -band], [positive, negative], CLASSES.index("neutral")), seconds
