"""The few words that verdicts and notices share with reports, and the names of the intervals' columns."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby


def p_text(p: float) -> str:
    if math.isnan(p):
        return "too few origins to test"
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def plural(noun: str, count: int) -> str:
    return f"{noun}s" if count > 1 else noun


def listed(items: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def steps_text(steps: list[int]) -> str:
    """Such as "steps 1 to 3, 7"."""
    runs = [[step for _, step in run] for _, run in groupby(enumerate(steps), lambda pair: pair[1] - pair[0])]
    spans = (f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)
    return f"{plural('step', len(steps))} {', '.join(spans)}"


def levels_of(columns: Iterable[object]) -> list[float]:
    """The levels of the intervals among these columns, such as 80 for "lower_80". A rival's may be 97.5."""
    written = (name.removeprefix("lower_") for name in map(str, columns) if name.startswith("lower_"))
    return [int(level) if level.isdigit() else float(level) for level in written]


def main_level(columns: Iterable[object]) -> int:
    """The level of a run's to show where there is room for one interval only."""
    return int(min(levels_of(columns), key=lambda level: abs(level - 80)))
