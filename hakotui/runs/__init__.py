"""Runs on disk, read into one shape. Only this package knows file layouts."""
