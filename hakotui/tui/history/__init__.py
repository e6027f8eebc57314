"""Any metric over the runs."""
