"""Trials as text, Markdown and JSON."""
