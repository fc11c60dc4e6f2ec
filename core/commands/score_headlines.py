"""`freight text score`: each headline with the score that a run of the spec would give it."""

from freight.core.commands.clock import today
from freight.core.commands.experiments import saved_scorer
from freight.core.contract.errors import InputError
from freight.core.engine.experiment import Experiment
from freight.core.engine.task import Task
from freight.core.engine.text.choice import scored_history
from freight.core.sources.read import read_history
from freight.core.spec.combination import check_scorer
from freight.core.spec.file import SpecFile
from freight.core.store.csv_files import csv_text


def score_headlines(file: SpecFile) -> str:
    """The date, text and score of each headline, as CSV."""
    with file.locating():
        check_scorer(spec := file.spec())
        if not (spec.model.scorer or (spec.data.news and spec.data.news.score)):
            raise InputError("there is nothing to score with. Set data.news and model.scorer.", "model")
        history = read_history(spec, today(), {})
        experiment = Experiment(spec, history, Task.of(spec.backtest, history.target), saved_scorer(spec))
        news = scored_history(experiment, always=True)[0].news
    assert news is not None
    return csv_text(news[["day", "written", "score"]].set_axis(["date", "text", "score"], axis=1))
