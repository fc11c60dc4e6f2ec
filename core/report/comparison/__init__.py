"""The tables, the figures and the files of an ablation or a comparison."""
