"""From a spec's file to its desk, with the scorer that it may take from another run."""

from freight.core.contract.errors import located
from freight.core.engine.desk import Desk
from freight.core.engine.jobs import Workers
from freight.core.engine.text.trained import TrainedScorer
from freight.core.evaluation.tuning import tuned
from freight.core.runs.model import load_scorer
from freight.core.sources.read import Reader
from freight.core.spec.combination import checked_spec
from freight.core.spec.file import SpecFile
from freight.core.spec.keys import ScorerFromRun, Spec


def open_desk(file: SpecFile, read: Reader) -> Desk:
    spec = checked_spec(file)
    with file.locating():
        return Desk.of(spec, read(spec), scorer_from_run(spec))


@located("model.scorer")
def scorer_from_run(spec: Spec) -> TrainedScorer | None:
    return load_scorer(spec.model.scorer.run) if isinstance(spec.model.scorer, ScorerFromRun) else None


def tuned_desk(file: SpecFile, read: Reader, workers: Workers) -> Desk:
    """With the settings of the best candidate, if the spec has `tuning`. One choice serves all of its targets."""
    return tuned(open_desk(file, read), file, read, workers, open_desk)
