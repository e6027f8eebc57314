"""Recording an experiment's GM traffic, without changing the experiment."""
