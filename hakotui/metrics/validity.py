"""Findings on whether the experiment can show what it was run to show."""

from collections.abc import Iterator

from hakotui.config.settings import Thresholds
from hakotui.metrics.finding import Finding
from hakotui.metrics.scopes import Scopes


def of_experiment(scopes: Scopes, thresholds: Thresholds) -> Iterator[Finding]:
    yield Finding(
        "simulated_model",
        int(scopes.run.info.simulated),
        "The runner made the dialogue up and called no LLM, so the figures say nothing about a "
        "model.",
        details=("the model is simulated",),
        weak_evidence=True,
        mend="Run the experiment with --mode real.",
    )
    yield _too_few_sessions(scopes, thresholds.min_sessions)


def identical_groups(scopes: Scopes) -> list[tuple[str, ...]]:
    return []


def _too_few_sessions(scopes: Scopes, needed: int) -> Finding:
    distinct = sum(map(scopes.gated.includes, list(scopes.run.sessions)))
    return Finding(
        "too_few_sessions",
        distinct if distinct < needed else 0,
        f"The gates rest on {distinct} distinct session(s); a release needs {needed}. Turns of "
        "one session share a history, so more turns do not make up for fewer sessions.",
        details=(f"{distinct} distinct gated session(s) of the {needed} needed",),
        weak_evidence=True,
        mend=f"Run {needed - distinct} more session(s), on new seeds or scenarios.",
    )
