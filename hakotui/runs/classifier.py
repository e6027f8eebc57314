"""Reducing turns to outcomes."""

from hakotui.runs.outcome import COUNTED_FIELDS, Classifier

__all__ = ["COUNTED_FIELDS", "Classifier"]
