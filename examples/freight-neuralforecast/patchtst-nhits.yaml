# PatchTST against NHITS on weekly means of the BDI. Run it with `freight ablate`.
data:
  target: {path: "${FREIGHT_DATA}/prices/bdi.csv", average: weekly, start: 2009-01-01}
model:
  forecaster: {use: neuralforecast, model: PatchTST, lookback: 52, params: {max_steps: 100, windows_batch_size: 64}}
backtest:
  horizon: 4
  start: 2020-01-01
ablation:
  variants:
    NHITS: {model.forecaster.model: NHITS}
