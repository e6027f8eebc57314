"""Checks on whether a run's figures can be trusted. Importing a module registers its checks."""

from hakotui.analysis.findings import (
    ending,  # noqa: F401
    experiment,  # noqa: F401
    files,  # noqa: F401
    turns,  # noqa: F401
)
from hakotui.analysis.findings import ending as llm  # noqa: F401
from hakotui.analysis.findings import experiment as conditions  # noqa: F401
from hakotui.analysis.findings import files as totals  # noqa: F401
from hakotui.analysis.findings import turns as dialogue  # noqa: F401
from hakotui.analysis.findings.ending import CANNOT_PASS
from hakotui.analysis.findings.registry import CHECKS, Finding, Subject, find_all

__all__ = ["CANNOT_PASS", "CHECKS", "Finding", "Subject", "find_all"]
