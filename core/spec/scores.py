"""A spec's named scores, and the signals that its aggregators make of them.

A score comes from a column of a news file or from a scorer, which may give several.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count, islice, product, takewhile
from pathlib import Path

from freight.core.contract.errors import InputError, located, suggest
from freight.core.contract.events import command_key
from freight.core.contract.registry import create
from freight.core.contract.stages import Aggregator, Scorer
from freight.core.spec.keys import MOST_SCORERS, ScorerFromRun, Spec
from freight.core.store.folder import current, recover
from freight.core.store.saved_states import damaged, load_outline

MOST_SCORES = 100
MOST_SIGNALS = 200  # from the news


@dataclass(frozen=True)
class Score:
    name: str
    maker: str  # the name of its scorer, which stands for all of that one's scores; or its own
    key: str  # where the spec asks for it
    source: str | None = None  # the name of the news that has it as a column. A scorer reads any.


def scorer_file(number: int) -> str:
    """The stem of a saved scorer's files. They count from 1."""
    return "scorer" if number == 1 else f"scorer-{number}"


def scorers_saved_in(run: Path, name: str | None = None) -> dict[str, Scorer]:
    """By the stem of their files, without what they learned. A name picks one."""
    found = _saved_in(run, command_key())
    picked = {stem: scorer for stem, scorer in found.items() if name in (None, scorer.scorer_name)}
    if name and not picked:
        raise InputError(
            f'{run} has saved no scorer "{name}". {suggest(name, (one.scorer_name for one in found.values()))}'
        )
    return picked


@lru_cache(maxsize=MOST_SCORERS)
def _saved_in(run: Path, _command: str) -> dict[str, Scorer]:
    """Every check of a spec asks for them, and they are read once in a command."""
    recover(run)
    paths = (run / "model" / f"{scorer_file(number)}.json" for number in count(1))
    found = {}
    for path in (next(paths), *takewhile(lambda path: current(path).is_file(), paths)):
        try:
            found[path.stem] = create(Scorer, load_outline(path)["scorer"], {"saved": True})
        except (KeyError, TypeError) as error:
            raise damaged(path, error) from error
        except ValueError as error:
            raise InputError(f"The scorer saved in {run} cannot be used here: {error}") from error
    return found


def scorers_of(spec: Spec) -> Iterator[tuple[str, Scorer]]:
    """Each after its key, also those from other runs."""
    for key, scorer in spec.model.scorers_by_key.items():
        with located(key):
            found = scorers_saved_in(scorer.run, scorer.name) if isinstance(scorer, ScorerFromRun) else {"": scorer}
        yield from ((key, one) for one in found.values())


def headline_scores(spec: Spec) -> list[Score]:
    scores = [Score(name, scorer.scorer_name, key) for key, scorer in scorers_of(spec) for name in scorer.score_names]
    for key, source in spec.sources.news_by_key.items():
        scores += [Score(name, name, f"data.{key}.score", source.called) for name in source.scores]
    if len(scores) > MOST_SCORES:
        raise InputError(f"this makes {len(scores):,} scores, and the limit is {MOST_SCORES}.", scores[-1].key)
    return scores


def names_in_reach(aggregator: Aggregator, scores: Sequence[Score], wanted: Sequence[str] = ()) -> list[str]:
    """Of the scores that its sources have: all, or those wanted. A name that is no scorer's stands for itself."""
    reached = [score for score in scores if not score.source or aggregator.reads_source(score.source)]
    picked = [name for word in wanted for name in [score.name for score in reached if score.maker == word] or [word]]
    return list(dict.fromkeys(picked or (score.name for score in reached)))


def with_one_signal_each(spec: Spec) -> Spec:
    """An aggregator that leaves several scores or weights open becomes one for each, as if written out.

    So nothing later meets such an aggregator, and a saved model needs no scorer to know its signals.
    """
    scores = headline_scores(spec) if spec.scores_headlines else []
    if len({score.name for score in scores}) < 2 and all(score.name == score.maker for score in scores):
        scores = []  # The only score needs no name, and its column may then be called otherwise tomorrow.
    each = (one for aggregator in spec.model.aggregators for one in _for_each_score(aggregator, scores))
    if len(aggregators := tuple(islice(each, MOST_SIGNALS + 1))) > MOST_SIGNALS:
        raise InputError(
            f"these make more signals than the limit of {MOST_SIGNALS}. Name fewer with `score` or `weight`.",
            "model.aggregators",
        )
    return spec.model_copy(update={"model": spec.model.model_copy(update={"aggregators": aggregators})})


def _for_each_score(aggregator: Aggregator, scores: Sequence[Score]) -> Iterator[Aggregator]:
    """A signal's name ends with its score and its weight, where there are several of those."""
    weights = names_in_reach(aggregator, scores, aggregator.its_weights) if aggregator.its_weights else []
    names = names_in_reach(aggregator, scores, aggregator.its_scores)
    names = [name for name in names if aggregator.its_scores or name not in weights]
    if not (names and aggregator.needs_scores):
        yield aggregator.model_copy(update={"its_weights": tuple(weights)})
        return
    for name, *weight in product(names, *([weights] if weights else [])):
        endings = ([name] if len(names) > 1 else []) + (weight if len(weights) > 1 else [])
        signal = "_".join([aggregator.signal, *endings]) if endings else aggregator.name
        yield aggregator.model_copy(update={"name": signal, "its_scores": (name,), "its_weights": tuple(weight)})


def check_scores(spec: Spec) -> None:
    """Refuses a name that means two scores, and an aggregator that asks for what is not there."""
    scores, sources = headline_scores(spec), [source.called for source in spec.data.news_by_key.values()]
    for place, score in enumerate(scores):
        # Several files may have a column of one name, which is then one score.
        others = (other for other in scores[:place] if not (score.source and other.source))
        earlier = (other for other in others if other.maker != score.maker or other.key != score.key)
        if taken := {name for other in earlier for name in (other.name, other.maker)} & {score.name, score.maker}:
            raise InputError(f'two scores are called "{min(taken)}". Give a scorer another `name`.', score.key)
    for aggregator in spec.model.aggregators:
        valid, problem = names_in_reach(aggregator, scores), ""
        named = (*aggregator.its_scores, *aggregator.its_weights)
        if unknown := [name for name in aggregator.its_sources if name not in sources]:
            problem = f'there is no news called "{unknown[0]}". {suggest(unknown[0], sources)}'
        elif named and not aggregator.needs_scores:
            problem = "it reads no scores. Remove `score` and `weight`, or choose another aggregator."
        elif unknown := [name for name in named if name not in valid]:
            choices = {*valid, *(score.maker for score in scores if score.name in valid)}
            problem = f'its headlines have no score "{unknown[0]}". {suggest(unknown[0], choices)}'
        elif aggregator.needs_scores and not (aggregator.its_scores or set(valid) - set(named)):
            problem = (
                "the headlines have no scores to aggregate. Name a column of scores with data.news.score, or set "
                "model.scorer. `freight plugins list` shows them all."
            )
        if problem:
            raise InputError(f'for "{aggregator.signal}", {problem}', "model.aggregators")
