"""Naming the sessions that never call the GM, by the runner's `Run i/n` lines.

Nothing in a prompt names its condition or scenario. The lines do, and they carry the seed.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

from hakotui.recording.runner import A_OR_B, GM_OFF_CONDITIONS
from hakotui.recording.runner_log import StartedSession


class _Choice(NamedTuple):
    """A name that was given by start order, and the others that would have fitted."""

    chosen: StartedSession
    scene: str
    rivals: list[StartedSession]


class SessionNamer:
    def __init__(self) -> None:
        self._unclaimed: defaultdict[int, list[StartedSession]] = defaultdict(list)  # by seed
        self._scenes: dict[str | None, str] = {}  # by scenario, where that is certain
        self._choices: list[_Choice] = []
        self._nameless: Counter[int] = Counter()  # by seed, while their lines may still come

    def announce(self, session: StartedSession) -> None:
        if session.condition not in GM_OFF_CONDITIONS:
            return
        if self._nameless[session.seed]:  # a pipe held the line back, and it is too late
            self._nameless[session.seed] -= 1
        else:
            self._unclaimed[session.seed].append(session)

    def learn(self, scenario: str | None, scene: str) -> None:
        self._scenes[scenario] = scene

    def name(self, seed: int, scene: str, *, is_alone: bool) -> StartedSession | None:
        """The oldest unclaimed line that fits, if any has come.

        `is_alone` says that no other session with this seed is waiting for a name.
        """
        lines = self._unclaimed[seed]
        fitting = [each for each in lines if self._scenes.get(each.scenario, scene) == scene]
        if not lines:
            return None
        chosen, *rivals = fitting or lines
        lines.remove(chosen)
        if rivals:
            self._choices.append(_Choice(chosen, scene, rivals))
        elif is_alone:
            self._scenes.setdefault(chosen.scenario, scene)
        return chosen

    def leave_nameless(self, seed: int) -> StartedSession:
        self._nameless[seed] += 1
        return StartedSession(A_OR_B, None, seed)

    @property
    def named_by_order(self) -> list[StartedSession]:
        """The sessions whose names nothing since has confirmed."""
        return [choice.chosen for choice in self._choices if not self._is_confirmed(choice)]

    def _is_confirmed(self, choice: _Choice) -> bool:
        known = self._scenes.get
        if known(choice.chosen.scenario) != choice.scene:
            return False
        return all(known(rival.scenario) != choice.scene for rival in choice.rivals)
