"""Keeping every run in the watched folders current, off the screen's thread."""
