"""Going through a run's turns: issues, search, retry groups, differences and notes."""
