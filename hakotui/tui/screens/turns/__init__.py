"""Stepping through turns."""
