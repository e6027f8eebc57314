"""The kinds of entry that the metric table can hold, and how each is worked out."""
