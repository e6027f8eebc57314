"""Recordings of a runner's traffic: their format, their capture, and the turns they hold."""
