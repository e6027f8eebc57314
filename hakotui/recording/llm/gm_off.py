"""Following the sessions of conditions A and B, which are chains of LLM calls and nothing else.

A call with no history opens a chain. Each later call has its seed, and a history that ends with
the chain's replies. The first call of a session with the GM looks just like an opening, so a chain
is named, and its turns are counted, only once it cannot be that.
"""

from collections import defaultdict, deque
from dataclasses import dataclass, field

from hakotui.recording.bodies import Step
from hakotui.recording.llm.naming import SessionNamer
from hakotui.recording.llm.prompts import RunnerPrompt
from hakotui.recording.runner import A_OR_B
from hakotui.recording.runner_log import RunnerLog, StartedSession
from hakotui.recording.wire import WireAttempt, WireCall, WireTurn

_HISTORY_TURNS = 5
_MOST_CHAINS_PER_SEED = 64


@dataclass(eq=False)
class Chain:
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
        self.namer = SessionNamer()
        self.nameless = 0
        self._runner, self._settled = runner, settled
        self._chains: defaultdict[int, list[Chain]] = defaultdict(list)  # by seed
        self._unnamed: defaultdict[int, list[Chain]] = defaultdict(list)  # in the order opened
        self._gm_openings_due: defaultdict[int, set[str]] = defaultdict(set)

    def expect_gm_opening(self, session_id: str, seed: int) -> None:
        self._gm_openings_due[seed].add(session_id)

    def saw_gm_opening(self, session_id: str, seed: int, taken_for: Chain | None) -> None:
        self._gm_openings_due[seed].discard(session_id)
        if taken_for and taken_for in self._unnamed[seed]:
            self._unnamed[seed].remove(taken_for)
            if taken_for in self._chains[seed]:
                self._chains[seed].remove(taken_for)
        self.name_waiting(seed)

    def chain_for(self, prompt: RunnerPrompt, seed: int) -> Chain | None:
        """The chain that a new call opens or continues."""
        chains = self._chains[seed]
        if prompt.opens_session:
            chain = Chain(seed, prompt.scene)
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

    def add_turn(self, chain: Chain, call: WireCall, speaker: str, at: float) -> None:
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

    def _count_turns(self, chain: Chain) -> None:
        while chain.session and chain.uncounted:
            call, speaker = chain.uncounted.pop(0)
            step = Step(chain.session_id, chain.turns, speaker, call.output)
            attempt = WireAttempt(call.request_place, call.sent_at, None, step, call=call)
            turn = WireTurn(chain.session_id, chain.turns, speaker, [attempt], state=None)
            turn.gm_off_session, call.is_claimed = chain.session, True
            self._settled.append(turn)
            chain.turns += 1
