"""The BDI paper's own fusion."""

from freight.core import Fusion, State, Window


class Gate(Fusion):
    """Leaves the signals beside the groups, and requires a forecaster whose encoders they gate."""

    gates = True

    @property
    def tells_groups_apart(self) -> bool:
        return False

    def fuse(self, state: State, window: Window) -> Window:
        return window
