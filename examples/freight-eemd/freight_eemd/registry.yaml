decomposer:
  eemd:
    class: freight_eemd:Eemd
    summary: Ensemble empirical mode decomposition by PyEMD, with a fixed number of modes.
