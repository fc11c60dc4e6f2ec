"""Says what an ablation compared and how, so that its results can be read without the spec."""

from collections.abc import Mapping, Sequence

from freight.core.evaluation.formatting import listed
from freight.core.report.outlook import stages_in_words
from freight.core.spec.file import SpecFile
from freight.core.spec.keys import Backtest
from freight.core.spec.variants import BASE


def design(variants: Mapping[str, SpecFile], seeds: Sequence[int]) -> list[str]:
    """A paragraph on the backtest, and one for each variant."""
    base = variants[BASE]
    lines = [
        f"{_fitting(base.spec().backtest)} The seeds are {listed(list(map(str, seeds)))}. naive repeats the last "
        "value, and ar is a plain autoregression. Settings that are not named below have their defaults."
    ]
    for name, variant in variants.items():
        spec = variant.spec()
        stages = spec.model.model_dump(mode="json", exclude_defaults=True)
        stages.setdefault("forecaster", {"use": spec.model.forecaster.use})
        model = "; ".join(f"{kind.removesuffix('s')} {words}" for kind, words in stages_in_words(stages))
        others = [key for key in variant.changes if key not in base.changes and key.startswith(("data", "backtest"))]
        tuned = f" It tunes {listed(list(spec.tuning.grid))}." if spec.tuning else ""
        changed = f" It also changes {listed(others)}." if others else ""
        lines.append(f"{name} has {model}.{tuned}{changed}")
    return lines


def _fitting(backtest: Backtest) -> str:
    when = "once, at the first origin" if backtest.refit == "never" else f"anew every {backtest.refit:,} origins"
    periods = f"the newest {backtest.window:,}" if backtest.window else "all"
    return f"Each model is fitted {when}, on {periods} periods up to then."
