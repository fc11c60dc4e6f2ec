"""Ranks scorers on labelled texts that they have not seen."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, confusion_matrix, f1_score

from freight.core.contract.checks import blaming, finite
from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.registry import create
from freight.core.contract.stages import Classifier, Scorer
from freight.core.contract.views import CLASSES, Ints
from freight.core.engine.text.labels import distinct, hold_out
from freight.core.engine.text.trained import TrainedScorer, train
from freight.core.history.cutoff import Cutoff
from freight.core.report.document import Document
from freight.core.report.scorers import scorers_tables
from freight.core.sources.labels import read_labels
from freight.core.spec.file import from_command_line
from freight.core.spec.sources import LabelsSource
from freight.core.store.csv_files import write_tables
from freight.core.store.folder import output_folder, writing

NEUTRAL_BAND = 1 / 3  # splits [-1, 1] into three equal parts


@dataclass(frozen=True)
class Split:
    test_from: dt.date | None = None  # by default, a tenth of each class is tested
    train_rows: int | None = None  # the size of a sample from the other side
    test_rows: int | None = None
    seed: int = 0


@dataclass(frozen=True)
class ScorerComparison:
    scorers: pd.DataFrame  # a row for each scorer, best first
    confusion: pd.DataFrame  # a row for each scorer and true class, a column for each predicted class
    split: str  # in words
    folder: Path

    @property
    def summary(self) -> Document:
        """What the command prints."""
        return Document("", [self.split, *scorers_tables(self.scorers, self.confusion), f"Saved in {self.folder}"])


def compare_scorers(labels: str, names: Sequence[str], split: Split, out: Path | None = None) -> ScorerComparison:
    """Train and test every scorer on one split. The file and the scorers are written as in a spec."""
    source = from_command_line(labels, LabelsSource.model_validate, "LABELS")
    scorers = {name: from_command_line(name, partial(create, Scorer), "--scorer") for name in names}
    file = Path(source.path.written)
    folder = output_folder(out, f"scorers-{Path(source.path.name).stem}", "text compare", file)
    learning, test = _split(distinct(read_labels(source, Cutoff())[0]), source, split)
    table, confusion = _train_and_test(scorers, learning, test, split.seed)
    with writing(folder, "text compare", Path() if source.path.is_url else file) as draft:
        write_tables(draft, {"scorers": table, "confusion": confusion})
    how = f"from {split.test_from} on" if split.test_from else "drawn at random"
    words = f"{len(learning):,} texts for training and validation, and {len(test):,} {how} for the test"
    return ScorerComparison(table, confusion, words, folder)


def _train_and_test(
    scorers: dict[str, Scorer], learning: pd.DataFrame, test: pd.DataFrame, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    for scorer in scorers.values():
        with blaming(scorer, "to load"):
            scorer.revision()  # A model that cannot be had should stop us before any training.
    truth, present = test["class"].to_numpy(), sorted({*learning["class"], *test["class"]})
    rows, confusion = [], []
    for name, scorer in scorers.items():
        trained = train(scorer, learning, seed) if scorer.learns else TrainedScorer(scorer)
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


def _split(labels: pd.DataFrame, source: LabelsSource, split: Split) -> tuple[pd.DataFrame, pd.DataFrame]:
    if split.test_from is None:
        learning, test = hold_out(labels, 0.1, split.seed)
    elif "day" in labels:
        later = labels["day"] >= np.datetime64(split.test_from)
        learning, test = labels[~later], labels[later]
    else:
        raise InputError(f"{source.path} has no column of dates, so it cannot be split with --test-from.")
    if test.empty:
        raise InputError(f"{source.path}: no text is left for the test. Add labels, or test from earlier on.")
    return _sample(learning, split.train_rows, split.seed), _sample(test, split.test_rows, split.seed)


def _sample(labels: pd.DataFrame, rows: int | None, seed: int) -> pd.DataFrame:
    if rows is None or rows >= len(labels):
        return labels
    return labels.sample(rows, random_state=np.random.default_rng(seed)).sort_index()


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
