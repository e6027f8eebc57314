"""A guided ORT trial."""
