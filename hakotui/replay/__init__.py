"""Sending a run's steps to a GM again, and playing out the turns that it blocks."""
