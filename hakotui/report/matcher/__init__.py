"""The matcher's documents."""
