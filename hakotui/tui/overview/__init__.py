"""The tabs of the run overview."""
