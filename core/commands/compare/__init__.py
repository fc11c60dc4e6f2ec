"""`freight compare`: forecasts made anywhere, scored on the origins that they share."""
