"""Suggestions for blocked targets, and the worlds' gaps."""
