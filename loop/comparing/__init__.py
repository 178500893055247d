"""`crackloop compare`: the experiments of the paper, on any dataset."""
