"""Searching every watched run."""
