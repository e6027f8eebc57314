"""The Off-topic Return Test."""
