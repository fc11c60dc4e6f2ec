# An EEMD-GRU on monthly iron ore, like the one that the iron ore paper cites, but decomposed at each origin.
data:
  target: "${FREIGHT_DATA}/prices/iron_ore_monthly.csv"
model:
  decomposer: {use: eemd, modes: 4, window: 48}
  forecaster: {use: recurrent, encoder: bigru, lookback: 12, units: 16, decoder_units: 32, relative: true}
backtest:
  horizon: 3
