"""The names and keys of a run's files: one module for each kind of file."""
