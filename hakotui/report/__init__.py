"""Documents as blocks, their renderers, and the JSON and CSV that programs read."""
