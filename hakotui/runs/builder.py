"""A run while it is being read. Only the reading thread has it; others get its snapshots."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from hakotui.recording.runner import GM_OFF_CONDITIONS
from hakotui.runs.formats.artifacts import Worlds
from hakotui.runs.formats.source import TurnSource
from hakotui.runs.info import RunInfo, RunStatus
from hakotui.runs.location import RunLocation
from hakotui.runs.outcome import Classifier, Outcome
from hakotui.runs.prefix import Prefix
from hakotui.runs.rows import Rows
from hakotui.runs.run import FileSummary, Row, Run
from hakotui.runs.sessions import SessionNames
from hakotui.runs.side_table import SideTable
from hakotui.runs.turn import Turn
from hakotui.runs.world import World

_TURNS_PER_STEP = 50


class RunBuilder:
    def __init__(
        self,
        location: RunLocation,
        info: RunInfo,
        classifier: Classifier,
        scenarios: Mapping[str, World],
    ) -> None:
        self._location, self._classifier = location, classifier
        self._info = replace(info, experiment=info.experiment or location.experiment)
        self.names = SessionNames(
            self._info.experiment, info.scenarios, in_design=location.has_gates
        )
        self._had_scenario_files = bool(scenarios)
        self.worlds = Worlds(location.folder, info.worlds, self.names, scenarios)
        self.rows = Rows(self.names, classifier)
        self.log: TurnSource[Any] | None = None
        self.sides: list[SideTable] = []
        self._unlisted: dict[str, tuple[Outcome, int]] = {}

    @property
    def sources(self) -> list[TurnSource[Any]]:
        beside = [side.source for side in self.sides]
        return [self.log, *beside] if self.log else beside

    def read_on(self, log: TurnSource[Any]) -> Iterator[float]:
        """Add the turns of `log` that have not been read yet, yielding the fraction done."""
        self.log = log
        for batch in log.batches():
            self.rows.add(batch, log, self.sides)
            yield log.progress
        for count, _ in enumerate(self.rows.flag_again(self._turn_of), 1):
            if count % _TURNS_PER_STEP == 0:
                yield log.progress
        if not (log.lists_every_turn or log.unfinished):
            self._count_unlisted(log)

    def snapshot(self) -> Run:
        """The run as read so far. Its cost does not grow with the number of turns."""
        info, status, unsettled = self._info, RunStatus(), list[Row]()
        for source in self.sources:
            facts = source.facts()
            info = info.filled_from(facts.info) if facts.info else info
            status = facts.status or status
            for session_id, state in facts.worlds.items():
                self.worlds.offer(self.names.resolve(session_id).scenario, state)
            for turn, reference, why in facts.unsettled:
                identity = (self.names.of(turn), turn.turn_number, turn.speaker)
                unsettled.append(Row(*identity, Outcome(unsettled=why), source, reference))
        rows = self.rows
        scenarios = frozenset({*rows.scenarios, *(row.session.scenario for row in unsettled)})
        return Run(
            self._location,
            info,
            status,
            self.worlds.of(scenarios),
            self.names,
            self._classifier,
            rows=Prefix(rows.as_logged),
            sessions=rows.by_session(),
            scenarios=scenarios,
            had_scenario_files=self._had_scenario_files,
            unlisted=self._unlisted,
            unsettled=tuple(unsettled),
            repeated=Prefix(rows.repeated),
            disputed=Prefix(rows.disputed),
            contradicted=Prefix(rows.contradicted),
            with_bad_values=Prefix(rows.with_bad_values),
            skipped_numbers=rows.skipped_numbers(),
            log=_summary(self.log) if self.log else None,
            sides=tuple(_summary(side.source, side.unjoined) for side in self.sides),
            side_tables=tuple(self.sides),
            reading=rows.reading,
        )

    def _turn_of(self, row: Row) -> Turn:
        turn: Turn = row.source.turn(row.reference)
        for side in self.sides:
            side.fill(row.session.id, turn)
        return turn

    def _count_unlisted(self, log: TurnSource[Any]) -> None:
        """Count the quiet turns that the log leaves out, if it lists all that was eventful."""
        quiet, unlisted = Turn(turn_number=0, **log.quiet_fields()), {}
        for condition, totals in self._info.totals.items():
            rows = self.rows.as_logged
            outcomes = [row.outcome for row in rows if row.session.condition == condition]
            missing = (totals.turns or 0) - len(outcomes) - log.lost_at_most
            copies = sum(row.session.condition == condition for row in self.rows.repeated)
            # A total that counts the copies too is no sign of quiet turns.
            if missing <= 0 or missing == copies:
                continue
            denied = sum(outcome.allowed is False for outcome in outcomes)
            retries = sum(outcome.retry_steps or 0 for outcome in outcomes)
            retries_fit = quiet.retry_steps is None or retries >= (totals.retries or 0)
            if log.lost_at_most or (denied >= (totals.denied or 0) and retries_fit):
                gm_on = condition not in GM_OFF_CONDITIONS
                unlisted[condition] = (self._classifier.outcome(quiet, gm_on), missing)
        self._unlisted = unlisted


def _summary(source: TurnSource[Any], unjoined: int = 0) -> FileSummary:
    return FileSummary(
        source.path,
        source.damage.so_far(),
        source.bad_values.so_far(),
        source.lost_at_most,
        source.unfinished,
        source.lists_every_turn,
        source.sees_gm_turns_only,
        unjoined,
    )
