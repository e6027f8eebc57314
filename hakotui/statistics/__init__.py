"""Intervals and differences over blocks of related observations. Knows no runs or trials."""
