"""Checks on whether a run's figures can be trusted. Importing a module registers its checks."""

from hakotui.metrics.findings import (  # noqa: F401
    conditions,
    dialogue,
    ending,
    experiment,
    files,
    llm,
    totals,
    turns,
)
from hakotui.metrics.findings.ending import CANNOT_PASS
from hakotui.metrics.findings.finding import Finding
from hakotui.metrics.findings.registry import CHECKS, Subject, find_all

__all__ = ["CANNOT_PASS", "CHECKS", "Finding", "Subject", "find_all"]
