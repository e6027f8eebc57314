"""Runs on disk, read into one shape."""
