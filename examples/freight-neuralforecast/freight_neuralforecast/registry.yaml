forecaster:
  neuralforecast:
    class: freight_neuralforecast:Neuralforecast
    summary: PatchTST, NHITS or another of neuralforecast's models, by name.
