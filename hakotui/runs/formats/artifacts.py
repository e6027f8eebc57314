"""The `artifacts/` folder: per-turn files, and one world per scenario."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from hakotui.base.errors import InputError
from hakotui.base.files import Stamp, read_text, stamp_of
from hakotui.base.json_text import JsonError, parse_json
from hakotui.base.limits import MAX_RECORD_BYTES
from hakotui.base.values import as_list, as_mapping
from hakotui.runs.formats.location import ARTIFACTS
from hakotui.runs.formats.world_files import notes_of, read_scenario, read_world, world_from
from hakotui.runs.info import RunInfo
from hakotui.runs.sessions import SessionNames
from hakotui.runs.turn import Turn
from hakotui.runs.world import Source, World

RAW_OUTPUT, REPAIRED_OUTPUT, PARSED = "raw_output.txt", "repaired_output.txt", "parsed.json"
_WORLD_FILE = "world_canonical.json"
_SCENARIO_FOLDER = "experiments/scenarios"  # beside the results folder


def turn_artifacts(run_folder: Path, session_id: str, number: int) -> dict[str, str]:
    """Text by kind, for the files that exist. One that cannot be read gives the reason."""
    if "/" in session_id or "\0" in session_id or session_id == "..":
        return {}
    texts = {}
    for kind in (RAW_OUTPUT, REPAIRED_OUTPUT, PARSED):
        path = run_folder / ARTIFACTS / session_id / f"turn_{number:03d}_{kind}"
        if os.path.lexists(path):
            try:
                texts[kind] = read_text(path, MAX_RECORD_BYTES)
            except InputError as error:
                texts[kind] = f"({error})"
    return texts


def fill_from_artifacts(turn: Turn, texts: Mapping[str, str]) -> None:
    """Artifacts hold the full text of a turn that the log has only a preview of."""
    turn.raw_output = turn.raw_output or texts.get(RAW_OUTPUT)
    turn.repaired_output = turn.repaired_output or texts.get(REPAIRED_OUTPUT)
    with suppress(JsonError):
        parsed = as_mapping(parse_json(texts.get(PARSED, "")))
        speech, thought = parsed.get("speech"), parsed.get("thought")
        if turn.text_cut and isinstance(speech, str):
            turn.parsed_speech = turn.final_speech = speech
            turn.parsed_thought = thought if isinstance(thought, str) else turn.parsed_thought
            turn.text_cut = bool(turn.retry_steps)  # they do not hold the first attempt


class Worlds:
    """Each scenario's starting world: the run's own if it kept one, else from `--scenarios`."""

    def __init__(
        self,
        run_folder: Path,
        info: RunInfo,
        names: SessionNames,
        scenarios: Mapping[str, World],
    ) -> None:
        self._artifacts = run_folder / ARTIFACTS
        self._logged = dict(info.worlds)
        self._about = info.about
        self._project = run_folder.absolute().parent.parent
        self._names = names
        self._scenarios = scenarios
        self._found: dict[str | None, World | None] = {}

    def of(self, scenarios: Iterable[str | None]) -> dict[str | None, World]:
        """The worlds that can be found for these scenarios. Each is looked for once."""
        for scenario in scenarios:
            if scenario not in self._found:
                self._found[scenario] = self._find(scenario or "")
        return {scenario: world for scenario, world in self._found.items() if world}

    def offer(self, scenario: str | None, state: Any) -> None:
        """A world seen on the wire, for a scenario that has no logged one."""
        if not self._logged.get(scenario or ""):
            self._logged[scenario or ""] = state
            self.forget()

    def file_stamps(self) -> dict[str, Stamp]:
        """Of the world files, by session, if a scenario that was asked for has no logged world."""
        if all(self._logged.get(scenario or "") for scenario in self._found):
            return {}
        stamps = {}
        with suppress(OSError):
            for session_id in os.listdir(self._artifacts):
                if stamp := stamp_of(f"{self._artifacts}/{session_id}/{_WORLD_FILE}"):
                    stamps[session_id] = stamp
        return stamps

    def forget(self) -> None:
        self._found = {}

    def _find(self, scenario: str) -> World | None:
        given = self._scenarios.get(scenario)
        own = self._from_log(scenario) or self._from_artifacts(scenario)
        if own is None:
            return given
        if given is None:
            return replace(own, source=self._source_of(scenario, own))
        aliases = {alias: name for alias, name in given.aliases.items() if name in own.objects}
        return replace(own, aliases=aliases | own.aliases, source=given.source)

    def _source_of(self, scenario: str, own: World) -> Source:
        """The file that the run names, if it still has these rooms; else what the run logged."""
        about = self._about.get(scenario, {})
        relative, resolved = about.get("scenario_path"), about.get("scenario_resolved_path")
        beside = self._project / _SCENARIO_FOLDER / Path(str(relative or f"{scenario}.json")).name
        for path in (beside, Path(str(resolved))):
            if path.suffix == ".json" and os.path.isfile(path):
                with suppress(InputError):
                    if set((found := read_scenario(path)).rooms) == set(own.rooms):
                        return found.source
        tags = tuple(map(str, as_list(about.get("tags"))))
        return replace(own.source, notes=notes_of(about), tags=tags)

    def _from_log(self, scenario: str) -> World | None:
        logged = self._logged.get(scenario)
        try:
            return world_from(parse_json(logged) if isinstance(logged, str) else logged)
        except JsonError:
            return None

    def _from_artifacts(self, scenario: str) -> World | None:
        with suppress(OSError):
            for session_id in sorted(os.listdir(self._artifacts)):
                if self._names.resolve(session_id).scenario == scenario:
                    with suppress(InputError):
                        return read_world(self._artifacts / session_id / _WORLD_FILE)
        return None
