"""What an audit found, and what it could not look at."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import pandas as pd

from freight.core.audit.alteration import Finding
from freight.core.spec.variants import BASE


@dataclass(frozen=True, repr=False)
class Audit:
    """It is true if it passed, so `assert freight.audit(spec)` guards a pipeline. It iterates over its findings."""

    findings: list[Finding]  # one for each origin of each variant that was tested
    covered: list[str]
    not_covered: list[str]
    unfinished: list[str] = field(default_factory=list)  # why some of its checks could not be made

    @property
    def passed(self) -> bool:
        return not (self.unfinished or any(found.stage for found in self.findings))

    @property
    def table(self) -> pd.DataFrame:
        """The findings, with the variant's name if there are several."""
        rows = [(finding.variant, finding.origin, finding.reason, _result(finding)) for finding in self.findings]
        table = pd.DataFrame(rows, columns=["variant", "origin", "chosen as", "result"])
        return table if self._variants != [BASE] else table.drop(columns="variant")

    @property
    def verdict(self) -> list[str]:
        """The first problem of each variant, or else that there is none and how far that goes."""
        if self.passed:
            origins, count = len({finding.origin for finding in self.findings}), len(self._variants)
            in_variants = f", in {count} variants" if count > 1 else ""
            passed = f"No look-ahead found at {origins} origins{in_variants}."
            return [passed, "Covered:", *_bullets(self.covered), "Not covered:", *_bullets(self.not_covered)]
        problems: dict[str, str] = {}
        for found in self.findings:
            if found.stage:
                problems.setdefault(found.variant, found.problem)
        places = {name: "" if self._variants == [BASE] else f' in the variant "{name}"' for name in problems}
        return [
            *(f"Look-ahead found{places[name]}. {problem}" for name, problem in problems.items()),
            *(f"The audit is incomplete, and so has not passed. {reason}" for reason in self.unfinished),
        ]

    @property
    def _variants(self) -> list[str]:
        return list(dict.fromkeys(finding.variant for finding in self.findings))

    def __bool__(self) -> bool:
        return self.passed

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def __repr__(self) -> str:
        return "\n".join([self.table.to_string(index=False), "", *self.verdict])


def _result(found: Finding) -> str:
    if not found.stage:
        return "identical"
    return f"failed: {found.stage}" + (f" ({', '.join(found.plugins)})" if found.plugins else "")


def _bullets(sentences: list[str]) -> list[str]:
    return [f"- {sentence}" for sentence in sentences]
