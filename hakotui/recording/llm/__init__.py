"""The LLM calls in a recording, and the turns that they belong to."""
