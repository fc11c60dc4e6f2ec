"""For the referee: tuning, ablations and the look-ahead audit."""
