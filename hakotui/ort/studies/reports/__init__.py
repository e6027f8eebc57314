"""A study as Markdown, JSON, CSV and plain text."""
