"""From a run's turns to figures, gates and findings."""
