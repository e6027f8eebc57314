"""The five things that someone who has walked away from a run is called back for."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.findings import CANNOT_PASS, Finding
from hakotui.base.messages import Words, english, msg, plural, sentences
from hakotui.runs.formats.location import RunLocation

Kind = Literal["llm_failing", "blocked", "stalled", "crashed", "finished"]
_FORMAT = 1
_LONGEST_MESSAGE = 1000
_SETTLE_SECONDS = 2.0


@dataclass(frozen=True)
class RunEvent:
    kind: Kind
    location: RunLocation
    verdict: str
    state: str
    is_interrupted: bool
    message: Words
    at: float

    def as_json(self) -> dict[str, Any]:
        return {
            "format": _FORMAT,
            "event": self.kind,
            "run": self.location.name,
            "verdict": self.verdict,
            "message": english(self.message)[:_LONGEST_MESSAGE],
            "state": self.state,
            "interrupted": self.is_interrupted,
            "path": str(self.location.path).encode(errors="replace").decode(),
            "at": datetime.fromtimestamp(self.at, UTC).isoformat(timespec="seconds"),
        }


class EventDetector:
    """Gives each kind of event once for a run, and none for what happened before it looked."""

    def __init__(self, already_there: Iterable[RunLocation] = ()) -> None:
        self._already_there = set(already_there)
        self._began = time.time()
        self._latest: dict[RunLocation, tuple[Assessment, float]] = {}  # and when it came
        self._told: dict[RunLocation, set[Kind]] = {}
        self._unsettled: set[RunLocation] = set()

    @property
    def is_waiting(self) -> bool:
        """Whether a later look may give an event though no run changes."""
        return bool(self._unsettled)

    def look(self, assessments: Iterable[Assessment], *, is_last: bool = False) -> list[RunEvent]:
        """The new events among all the watched runs. The last look waits for nothing to settle."""
        now, events = time.monotonic(), []
        before, self._latest = self._latest, {}
        waited_for, self._unsettled = self._unsettled, set()
        for each in (each for each in assessments if each.run.has_gates):
            location = each.run.location
            earlier, since = before.get(location, (None, now))
            self._latest[location] = (each, since if each is earlier else now)
            if each is earlier and location not in waited_for:
                continue
            if location not in self._told:
                self._told[location] = set(_happenings(each) if self._is_old_news(each) else ())
            has_settled = is_last or now - self._latest[location][1] >= _SETTLE_SECONDS
            if _may_change_at_once(each) and not has_settled:
                if _happenings(each).keys() - self._told[location]:
                    self._unsettled.add(location)
            else:
                events += self._new_events(each)
        return events

    def _is_old_news(self, first_seen: Assessment) -> bool:
        """It was there at the start, or has been moved or mounted here since it last changed."""
        run = first_seen.run
        is_older = run.changed_at < self._began - _SETTLE_SECONDS
        return run.location in self._already_there or is_older

    def _new_events(self, each: Assessment) -> list[RunEvent]:
        location, told = each.run.location, self._told[each.run.location]
        new = {kind: text for kind, text in _happenings(each).items() if kind not in told}
        told.update(new)
        about = (location, each.verdict, each.state, was_interrupted(each))
        return [RunEvent(kind, *about, text, time.time()) for kind, text in new.items()]


def _may_change_at_once(each: Assessment) -> bool:
    """The runner writes its files one after another, and exits just after a GM fault."""
    status = each.run.status
    if status.has_ended or status.has_failed:
        return False
    return each.state == "complete" or (each.state == "live" and bool(status.faults))


def _happenings(each: Assessment) -> dict[Kind, Words]:
    """What holds of the run now, with a sentence on each, the ending last."""
    found: dict[Kind, Words] = {}
    findings = {finding.code: finding for finding in each.findings}
    if trouble := llm_trouble(each):
        found["llm_failing"] = trouble
    if CANNOT_PASS in findings:
        found["blocked"] = findings[CANNOT_PASS].message
    if cut_short := findings.get("run_cut_short") or findings.get("end_not_seen"):
        found["crashed"] = _how_it_stopped(cut_short, each)
    elif each.state == "stale":
        minutes = (time.time() - each.run.changed_at) / 60
        found["stalled"] = plural(
            "Nothing has changed for {minutes:.0f} min, after {count} turn.",
            "Nothing has changed for {minutes:.0f} min, after {count:,} turns.",
            each.turns,
            minutes=minutes,
        )
    elif each.state == "complete":
        if each.verdict == "p0_blocked":
            found["blocked"] = each.explanation
        found["finished"] = verdict_line(each)
    return found


def _how_it_stopped(finding: Finding, each: Assessment) -> Words:
    faults = [fault.description for fault in each.run.status.faults]
    kept = plural("{count} turn kept.", "{count:,} turns kept.", each.turns)
    return sentences([finding.withholds or finding.message, kept, *faults[:1]])


def was_interrupted(each: Assessment) -> bool:
    ending = each.run.status.ending
    return ending is not None and ending.kind == "interrupted"


def llm_trouble(each: Assessment) -> Words | None:
    """A sentence, from the first failed LLM call on."""
    status = each.run.status
    if status.failed_llm_calls:
        return plural(
            "{failed:,} of {count} LLM call failed. The first: {cause}",
            "{failed:,} of {count:,} LLM calls failed. The first: {cause}",
            status.llm_calls,
            failed=status.failed_llm_calls,
            cause=status.llm_failure,
        )
    for finding in each.findings:
        if finding.code == "llm_fallback_turns":
            return plural(
                "The LLM failed in {count} turn; the runner logs an apology instead.",
                "The LLM failed in {count:,} turns; the runner logs an apology instead.",
                finding.count,
            )
    return None


def verdict_line(each: Assessment) -> Words:
    return msg("{verdict}: {explanation}", verdict=each.verdict_text, explanation=each.explanation)
