"""The monitor, opened at an address: `hakotui RUN --at D/coffee_trap/0:3`."""

from pathlib import Path

from hakotui.runs.run import TurnKey
from hakotui.tui import routes
from hakotui.tui.app import MonitorApp
from hakotui.tui.selection import Place


class MonitorAtTurn(MonitorApp):
    """Opens the reading view over the run's overview, as soon as the turn has been read."""

    _wanted: tuple[Path, TurnKey] | None = None

    def opening_at(self, run: Path, turn: TurnKey) -> "MonitorAtTurn":
        self._wanted = run, turn
        return self

    def on_mount(self) -> None:
        self.call_later(self._open_if_read)

    def _announce(self) -> None:
        super()._announce()
        if self._wanted:
            self.call_later(self._open_if_read)

    def _open_if_read(self) -> None:
        if self._wanted is None:
            return
        path, key = self._wanted
        for location, view in self.snapshot.runs.items():
            if location.path == path and view.assessment:
                for row in view.run.in_reading_order():
                    if row.key == key:
                        self._wanted = None
                        self.follow_route(routes.Reading(view, Place(row)))
                        return
