"""From a run's turns to flags, figures, gates and findings, and across runs to comparisons."""
