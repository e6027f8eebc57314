"""A seeded, simulated experiment. No LLM or GM is involved."""
