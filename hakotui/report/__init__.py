"""Results as JSON, plain text, Markdown and CSV."""
