"""Sessions read as a script."""
