"""From a spec's file to its desk, with the scorers that it may take from other runs."""

from freight.core.contract.errors import located
from freight.core.engine.desk import Desk
from freight.core.engine.jobs import Workers
from freight.core.engine.text.trained import TrainedScorer
from freight.core.evaluation.tuning import tuned
from freight.core.runs.model import load_scorers
from freight.core.sources.read import Reader
from freight.core.spec.combination import checked_spec
from freight.core.spec.file import SpecFile
from freight.core.spec.keys import ScorerFromRun, Spec


def open_desk(file: SpecFile, read: Reader) -> Desk:
    spec = checked_spec(file)
    with file.locating():
        return Desk.of(spec, read(spec), scorers_from_runs(spec))


def scorers_from_runs(spec: Spec) -> dict[str, TrainedScorer]:
    """By name."""
    saved: dict[str, TrainedScorer] = {}
    for key, given in spec.model.scorers_by_key.items():
        if isinstance(given, ScorerFromRun):
            with located(key):
                saved |= {trained.scorer.scorer_name: trained for trained in load_scorers(given.run, given.name)}
    return saved


def tuned_desk(file: SpecFile, read: Reader, workers: Workers) -> Desk:
    """With the settings of the best candidate, if the spec has `tuning`. One choice serves all of its targets."""
    return tuned(open_desk(file, read), file, read, workers, open_desk)
