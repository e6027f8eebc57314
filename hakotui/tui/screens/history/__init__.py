"""Figures plotted across runs."""
