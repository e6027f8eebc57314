"""Studies: many trials from one preregistered plan."""
