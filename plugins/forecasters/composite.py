"""The base of every forecaster that is made of other forecasters."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence

from freight.core import Examples, Floats, Forecaster, InputError, State, Window, plugins_by_key
from freight.plugins.forecasters.answers import Answer
from freight.plugins.forecasters.members import Member

__all__ = ["Answer", "Composite", "Member"]


class Composite(Forecaster):
    """It asks for whatever any forecaster among its settings wants, and each is handed only its own share of that.

    A subclass says how their answers make one.
    """

    most_groups = 3  # Each forecaster inside it is asked for itself.

    @property
    def inside(self) -> Sequence[Forecaster]:
        if not (inside := [inner for _, inner in plugins_by_key(dict(self)) if isinstance(inner, Forecaster)]):
            raise InputError(f'"{self.use}" wraps other forecasters, but its settings name none.', "model.forecaster")
        return inside

    def members_in(self, state: State) -> Sequence[Member]:
        """Those whose states are under "states". Where there are several, each goes by its plugin's name."""
        names = [inner.use for inner in self.inside]
        numbered = (f"{name} {k + 1}" if names.count(name) > 1 else name for k, name in enumerate(names))
        return [
            Member(inner, name if len(names) > 1 else "") for inner, name in zip(self.inside, numbered, strict=True)
        ]

    @abstractmethod
    def combine(self, state: State, window: Window, answers: Sequence[Answer]) -> Answer:
        """From each member's answer at that window."""

    @property
    def history(self) -> int:
        return max(inner.history for inner in self.inside)

    @property
    def reach(self) -> int:
        return max(self.history, *(inner.reach for inner in self.inside))

    @property
    def recalls(self) -> int:
        return max(inner.recalls for inner in self.inside)

    @property
    def tolerates_gaps(self) -> bool:  # type: ignore[override]
        return any(inner.tolerates_gaps for inner in self.inside)

    @property
    def reads(self) -> frozenset[str]:
        return frozenset().union(*(inner.reads for inner in self.inside))

    @property
    def tells_groups_apart(self) -> bool:
        return any(inner.tells_groups_apart for inner in self.inside)

    def fewest_examples(self, horizon: int) -> int:
        return max(inner.fewest_examples(horizon) for inner in self.inside)

    def borrows(self, examples: Examples) -> bool:
        return any(inner.borrows(examples) for inner in self.inside)

    def fit(self, examples: Examples) -> State:
        return {"states": [member.fit(examples) for member in self.members_in({})]}

    def bind_answer(self, state: State) -> Callable[[Window], Answer]:
        asks = [member.bind(fit) for member, fit in self._fitted(state)]

        def combined(window: Window) -> Answer:
            if not isinstance(answer := self.combine(state, window, [ask(window) for ask in asks]), Answer):
                raise TypeError("`combine` must return an Answer, such as Answer(change)")
            return answer

        return combined

    def bind_explained(self, state: State) -> Callable[[Window], tuple[Floats, Mapping[str, Floats]]]:
        ask = self.bind_answer(state)

        def explained(window: Window) -> tuple[Floats, Mapping[str, Floats]]:
            answer = ask(window)
            return answer.forecast(window), answer.parts

        return explained

    def bind(self, state: State) -> Callable[[Window], Floats]:
        ask = self.bind_answer(state)
        return lambda window: ask(window).forecast(window)

    def predict(self, state: State, window: Window) -> Floats:
        return self.bind(state)(window)

    def explain(self, state: State, window: Window) -> Mapping[str, Floats]:
        return self.bind_answer(state)(window).parts

    def summarise(self, parts: Sequence[Mapping[str, Floats]]) -> str:
        return " ".join(filter(None, (member.summarise(parts) for member in self.members_in({}))))

    def describe(self, state: State) -> str:
        return "\n\n".join(filter(None, (member.describe(fit) for member, fit in self._fitted(state))))

    def loss_curves(self, state: State) -> Mapping[str, Sequence[float]]:
        """Those of the first member that has any."""
        return next(filter(None, (member.forecaster.loss_curves(fit) for member, fit in self._fitted(state))), {})

    def _fitted(self, state: State) -> list[tuple[Member, State]]:
        return list(zip(self.members_in(state), state["states"], strict=True))
