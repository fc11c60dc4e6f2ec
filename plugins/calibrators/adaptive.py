"""The default calibrator."""

from freight.core import Calibrator, Spread, TrackRecord


class Adaptive(Calibrator):
    """Recent volatility, sized by the errors at each step, and corrected by the misses of each tail."""

    def spread(self, record: TrackRecord) -> Spread:
        # Every spec that is read makes this plugin, and should not wait for pandas.
        from freight.plugins.calibrators.spread import adaptive_spread

        return adaptive_spread(record)
