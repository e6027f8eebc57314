"""Running tallies of one run, brought up to date as turns arrive."""

from collections import Counter, defaultdict

from hakotui.metrics.navigation import MoveCheck, check_moves
from hakotui.metrics.tally import Tally
from hakotui.runs.run import Row, Run
from hakotui.runs.sessions import Session
from hakotui.runs.world import World

Group = tuple[str | None, str | None]  # condition, scenario


class Ledger:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.counted = 0
        self._tallies: defaultdict[Group, Tally] = defaultdict(Tally)
        self._moves: dict[Session, list[MoveCheck]] = {}
        self._worlds: dict[str | None, World | None] = {}

    def catch_up(self, most: int | None = None) -> bool:
        """Tally up to `most` new turns. True if none are left."""
        new = self.run.rows[self.counted : None if most is None else self.counted + most]
        self.counted += len(new)
        grouped: defaultdict[Group, list[Row]] = defaultdict(list)
        for row in new:
            grouped[row.session.condition, row.session.scenario].append(row)
        for group, rows in grouped.items():
            self._tallies[group].add(rows)

        moved = {row.session for row in new if row.moves or row.session in self._moves}
        worlds = self.run.worlds
        for scenario, world in self._worlds.items():
            if worlds.get(scenario) != world:
                moved.update(session for session in self._moves if session.scenario == scenario)
        for session in moved:
            world = self._worlds[session.scenario] = worlds.get(session.scenario)
            self._moves[session] = check_moves(self.run.sessions[session], world)
        return self.counted == len(self.run.rows)

    def tallies(self) -> dict[Group, Tally]:
        """Copies, which later turns do not change."""
        copies = {group: Tally.merged([tally]) for group, tally in self._tallies.items()}
        for condition, (outcome, count) in self.run.unlisted.items():
            # Which scenario an unlisted turn belongs to is known only if there is just one.
            scenarios = set(self.run.info.scenarios)
            group = (condition, scenarios.pop() if len(scenarios) == 1 else None)
            copies.setdefault(group, Tally()).outcomes += Counter({outcome: count})
        return copies

    def moves(self) -> list[MoveCheck]:
        return [check for checks in self._moves.values() for check in checks]
