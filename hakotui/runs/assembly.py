"""Choosing among a run's files, and joining them into one `Run`."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from hakotui.errors import InputError
from hakotui.files.table import CutHeaderError
from hakotui.runs.artifacts import Worlds
from hakotui.runs.damage import Damage
from hakotui.runs.discovery import (
    CSV,
    JSON_LOG,
    JSONL_LOG,
    RECORDING,
    RESULTS,
    RUN_FILES,
    RunLocation,
)
from hakotui.runs.formats.csv_index import CsvIndex
from hakotui.runs.formats.json_array import JsonArrayLog
from hakotui.runs.formats.json_lines import JsonLinesLog
from hakotui.runs.formats.recording import Recording
from hakotui.runs.formats.recording_facts import absorb
from hakotui.runs.formats.results import (
    ResultsTurns,
    RunInfo,
    UnfinishedError,
    read_results,
    run_info,
)
from hakotui.runs.outcome import Classifier
from hakotui.runs.run import Run
from hakotui.runs.sessions import SessionNames
from hakotui.runs.side_table import SIDE_FIELDS, SideTable
from hakotui.runs.turn import GM_OFF_CONDITIONS, Turn
from hakotui.runs.turn_file import TurnFile
from hakotui.runs.world import World

# Fullest first: the first that reads whole says which turns there are.
_LOGS: dict[str, Callable[[Path], TurnFile]] = {
    JSON_LOG: JsonArrayLog,
    JSONL_LOG: JsonLinesLog,
    CSV: CsvIndex,
}


class Assembly:
    """One reading of a run from the start. `run` grows while `steps` is iterated."""

    def __init__(
        self,
        location: RunLocation,
        roles: Collection[str],
        classifier: Classifier,
        scenarios: Mapping[str, World],
    ) -> None:
        self._location, self._roles = location, roles
        self._classifier, self._scenarios = classifier, scenarios
        self._unreadable, self._unfinished = Damage(), list[str]()
        self._failed: set[str] = set()
        self._old_turns: ResultsTurns | None = None
        info = self._read_results() if RESULTS in roles else None
        self._has_final_file = info is not None
        info = info or RunInfo()
        self._info = replace(info, experiment=info.experiment or location.experiment)
        self._names = SessionNames(self._info.experiment, self._info.scenarios)
        self.run = self._new_run()

    def steps(self) -> Iterator[float]:
        """Yields the fraction read of the current file."""
        best_part: Run | None = None
        for role in (role for role in _LOGS if role in self._roles):
            if role not in self._failed:
                yield from self._read_log(role)
            if role not in self._failed:
                break
            has_damage = self.run.log and self.run.log.damage.count and not best_part
            if has_damage or len(self.run.rows) > len(best_part.rows if best_part else ()):
                best_part = self.run
        else:
            yield from self._read_without_log(best_part)
        if set(self._roles).isdisjoint(RUN_FILES):
            self.run.leftovers = self._location.entries()
        self.run.has_final_file = self._has_final_file
        if isinstance(self.run.log, CsvIndex) and not self.run.log.unfinished:
            _add_unlisted(self.run, self.run.log)

    def _read_without_log(self, best_part: Run | None) -> Iterator[float]:
        """No turn log read whole: the recording is next best, then `results.json`, then a part."""
        if RECORDING in self._roles and RECORDING not in self._failed:
            run = self.run = self._new_run()
            try:
                recording = run.log = Recording(self._location.file(RECORDING), self._classifier)
                yield from read_on(run)
                if recording.mode != "writer":
                    return
            except InputError as error:
                self._fail(RECORDING, error)
        self.run = self._new_run() if self._old_turns or not best_part else best_part
        if self._old_turns:
            self.run.log = self._old_turns
            yield from read_on(self.run)

    def _new_run(self) -> Run:
        worlds = Worlds(self._location.folder, self._info.worlds, self._names, self._scenarios)
        run = Run(self._location, self._info, self._names, worlds, self._classifier)
        run.unreadable, run.unfinished = self._unreadable, self._unfinished
        return run

    def _read_results(self) -> RunInfo | None:
        path = self._location.file(RESULTS)
        try:
            document = read_results(path)
            old_turns = ResultsTurns(path, document)
            self._old_turns = old_turns if old_turns.records else None
            return run_info(document, path)
        except (InputError, UnfinishedError) as error:
            self._fail(RESULTS, error)
            return None

    def _read_log(self, role: str) -> Iterator[float]:
        run = self.run = self._new_run()
        if role == JSON_LOG and JSONL_LOG in self._roles:
            yield from self._read_lines_beside(run)
        if role != CSV and CSV in self._roles:
            yield from self._read_csv_beside(run)
        if RECORDING in self._roles:
            yield from self._read_recording_beside(run)
        if self._old_turns:
            run.sides.append(SideTable(self._old_turns))
            yield from (0.0 for _ in run.sides[-1].load(self._names))
        try:
            log = run.log = _LOGS[role](self._location.file(role))
            yield from read_on(run)
        except InputError as error:
            self._fail(role, error)
        else:
            if role != JSONL_LOG:  # a half-written last line is that format's normal state
                self._conclude(role, log)

    def _read_lines_beside(self, run: Run) -> Iterator[float]:
        try:
            side = SideTable(JsonLinesLog(self._location.file(JSONL_LOG)))
            yield from (side.file.progress for _ in side.load(self._names))
        except InputError as error:
            self._fail(JSONL_LOG, error)
        else:
            run.sides.append(side)

    def _read_csv_beside(self, run: Run) -> Iterator[float]:
        try:
            index = CsvIndex(self._location.file(CSV), only=SIDE_FIELDS)
            side = SideTable(index, index.quiet_fields())
            yield from (index.progress for _ in side.load(self._names))
        except InputError as error:
            self._fail(CSV, error)
            return
        if self._conclude(CSV, index):
            if index.damage.count:
                side.quiet = ()  # a turn with no row may be the damaged one
            run.sides.append(side)

    def _read_recording_beside(self, run: Run) -> Iterator[float]:
        try:
            recording = Recording(self._location.file(RECORDING), self._classifier)
            side = SideTable(recording)
            yield from (recording.progress for _ in side.load(self._names))
        except InputError as error:
            self._fail(RECORDING, error)
        else:
            run.sides.append(side)
            absorb(run, recording)

    def _conclude(self, role: str, file: TurnFile) -> bool:
        if file.unfinished:
            self._fail(role, UnfinishedError())
        self._has_final_file |= not file.unfinished
        return not file.unfinished

    def _fail(self, role: str, error: InputError | UnfinishedError) -> None:
        if role in self._failed:
            return
        self._failed.add(role)
        if isinstance(error, UnfinishedError | CutHeaderError):
            self._unfinished.append(self._location.file(role).name)
        else:
            self._unreadable.add(error)


def read_on(run: Run) -> Iterator[float]:
    """Add the turns of the run's log that have not been read yet."""
    log = run.log
    assert log is not None
    for batch in log.batches():
        run.add(batch)
        if isinstance(log, Recording):
            absorb(run, log)
        yield log.progress
    if isinstance(log, Recording):
        absorb(run, log)


def _add_unlisted(run: Run, index: CsvIndex) -> None:
    """Count the quiet turns that the CSV leaves out, if its rows hold all that was eventful."""
    quiet = Turn(turn_number=0, **index.quiet_fields())
    for condition, totals in run.info.totals.items():
        outcomes = [row.outcome for row in run.rows if row.session.condition == condition]
        missing = (totals.turns or 0) - len(outcomes) - index.lost_at_most
        if missing <= 0:
            continue
        denied = sum(outcome.allowed is False for outcome in outcomes)
        retries = sum(outcome.retry_steps or 0 for outcome in outcomes)
        retries_fit = quiet.retry_steps is None or retries >= (totals.retries or 0)
        if index.lost_at_most or (denied >= (totals.denied or 0) and retries_fit):
            gm_on = condition not in GM_OFF_CONDITIONS
            run.unlisted[condition] = (run.classifier.outcome(quiet, gm_on), missing)
