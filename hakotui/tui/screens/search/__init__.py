"""Searching every run."""
