"""Which condition, scenario and seed a turn belongs to."""

from collections.abc import Iterable

from msgspec import Struct

from hakotui.language.folding import fold
from hakotui.recording.runner import GM_OFF_CONDITIONS, session_readings
from hakotui.runs.turn import Turn


class Session(Struct, frozen=True, cache_hash=True, gc=False):
    id: str
    condition: str | None
    scenario: str | None
    seed: int | None
    in_design: bool = True  # of the runner's 2×2 design; a dialogue log's A and B are only names

    @property
    def gm_on(self) -> bool:
        return not (self.in_design and self.condition in GM_OFF_CONDITIONS)

    @property
    def label(self) -> str:
        if self.scenario is None or self.seed is None:
            return self.id
        return f"{self.condition or ''} {self.scenario} #{self.seed}".strip()


class SessionNames:
    """Reads `{experiment}_{condition}_{scenario}_{seed}`, in which both names may contain `_`."""

    def __init__(
        self, experiment: str | None, scenarios: Iterable[str] = (), *, in_design: bool = True
    ) -> None:
        self._in_design = in_design
        self._experiment = experiment
        self._scenarios = frozenset(scenarios)
        self._known: dict[tuple[str | None, str | None, str | None, int | None], Session] = {}

    def of(self, turn: Turn) -> Session:
        key = (turn.session_id, turn.condition, turn.scenario, turn.seed)
        session = self._known.get(key)
        if session is None:
            session = self._known[key] = self.resolve(*key)
        return session

    def resolve(
        self,
        session_id: str | None,
        condition: str | None = None,
        scenario: str | None = None,
        seed: int | None = None,
    ) -> Session:
        """What was logged wins; the id only fills what is missing."""
        condition = (condition or "").strip() or None
        if condition and len(condition) == 1 and self._in_design:
            condition = fold(condition).upper()
        if not session_id:
            parts = (self._experiment or "session", condition, scenario, seed)
            session_id = "_".join(str(part) for part in parts if part is not None)
        elif None in (condition, scenario, seed) and (split := self.split(session_id, condition)):
            condition, scenario = condition or split[1], scenario or split[2]
            seed = split[3] if seed is None else seed
        return Session(session_id, condition, scenario, seed, self._in_design)

    def split(
        self, session_id: str, condition: str | None = None
    ) -> tuple[str, str, str, int] | None:
        """(experiment, condition, scenario, seed), if the id has that shape."""
        readings = session_readings(session_id, condition)
        # With nothing else to go on the last mark wins: experiment ids do contain `_D_`.
        return max(
            reversed(readings),
            key=lambda reading: (reading[0] == self._experiment, reading[2] in self._scenarios),
            default=None,
        )
