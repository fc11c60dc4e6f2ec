"""A way into the engine, for what the public functions do not offer: one stage, or a fit at any origin."""

from freight.core.clock import today
from freight.core.engine.desk import Desk
from freight.core.engine.models import with_models
from freight.core.engine.pipeline import Pipeline
from freight.core.engine.text.choice import scored_histories
from freight.core.runs.opening import open_desk
from freight.core.sources.read import reading_once
from freight.core.spec.file import SpecFile


def desk_of(file: SpecFile) -> Desk:
    return open_desk(file, reading_once(today()))


def pipeline_of(desk: Desk) -> Pipeline:
    """Of its first target."""
    return next(with_models(desk, scored_histories(desk)[0])).model
