"""One run as the history sees it."""

from datetime import datetime
from enum import StrEnum
from functools import cached_property

from hakotui.metrics.assessment import Assessment, started_at
from hakotui.metrics.figure import Figure
from hakotui.metrics.repeats import REPEATS_EARLIER_RUN
from hakotui.metrics.session_counts import Block, SessionCounts, block_of

FEWEST_BLOCKS = 5  # in common, for a change; a run with fewer is tiny


class Mark(StrEnum):
    """Why a run says less than it seems to. Runs can be hidden by these."""

    SIMULATED = "simulated"
    TINY = "tiny"
    REPEATED = "repeated"


class Entry:
    def __init__(self, assessment: Assessment) -> None:
        self.assessment = assessment
        self.run = assessment.run
        self.name = self.run.name
        self.started: datetime = started_at(self.run)
        self.model = self.run.info.model

    def figure(self, metric: str) -> Figure:
        """Over the gated turns, as in the runs list."""
        return self.assessment.scopes.gated[metric]

    @cached_property
    def sessions(self) -> list[SessionCounts]:
        scopes = self.assessment.scopes
        return scopes.sessions.of_conditions(scopes.gated_conditions)

    @cached_property
    def blocks(self) -> frozenset[Block]:
        return frozenset(block_of(each.session) for each in self.sessions)

    @cached_property
    def scenarios(self) -> tuple[str, ...]:
        """Those that it planned too, so that a live run has them all from its first turn."""
        played = (each.session.scenario for each in self.sessions)
        return tuple(sorted({*self.run.info.scenarios, *filter(None, played)}))

    @cached_property
    def turns_per_session(self) -> int | None:
        planned = self.run.info.whole_setting("max_turns")
        return planned or max((each.turns for each in self.sessions), default=None)

    @property
    def gm_version(self) -> str | None:
        """What the GM said of itself. The runner's own commit is not the GM's."""
        settings = self.run.info.settings
        commit = settings.get("gm.git_sha", "")[:8]
        if commit and self.run.info.gm_dirty:
            commit += "-dirty"
        parts = (commit or settings.get("gm.version"), settings.get("gm.prompt_version"))
        return " ".join(dict.fromkeys(filter(None, parts))) or None

    @property
    def has_uncommitted_code(self) -> bool:
        """In the GM or the runner, so that an equal commit does not mean equal code."""
        info = self.run.info
        return info.gm_dirty or info.settings.get("git_short", "").endswith("-dirty")

    @cached_property
    def design(self) -> tuple[object, ...]:
        """Only runs that are equal in this are compared."""
        return self.model, self.run.info.simulated, self.scenarios, self.turns_per_session

    @cached_property
    def marks(self) -> tuple[Mark, ...]:
        applies = {
            Mark.SIMULATED: self.run.info.simulated,
            Mark.TINY: len(self.blocks) < FEWEST_BLOCKS,
            Mark.REPEATED: any(f.code == REPEATS_EARLIER_RUN for f in self.assessment.findings),
        }
        return tuple(mark for mark in Mark if applies[mark])

    @property
    def caveats(self) -> list[str]:
        """Its marks, and whether it is less than a whole run."""
        judged = self.assessment
        partial = {"provisional": judged.provisional, "incomplete": judged.incomplete}
        return [*self.marks, *(word for word, applies in partial.items() if applies)]
