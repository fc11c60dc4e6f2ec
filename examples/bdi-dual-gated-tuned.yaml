# The dual-gated network as good as we could honestly make it, on the BDI benchmark's origins.
# These settings were chosen on 2015 to 2019. There, every variant with a decomposer did worse, so it has none.
data:
  target: {path: "${FREIGHT_DATA}/prices/bdi.csv", calendar: baltic}   # all 25 years
model:
  forecaster:
    use: dual-gated
    relative: true     # changes as shares of the level, so that 2008 and 2016 teach the same thing
    season: 8
    seeds: 3
    units: 32
    decoder_units: 64
    batch_size: 64
    validation: 0.1
    epochs: 20
    patience: 4
backtest:
  horizon: 14
  start: 2020-01-01
  refit: 250
