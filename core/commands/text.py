"""`freight text`: scores headlines, checks a scorer against the moves that they report, and ranks scorers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from freight.core.clock import today
from freight.core.contract.errors import InputError
from freight.core.contract.registry import create
from freight.core.contract.stages import Scorer
from freight.core.engine.desk import Desk
from freight.core.engine.target import Target
from freight.core.engine.task import Task
from freight.core.engine.text.choice import scored_histories
from freight.core.engine.text.labels import distinct
from freight.core.evaluation.moves import MoveCheck, move_check
from freight.core.evaluation.scorers import Split, agreement, train_and_test
from freight.core.history.cutoff import Cutoff
from freight.core.history.headlines import score_column, scores_in
from freight.core.history.history import Histories
from freight.core.report.document import Document
from freight.core.report.scorers import scorers_tables
from freight.core.runs.opening import scorers_from_runs
from freight.core.sources.labels import read_label_pairs, read_labels
from freight.core.sources.read import read_histories
from freight.core.spec.combination import check_scorer
from freight.core.spec.file import SpecFile, from_command_line
from freight.core.spec.scores import headline_scores
from freight.core.spec.sources import LabelsSource
from freight.core.store.csv_files import csv_text, write_tables
from freight.core.store.folder import output_folder, writing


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
    learning, test = split.of(distinct(read_labels(source, Cutoff())[0]), str(source.path))
    table, confusion = train_and_test(scorers, learning, test, split.seed)
    with writing(folder, "text compare", Path() if source.path.is_url else file) as draft:
        write_tables(draft, {"scorers": table, "confusion": confusion})
    how = f"from {split.test_from} on" if split.test_from else "drawn at random"
    words = f"{len(learning):,} texts for training and validation, and {len(test):,} {how} for the test"
    return ScorerComparison(table, confusion, words, folder)


def label_agreement(labels: str, columns: Sequence[str]) -> pd.DataFrame:
    return agreement(read_label_pairs(from_command_line(labels, LabelsSource.model_validate, "LABELS"), columns))


def check_moves(file: SpecFile, published: str) -> list[MoveCheck]:
    """A check for each target and each score, but for mere weights.

    A headline reports the newest value that was published before it.
    """
    # With the time of publication as the cut-off, a headline counts for the day after the one that it reports.
    file = file.changed({"backtest.cutoff": published}, "--published")
    histories = _scored_news(file)[0]
    with file.locating():
        spec = file.spec()
        weights = {name for aggregator in spec.model.aggregators for name in aggregator.its_weights}
        names = dict.fromkeys(score.name for score in headline_scores(spec) if score.name not in weights)
        return [move_check(history, name) for history in histories.values() for name in names or weights]


def score_headlines(file: SpecFile) -> str:
    """The date, text and scores of each headline, as CSV. Several scores go by their names, and so do sources."""
    histories, earliest = _scored_news(file)
    news = histories[earliest].news
    assert news is not None
    names, source = scores_in(news), ["source"] if news["source"].nunique() > 1 else []
    table = news[["day", *source, "written", *map(score_column, names)]]
    return csv_text(table.set_axis(["date", *source, "text", *(names if len(names) > 1 else ["score"])], axis=1))


def _scored_news(file: SpecFile) -> tuple[Histories, str]:
    """Each target's history with its headlines scored, and the name of the target whose backtest starts first."""
    with file.locating():
        check_scorer(spec := file.spec())
        if not headline_scores(spec):
            raise InputError("there is nothing to score with. Set data.news and model.scorer.", "model")
        histories = read_histories(spec, today(), {})
        backtest = spec.backtest.model_copy(update={"horizon": 1})  # Only its first origin matters to a scorer.
        targets = {
            name: Target.of(spec, history, Task.of(backtest, history.target)) for name, history in histories.items()
        }
        desk = Desk(spec, targets, scorers_from_runs(spec))
        return scored_histories(desk, always=True)[0], desk.earliest.name
