"""The default calibrator."""

from freight.core import Calibrator, Spread, TrackRecord


class Adaptive(Calibrator):
    """Each miss widens its own tail, and each hit narrows it. Steps move together as their errors have."""

    def spread(self, record: TrackRecord) -> Spread:
        # Every spec that is read makes this plugin, and should not wait for pandas.
        from freight.plugins.calibrators.corrections import adaptive_spread

        return adaptive_spread(record)
