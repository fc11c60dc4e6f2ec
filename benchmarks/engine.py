"""A way into the engine, for what the public functions do not offer: one stage, or a fit at any origin."""

from freight.core.commands.clock import today
from freight.core.commands.experiments import open_experiment
from freight.core.contract.views import Fold
from freight.core.engine.experiment import Experiment
from freight.core.engine.pipeline import Pipeline
from freight.core.engine.text.choice import scored_history
from freight.core.sources.read import reading_once
from freight.core.spec.file import SpecFile


def experiment_of(file: SpecFile) -> Experiment:
    return open_experiment(file, reading_once(today()))


def pipeline_of(experiment: Experiment) -> Pipeline:
    return Pipeline.of(experiment, scored_history(experiment)[0])


def fold_at(pipeline: Pipeline, origin: int) -> Fold:
    """The examples that a fit at this origin may learn from."""
    return pipeline.task.at(origin, origin).folds(pipeline.target)[0]
