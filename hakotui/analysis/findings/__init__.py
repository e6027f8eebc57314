"""Checks on whether a run's figures can be trusted. A new one is a function, listed in `CHECKS`."""

from dataclasses import replace

from hakotui.analysis.findings import ending, experiment, files, turns
from hakotui.analysis.findings.finding import Check, Finding, Subject

__all__ = ["CANNOT_PASS", "CHECKS", "Finding", "Subject", "find_all"]

CANNOT_PASS = "gate_3a_cannot_pass"
# By code, in the order in which findings of equal weight are listed, in JSON too.
CHECKS: dict[str, Check] = {
    "condition_without_turns": experiment.condition_without_turns,
    "turns_outside_gates": experiment.turns_outside_gates,
    "pooling_changes_verdict": experiment.pooling_changes_verdict,
    "silent_turns": turns.silent_turns,
    "cut_turns": turns.cut_turns,
    "degenerate_dialogue": turns.degenerate_dialogue,
    "failed_conversations": turns.failed_conversations,
    "void_scores": turns.void_scores,
    "rule_timed_out": turns.rule_timed_out,
    CANNOT_PASS: ending.gate_3a_cannot_pass,
    "gm_crash": ending.gm_crash,
    "schema_error": ending.schema_error,
    "run_cut_short": ending.run_cut_short,
    "end_not_seen": ending.end_not_seen,
    "run_went_stale": ending.run_went_stale,
    "recording_gap": ending.recording_gap,
    "identical_conditions": experiment.identical_conditions,
    "simulated_model": experiment.simulated_model,
    "too_few_sessions": experiment.too_few_sessions,
    "dirty_gm_version": experiment.dirty_gm_version,
    "missing_files": files.missing_files,
    "unreadable_file": files.unreadable_file,
    "unfinished_file": files.unfinished_file,
    "damaged_records": files.damaged_records,
    "skipped_turn_numbers": files.skipped_turn_numbers,
    "bad_values": files.bad_values,
    "repeated_turns": files.repeated_turns,
    "differing_copies": files.differing_copies,
    "llm_calls_failed": ending.llm_calls_failed,
    "llm_attribution_uncertain": ending.llm_attribution_uncertain,
    "totals_disagree": files.totals_disagree,
    "llm_fallback_turns": turns.llm_fallback_turns,
    "partly_logged": turns.partly_logged,
    "give_up_card_without_retry": turns.give_up_card_without_retry,
    "give_up_before_budget": turns.give_up_before_budget,
    "allowed_while_blocked": turns.allowed_while_blocked,
    "changes_not_applied": turns.changes_not_applied,
    "retries_past_budget": turns.retries_past_budget,
    "repair_steps_contradict_method": turns.repair_steps_contradict_method,
    "silent_correction_contradicted": turns.silent_correction_contradicted,
}
_FOR_DIALOGUE_LOGS = {
    "silent_turns",
    "cut_turns",
    "degenerate_dialogue",
    "failed_conversations",
    "void_scores",
    "rule_timed_out",
    "identical_conditions",
    "unreadable_file",
    "damaged_records",
    "bad_values",
}


def find_all(subject: Subject) -> list[Finding]:
    """Those that withhold a pass come first, then those that make the verdict incomplete."""
    codes = (code for code in CHECKS if subject.run.has_gates or code in _FOR_DIALOGUE_LOGS)
    results = ((code, CHECKS[code](subject)) for code in codes)
    found = [replace(finding, code=code) for code, finding in results if finding and finding.count]
    return sorted(found, key=lambda finding: (not finding.withholds, not finding.incomplete))
