"""The list of past alerts."""
