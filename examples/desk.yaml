# The desk benchmark: three vessel classes with their forward curves, and the index that tracks them.
data:
  targets:
    capesize:
      label: Capesize
      path: ${FREIGHT_DATA}/prices/capesize_rate.csv
      unit: $/day
      curve: ${FREIGHT_DATA}/curves/capesize.csv
    panamax:
      label: Panamax
      path: ${FREIGHT_DATA}/prices/panamax_rate.csv
      unit: $/day
      curve: ${FREIGHT_DATA}/curves/panamax.csv
    supramax:
      label: Supramax
      path: ${FREIGHT_DATA}/prices/supramax_rate.csv
      unit: $/day
      curve: ${FREIGHT_DATA}/curves/supramax.csv
    bdi:
      label: Baltic Dry Index
      path: ${FREIGHT_DATA}/prices/bdi.csv
      tracks: {capesize: 0.04, panamax: 0.03, supramax: 0.03}
    # spread: {label: Capesize less Panamax, unit: $/day, tracks: {capesize: 1, panamax: -1}}  # no part of the benchmark
backtest:
  start: 2020-01-01
  horizon: 14
  refit: 250
  contracts: [M+0, M+1, M+2, Q+1]
report: {title: Dry bulk morning note}
ablation:                      # for `freight ablate`: what do the curves and the other classes add?
  variants:
    no-curve: {data.targets.capesize.curve: null, data.targets.panamax.curve: null, data.targets.supramax.curve: null}
    no-other-classes: {model.forecaster.other_targets: false, model.forecaster.use: auto}
    no-learning-across: {model.forecaster.learn_across: false, model.forecaster.use: auto}
