"""What is known of a run as a whole: its settings and totals, how far it got, and its damage."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from hakotui.base.errors import InputError, OutOfReachError
from hakotui.base.messages import Words
from hakotui.base.values import as_flag
from hakotui.recording.ending import Ending
from hakotui.recording.runner_log import Progress

_PLACES_KEPT = 200
_SIMULATED = frozenset({"sim", "simulation", "simulated"})
_URL_IN_TEXT = re.compile(r"(?<=://)\S+")
_WHOLE_URL = re.compile(r"(?i)\s*([a-z][a-z0-9+.-]*://)?(.*)", re.DOTALL)


@dataclass(frozen=True)
class Totals:
    """What the runner reports for one condition."""

    turns: int | None = None
    denied: int | None = None
    retries: int | None = None
    latency: dict[str, float] = field(default_factory=dict)  # by p50, p95


@dataclass(frozen=True)
class SessionReport:
    """What a dialogue log says of one conversation."""

    session_id: str
    condition: str | None
    scores: dict[str, float]  # its judge's, by name
    notes: dict[str, tuple[str, ...]]  # its judge's issues, strengths and suggestions
    failure: Words | None
    scores_void: Words | None = None  # why the scores that were logged count for nothing
    retries: int | None = None  # of all its turns together


@dataclass(frozen=True)
class RunInfo:
    experiment: str | None = None
    model: str | None = None
    settings: dict[str, str] = field(default_factory=dict)  # flat, hashes included
    scenarios: tuple[str, ...] = ()
    requested_conditions: tuple[str, ...] = ()
    totals: dict[str, Totals] = field(default_factory=dict)
    worlds: dict[str, Any] = field(default_factory=dict)  # by scenario, as logged
    about: dict[str, dict[str, Any]] = field(default_factory=dict)  # the rest of each one's entry
    gm_dirty: bool = False
    bad_values: tuple[Words, ...] = ()  # the problem with each reported figure that does not read
    answers_instantly: bool = False  # names no model, and is far too quick to have called one
    started: datetime | None = None  # by its own files
    reports: tuple[SessionReport, ...] = ()
    models: dict[str | None, str | None] = field(default_factory=dict)  # by condition

    def model_of(self, condition: str | None) -> str | None:
        """The model that spoke in a condition. `model` lists all of a log's."""
        return self.models.get(condition) if self.models else self.model

    @property
    def simulated(self) -> bool:
        """Whether the runner made its replies up instead of calling an LLM."""
        modes = {(mode or "").strip().lower() for mode in (self.settings.get("mode"), self.model)}
        return self.answers_instantly or not modes.isdisjoint(_SIMULATED)

    def whole_setting(self, name: str) -> int | None:
        """A setting such as `max_turns`, if it was logged as a plausible whole number."""
        text = self.settings.get(name, "")
        return int(text) if text.isdecimal() and len(text) < 10 else None

    def filled_from(self, other: "RunInfo") -> "RunInfo":
        """This, with what it lacks taken from a less authoritative source."""
        conditions = {*self.requested_conditions, *other.requested_conditions}
        return replace(
            self,
            model=self.model or other.model,
            settings=self.settings if self.totals else self.settings | other.settings,
            requested_conditions=tuple(sorted(conditions)),
            gm_dirty=self.gm_dirty or other.gm_dirty,
        )


def is_dirty(gm_version: dict[str, Any]) -> bool:
    with suppress(ValueError):
        return bool(as_flag(gm_version.get("git_dirty")))
    return False


def flat_settings(values: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat = {}
    for key, value in values.items():
        items = value if isinstance(value, list) else [value]
        if value is not None and not any(isinstance(item, dict | list) for item in items):
            flat[prefix + key] = ", ".join(_setting_text(key, str(item)) for item in items)
    return flat


def without_url_secrets(text: str) -> str:
    """The text, with no login, query string or fragment in any of its URLs."""
    return _URL_IN_TEXT.sub(lambda found: _host_and_path(found.group()), text)


def _setting_text(key: str, text: str) -> str:
    """A setting that is one URL may lack its scheme, or have a space in its password."""
    url = _WHOLE_URL.match(text)
    if url and (url[1] or key.lower().endswith(("url", "urls"))):
        return (url[1] or "") + _host_and_path(url[2])
    return without_url_secrets(text)


def _host_and_path(after_scheme: str) -> str:
    """Not by `urlsplit`, which takes a password with an unescaped `/`, `?` or `#` for the host."""
    address, *query = re.split("[?#]", after_scheme, maxsplit=1)
    if "@" in "".join(query):  # the end of a login, or part of the query: either side may be secret
        return "…"
    return address.rpartition("@")[2]


@dataclass(frozen=True)
class Fault:
    """A request to the GM that got no usable reply."""

    kind: str  # crash or schema
    description: Words


@dataclass(frozen=True)
class Attribution:
    """Where the traffic left it open which session an LLM call belongs to."""

    nameless: int = 0  # sessions of A or B
    named_by_order: tuple[str, ...] = ()
    matched_by_order: int = 0  # attempts
    without_turn: int = 0  # calls


@dataclass(frozen=True)
class RunStatus:
    """The defaults are for a run that nothing watched."""

    progress: Progress | None = None
    planned_gated_turns: int | None = None  # the most that the run can still come to
    has_ended: bool = False
    ending: Ending | None = None
    sees_gm: bool = False  # its GM traffic was watched, so crashes are counted
    faults: tuple[Fault, ...] = ()
    lost_lines: int = 0  # that the watcher could not write
    loss_reason: Words | None = None  # if that was a limit of its own, and not the disk
    turns_written: int | None = None  # by the count of the program that wrote the turn log
    stderr_tail: tuple[str, ...] = ()
    llm_calls: int = 0  # that were recorded, the warm-up included
    failed_llm_calls: int = 0
    llm_failure: Words | None = None  # the cause of the first
    attribution: Attribution = Attribution()

    @property
    def has_failed(self) -> bool:
        return self.ending is not None and self.ending.kind != "unseen"


@dataclass
class Damage:
    """Counts every skipped record, and keeps the place of the first few hundred."""

    count: int = 0
    places: tuple[InputError, ...] = ()
    is_out_of_reach: bool = False  # some of it is the system refusing a read

    def add(self, error: InputError) -> None:
        self.count += 1
        self.is_out_of_reach |= isinstance(error, OutOfReachError)
        if len(self.places) < _PLACES_KEPT:
            # A fresh error: a raised one would keep its frames, and the record, alive.
            self.places += (InputError(error.problem, error.path, error.line),)

    def so_far(self) -> "Damage":
        """A copy, which later damage does not change."""
        return Damage(self.count, self.places, self.is_out_of_reach)
