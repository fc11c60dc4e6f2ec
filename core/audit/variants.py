"""The audit's steps, for the spec and for each variant of its ablation."""

from collections.abc import Callable
from dataclasses import replace

from freight.core.audit.alteration import Finding, audit
from freight.core.audit.outside import Search, added_plugins
from freight.core.audit.result import Audit
from freight.core.clock import today
from freight.core.contract.errors import InputError, PluginError
from freight.core.contract.events import tracked
from freight.core.contract.registry import is_unpackaged
from freight.core.engine.default_jobs import workers_for
from freight.core.engine.desk import Desk
from freight.core.engine.jobs import Workers
from freight.core.engine.text.choice import scored_histories
from freight.core.history.history import Histories
from freight.core.runs.opening import tuned_desk
from freight.core.sources.read import Reader, reading_once
from freight.core.spec.combination import checked_spec
from freight.core.spec.file import SpecFile
from freight.core.spec.variants import at_each_horizon, variants_of

ALTERED = "Every stage's work up to each origin, with all that became known later altered."
UNSEEN = "What a pretrained model knows, settings that were chosen with hindsight, and dates that a file gets wrong."


def audit_spec(file: SpecFile, count: int, jobs: int | None, scheduler: str | None) -> Audit:
    if count < 2:
        raise InputError("An audit needs two origins at least.")
    read = reading_once(today())
    variants = _variants_at_each_horizon(file)
    several = len(variants) > 1
    findings: list[Finding] = []
    unfinished: list[str] = []
    covered, not_covered = [ALTERED], [UNSEEN]
    for name in tracked("Auditing the variants", list(variants)) if several else variants:
        try:
            with variants[name].locating():
                audited = _audit_variant(variants[name], read, count, jobs, scheduler)
        except (InputError, PluginError) as error:
            if not findings:  # It is the spec itself that cannot run.
                raise
            audited = Audit([], [], [], unfinished=[str(error)])
        findings += [replace(found, variant=name) for found in audited]
        covered += audited.covered
        not_covered += audited.not_covered
        unfinished += [f'In the variant "{name}": {reason}' if several else reason for reason in audited.unfinished]
    return Audit(findings, list(dict.fromkeys(covered)), list(dict.fromkeys(not_covered)), unfinished)


def _variants_at_each_horizon(file: SpecFile) -> dict[str, SpecFile]:
    with file.locating():
        horizons = {
            at_horizon.spec().backtest.horizon: at_horizon for at_horizon in at_each_horizon(file, checked_spec(file))
        }
        return {
            f"{name}, horizon {horizon}" if len(horizons) > 1 else name: variant
            for horizon, at_horizon in horizons.items()
            for name, variant in variants_of(at_horizon, checked_spec(at_horizon)).items()
        }


def _audit_variant(file: SpecFile, read: Reader, count: int, jobs: int | None, scheduler: str | None) -> Audit:
    def reopen(alter: Callable[[Histories], Histories]) -> Desk:
        return tuned_desk(file, lambda spec: alter(read(spec)), Workers())

    desk = tuned_desk(file, read, Workers())
    desk.point_out_outside_scores()
    published = read(desk.spec)
    scored = scored_histories(desk)[0]
    outside = any(source.score for source in desk.spec.sources.news_by_key.values())
    limits = ["Scores that were made elsewhere."] if outside and desk.spec.scores_headlines else []
    if not (added := added_plugins(desk)):
        with workers_for(desk, jobs, scheduler) as workers:
            return Audit(audit(desk, published, reopen, count, workers), [], limits)
    # An added plugin is audited in one process, where whatever it keeps from one fit to the next will show.
    search = Search(desk, {name: replace(history, news=scored[name].news) for name, history in published.items()})
    if found := search.on_real_data():
        return Audit([found], [], limits)
    findings = audit(desk, published, reopen, count)
    if not any(finding.stage for finding in findings) and (found := search.on_altered_data()):
        findings[0] = found  # Both are of the first origin.
    limits += ["What an added plugin takes from a database or a service, or takes care to hide."]
    if any(map(is_unpackaged, added)):
        limits += ["What a notebook or a script worked out for its plugins before the audit."]
    return Audit(findings, search.covered, limits + search.not_covered, search.unfinished)
