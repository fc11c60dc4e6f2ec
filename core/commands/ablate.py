"""`freight ablate`: every variant with every seed, on the same origins, for each target and horizon."""

from pathlib import Path

import pandas as pd

from freight.core.clock import today
from freight.core.commands.comparisons import Comparison
from freight.core.contract.events import EventLog, notice, send
from freight.core.engine.desk import Desk
from freight.core.engine.hindsight import hindsight_note
from freight.core.engine.jobs import started_workers
from freight.core.evaluation.ablation import Backtests, backtest_all, contests_at
from freight.core.evaluation.standings import Standings
from freight.core.report.comparison.design import design
from freight.core.report.outlook import making_figures
from freight.core.runs.opening import open_desk, tuned_desk
from freight.core.runs.record import resolved_spec, write_record
from freight.core.runs.tables import as_stored, joined
from freight.core.sources.read import reading_once
from freight.core.spec.combination import checked_spec
from freight.core.spec.file import SpecFile
from freight.core.spec.variants import BASE, at_each_horizon, variants_of
from freight.core.store.folder import output_folder, writing

ONE_SEED = (
    "Each variant ran with one seed, so the tests leave out any chance in its training. For networks and forests, that "
    "can decide the ranking. List several in ablation.seeds, or one if no variant involves chance."
)


class Ablation(Comparison):
    """The comparison of a spec's variants."""

    stem, heading = "ablation", "variant"


def ablate_spec(file: SpecFile, out: Path | None, jobs: int, scheduler: str | None, log: EventLog) -> Ablation:
    with file.locating():
        spec, read = checked_spec(file), reading_once(today())
        variants = [variants_of(at_horizon, checked_spec(at_horizon)) for at_horizon in at_each_horizon(file, spec)]
        folder = output_folder(out, f"{spec.name}-ablation", "ablate", file.path)
        seeds = list(dict.fromkeys(spec.ablation.seeds if spec.ablation else ())) or [spec.seed]
        horizons = [Backtests(open_desk(files[BASE], read), files, seeds) for files in variants]
        base = horizons[0].base
        base.point_out_outside_scores()
        with started_workers(jobs, scheduler) as workers:
            backtest_all(horizons, lambda variant: tuned_desk(variant, read, workers), workers)
    if len(variants[0]) > 1 and not (spec.ablation and spec.ablation.seeds):
        notice(ONE_SEED)
    standings = Standings.of(contests_at(horizons))
    arms = [_record(name, desk) for backtests in horizons for (name, _), desk in backtests.desks.items()]
    with writing(folder, "ablate", file.path) as draft:
        record = write_record(draft, base, log, {}, variants=arms)
        sections = {"How the base was made": making_figures(record.spec, {})}
        preface = design(base, variants[0], seeds)
        result = Ablation.written(draft, folder, f"{spec.name}: ablation", standings, log.notices, preface, sections)
    send("freight_finished", folder=folder)
    return result


def _record(variant: str, desk: Desk) -> dict[str, object]:
    """What run.json keeps of one variant with one seed."""
    hindsight = {"hindsight": hindsight_note(desk.spec)} if desk.spec.backtest.hindsight else {}
    tuning = as_stored(joined({name: {"tuning": table} for name, table in desk.tuning.items()}))
    spec = {key: value for key, value in resolved_spec(desk.spec, desk).items() if key != "ablation"}
    return {
        "variant": variant,
        **hindsight,
        "spec": spec,
        "tuning": tuning.get("tuning", pd.DataFrame()).to_dict("records"),
    }
