"""`freight text score`: each headline with the score that a run of the spec would give it."""

from freight.core.clock import today
from freight.core.contract.errors import InputError
from freight.core.engine.desk import Desk
from freight.core.engine.target import Target
from freight.core.engine.task import Task
from freight.core.engine.text.choice import scored_histories
from freight.core.history.history import Histories
from freight.core.runs.opening import scorer_from_run
from freight.core.sources.read import read_histories
from freight.core.spec.combination import check_scorer
from freight.core.spec.file import SpecFile
from freight.core.store.csv_files import csv_text


def score_headlines(file: SpecFile) -> str:
    """The date, text and score of each headline, as CSV."""
    histories, earliest = scored_news(file)
    news = histories[earliest].news
    assert news is not None
    return csv_text(news[["day", "written", "score"]].set_axis(["date", "text", "score"], axis=1))


def scored_news(file: SpecFile) -> tuple[Histories, str]:
    """Each target's history with its headlines scored, and the name of the target whose backtest starts first."""
    with file.locating():
        check_scorer(spec := file.spec())
        if not (spec.model.scorer or (spec.data.news and spec.data.news.score)):
            raise InputError("there is nothing to score with. Set data.news and model.scorer.", "model")
        histories = read_histories(spec, today(), {})
        backtest = spec.backtest.model_copy(update={"horizon": 1})  # Only its first origin matters to a scorer.
        targets = {
            name: Target.of(spec, history, Task.of(backtest, history.target)) for name, history in histories.items()
        }
        desk = Desk(spec, targets, scorer_from_run(spec))
        return scored_histories(desk, always=True)[0], desk.earliest.name
