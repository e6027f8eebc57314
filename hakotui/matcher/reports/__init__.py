"""The matcher's results as text, Markdown and JSON."""
