"""Following and naming the sessions of conditions A and B, which are only chains of LLM calls.

A call with no history opens a chain. Each later call has its seed, and a history that ends with
the chain's replies. The first call of a session with the GM looks just like an opening, so a chain
is named, and its turns are counted, only once it cannot be that.
"""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from typing import NamedTuple

from hakotui.recording.runner import A_OR_B, GM_OFF_CONDITIONS, RunnerPrompt
from hakotui.recording.runner_log import RunnerLog, StartedSession
from hakotui.recording.wire import StepRequest, WireAttempt, WireCall, WireTurn

_HISTORY_TURNS = 5
_MOST_CHAINS_PER_SEED = 64


class _Choice(NamedTuple):
    """A name that was given by start order, and the others that would have fitted."""

    chosen: StartedSession
    scene: str
    rivals: list[StartedSession]


class _SessionNamer:
    """Names sessions by the runner's `Run i/n` lines: a prompt has no condition or scenario."""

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


@dataclass(eq=False)
class CallChain:
    seed: int
    scene: str
    is_gm_off: bool = False  # for certain
    session: StartedSession | None = None
    session_id: str = ""
    history: deque[str] = field(default_factory=lambda: deque(maxlen=_HISTORY_TURNS))
    uncounted: list[tuple[WireCall, str]] = field(default_factory=list)  # each with its speaker
    turns: int = 0
    idle_since: float | None = None  # `None` while a call is under way


class GmOffSessions:
    def __init__(self, runner: RunnerLog, settled: list[WireTurn]) -> None:
        self.experiment = "run"
        self.namer = _SessionNamer()
        self.nameless = 0
        self._runner, self._settled = runner, settled
        self._chains: defaultdict[int, list[CallChain]] = defaultdict(list)  # by seed
        self._unnamed: defaultdict[int, list[CallChain]] = defaultdict(list)  # in the order opened
        self._gm_openings_due: defaultdict[int, set[str]] = defaultdict(set)

    def expect_gm_opening(self, session_id: str, seed: int) -> None:
        self._gm_openings_due[seed].add(session_id)

    def saw_gm_opening(self, session_id: str, seed: int, taken_for: CallChain | None) -> None:
        self._gm_openings_due[seed].discard(session_id)
        if taken_for and taken_for in self._unnamed[seed]:
            self._unnamed[seed].remove(taken_for)
            if taken_for in self._chains[seed]:
                self._chains[seed].remove(taken_for)
        self.name_waiting(seed)

    def chain_for(self, prompt: RunnerPrompt, seed: int) -> CallChain | None:
        """The chain that a new call opens or continues."""
        chains = self._chains[seed]
        if prompt.opens_session:
            chain = CallChain(seed, prompt.scene)
            chains.append(chain)
            del chains[:-_MOST_CHAINS_PER_SEED]
            self._unnamed[seed].append(chain)
        else:
            idle = (each for each in chains if each.idle_since is not None)
            fitting = [each for each in idle if prompt.follows(each.history)]
            if prompt.is_retry or not fitting:
                return None
            # A session sends its next call at once, so one that has long been idle is over.
            chain = max(fitting, key=lambda each: (each.scene == prompt.scene, each.idle_since))
            chain.is_gm_off, chain.idle_since = True, None
        self.name_waiting(seed)
        return chain

    def add_turn(self, chain: CallChain, call: WireCall, speaker: str, at: float) -> None:
        chain.history.append(f"{speaker}: {call.output}")
        chain.uncounted.append((call, speaker))
        chain.idle_since = at
        is_full = chain.turns + len(chain.uncounted) == self._runner.max_turns
        if is_full and chain in self._chains[chain.seed]:
            self._chains[chain.seed].remove(chain)
        self._count_turns(chain)

    def name_waiting(self, seed: int, *, has_ended: bool = False) -> None:
        """Name chains in the order in which they opened, as far as that can be done yet."""
        waiting = self._unnamed[seed]
        while waiting and (waiting[0].is_gm_off or not self._gm_openings_due[seed]):
            chain = waiting[0]
            chain.session = self.namer.name(seed, chain.scene, is_alone=len(waiting) == 1)
            if chain.session:
                condition, scenario, _ = chain.session
                chain.session_id = f"{self.experiment}_{condition}_{scenario}_{seed}"
            elif not self._runner.is_heard or (has_ended and chain.is_gm_off):
                self.nameless += 1
                chain.session = self.namer.leave_nameless(seed)
                chain.session_id = f"{self.experiment}_{A_OR_B.replace('/', '')}_{self.nameless}"
            else:
                return  # its line is still on the way
            self._count_turns(waiting.pop(0))

    def end(self) -> None:
        for seed, waiting in self._unnamed.items():
            if self._gm_openings_due[seed]:
                waiting[:] = [chain for chain in waiting if chain.is_gm_off]
            self.name_waiting(seed, has_ended=True)

    def _count_turns(self, chain: CallChain) -> None:
        while chain.session and chain.uncounted:
            call, speaker = chain.uncounted.pop(0)
            step = StepRequest(chain.session_id, chain.turns, speaker, call.output)
            attempt = WireAttempt(call.request_place, call.sent_at, None, step, call=call)
            turn = WireTurn(chain.session_id, chain.turns, speaker, [attempt], state=None)
            turn.gm_off_session, call.is_claimed = chain.session, True
            self._settled.append(turn)
            chain.turns += 1
