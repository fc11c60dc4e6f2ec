"""What the forecasters that are made of other forecasters share."""

from abc import abstractmethod
from collections.abc import Sequence

from freight.core import Examples, Floats, Forecaster, Layout, State, Window

Inner = Forecaster


class Composite(Forecaster):
    """It needs whatever any of the forecasters inside it needs. A subclass gives `fit` and `bind`."""

    @property
    @abstractmethod
    def inside(self) -> Sequence[Forecaster]: ...

    @property
    def history(self) -> int:
        return max(inner.history for inner in self.inside)

    @property
    def reach(self) -> int:
        return max(inner.reach for inner in self.inside)

    @property
    def reads(self) -> frozenset[str]:
        return frozenset().union(*(inner.reads for inner in self.inside))

    @property
    def tells_groups_apart(self) -> bool:
        return any(inner.tells_groups_apart for inner in self.inside)

    def check(self, layout: Layout) -> None:
        for inner in self.inside:
            inner.check(layout)

    def fewest_examples(self, horizon: int) -> int:
        return max(inner.fewest_examples(horizon) for inner in self.inside)

    def borrows(self, examples: Examples) -> bool:
        return any(inner.borrows(examples) for inner in self.inside)

    def predict(self, state: State, window: Window) -> Floats:
        return self.bind(state)(window)
