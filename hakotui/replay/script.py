"""What a replay sends: a run's steps, session by session, each with the reply that it had."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hakotui.analysis.query import Query
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg
from hakotui.base.values import as_mapping
from hakotui.recording import events
from hakotui.recording.llm_bodies import http_failure
from hakotui.recording.reader import RecordedExchange, llm_requests_by_step, read_exchanges
from hakotui.replay.replies import (
    Body,
    Differences,
    Failed,
    Reply,
    differences,
    fields_of,
    intent_names,
    stops,
    value_in,
)
from hakotui.runs.formats.decoder import keys_by_field
from hakotui.runs.formats.location import CSV
from hakotui.runs.run import Row, Run
from hakotui.runs.sessions import Session
from hakotui.runs.turn import Turn
from hakotui.runs.world import World
from hakotui.runs.world_history import world_at

NOT_A_REPLY = msg("the reply is not JSON with `allowed`")
DROPPED = msg("the GM dropped the connection")

_AS_LOGGED = (
    *("allowed", "denied_reason", "hard_deny", "suggest_retry", "stall_score", "repaired"),
    *("format_break_type", "repair_method", "repair_steps", "resolution_method"),
)
# The CSV cuts or joins these, so they are taken from a JSON log alone.
_TEXTS = ("world_delta", "fact_cards", "repaired_output", "parser_error", "resolved_target")
_PARSED = {
    "parsed_thought": "thought",
    "parsed_speech": "speech",
    "action_intents": "action_intents",
}
_CSV_STALL_DIGITS = 3
_TIME_LABELS = {"afternoon": "昼", "evening": "夕方", "night": "夜"}


@dataclass(frozen=True, eq=False)
class Step:
    """One recorded attempt at a turn."""

    request: Body
    reply: Reply
    attempt: int  # from 1

    @property
    def was_stopped(self) -> bool | None:
        return None if isinstance(self.reply, Failed) else stops(self.reply, self.attempt)

    def differences(self, new: Reply) -> Differences:
        return differences(self.reply, new)


@dataclass(frozen=True, eq=False)
class LoggedStep(Step):
    """A turn's last attempt. Its reply holds only the fields that the log kept."""

    turn: Turn

    @property
    def was_stopped(self) -> bool | None:
        reply = as_mapping(self.reply)
        if self.turn.give_up or reply.get("allowed") is False:
            return True
        return bool(reply["suggest_retry"]) if "suggest_retry" in reply else None

    def differences(self, new: Reply) -> Differences:
        if isinstance(new, Failed):
            return differences(self.reply, new)
        kept = fields_of(as_mapping(self.reply))
        now = fields_of(new) | {"parsed.action_intents": intent_names(new)}
        if not (now.get("suggest_retry") or kept.get("guidance_cards")):
            now["guidance_cards"] = []  # the runner logs cards only where a retry was suggested
        if self.turn.give_up and now.get("suggest_retry"):
            # The GM sees a first attempt, which it blocks where it gave up on a later one.
            kept = {name: each for name, each in kept.items() if name.startswith("parsed.")}
        pairs = {name: (value_in(kept, name), value_in(now, name)) for name in kept}
        return {name: pair for name, pair in pairs.items() if not _is_as_logged(name, *pair)}


def _is_as_logged(name: str, logged: Any, now: Any) -> bool:
    if name == "stall_score" and isinstance(now, int | float):
        return logged in (now, round(now, _CSV_STALL_DIGITS))
    return bool(logged == now) or not (logged or now)


@dataclass(eq=False)
class ScriptTurn:
    session: Session
    number: int
    steps: list[Step] = field(default_factory=list)
    is_wanted: bool = True  # if not, it is sent only to bring the GM's session to a later turn
    llm_request: Body | None = None  # that wrote its first attempt

    @property
    def world(self) -> World | None:
        state = as_mapping(self.steps[0].request.get("world_state"))
        return World(state) if state else None


@dataclass(frozen=True)
class Script:
    run: Run
    sessions: Sequence[Sequence[ScriptTurn]]
    is_recording: bool
    unsendable: Counter[Words]  # wanted steps, by the reason
    has_prompts: bool = False

    @property
    def steps(self) -> int:
        return sum(len(turn.steps) for session in self.sessions for turn in session)

    @property
    def wanted_steps(self) -> int:
        turns = (turn for session in self.sessions for turn in session)
        return sum(len(turn.steps) for turn in turns if turn.is_wanted)


def script_of(run: Run, query: Query | None = None, *, with_prompts: bool = False) -> Script:
    """From the run's recording if that holds steps, or else from its log.

    Raises `InputError` if there is nothing to send.
    """
    wanted = None
    if query:
        wanted = {(row.session.id, row.number) for row in query.matching(run, _gm_rows(run))}
        if not wanted:
            raise InputError(msg("no turn that the GM judged matches the query"), run.location.path)
    path = run.location.file(events.FILE_NAME)
    script = _recorded(run, path, wanted, with_prompts) if path.is_file() else None
    script = script or _logged(run, wanted)
    if not script.wanted_steps:
        causes = [cause for cause, _ in script.unsendable.most_common(1)]
        cause = causes[0] if causes else msg("it logged no turn that a GM judged")
        raise InputError(msg("nothing to replay: {cause}", cause=cause), run.location.path)
    if with_prompts and not script.has_prompts:
        problem = msg(
            "kept no prompts for Ollama's /api/generate, so no turn can be played out; "
            "record a run with `hakotui record -- RUNNER…`"
        )
        raise InputError(problem, run.location.path)
    return script


def _gm_rows(run: Run) -> list[Row]:
    return [row for row in run.in_reading_order() if row.session.gm_on and run.has_gates]


_Wanted = Collection[tuple[str, int]] | None  # session ids and turn numbers; `None` for all


def _recorded(run: Run, path: Path, wanted: _Wanted, with_prompts: bool) -> Script | None:
    prompts = llm_requests_by_step(path) if with_prompts else {}
    known = {session.id: session for session in run.sessions}
    sessions: list[list[ScriptTurn]] = []
    playing: dict[str, list[ScriptTurn]] = {}
    unsendable = Counter[Words]()
    unrecorded = (
        {(row.session.id, row.number) for row in _gm_rows(run)} if wanted is None else set(wanted)
    )
    for exchange in read_exchanges(path):
        request, name = exchange.request, exchange.request.session_id
        if name is None or events.is_warm_up(name):
            continue
        if request.route == "reset":
            playing.pop(name, None)
            continue
        number = request.body.get("turn_number")
        number = number if isinstance(number, int) else 0
        is_wanted = wanted is None or (name, number) in wanted
        unrecorded.discard((name, number))
        if (reply := _recorded_reply(exchange)) is None:
            unsendable[msg("no reply was recorded to compare with")] += is_wanted
            continue
        if name not in playing:
            sessions.append(playing.setdefault(name, []))
        turns = playing[name]
        if not turns or turns[-1].number != number:
            session = known.get(name) or run.names.resolve(name)
            turns.append(ScriptTurn(session, number, [], is_wanted, prompts.get(request.id)))
        turns[-1].steps.append(Step(request.body, reply, len(turns[-1].steps) + 1))
    if not sessions:
        return None
    unsendable[msg("the log has the turn, but the recording does not")] += len(unrecorded)
    return Script(run, list(_up_to_last_wanted(sessions)), True, +unsendable, bool(prompts))


def _recorded_reply(exchange: RecordedExchange) -> Reply | None:
    match exchange.answer:
        case events.Response(status=status, body=body):
            return reply_in(status, body)
        case events.Failure(cause="dropped"):
            return Failed(DROPPED)
    return None


def reply_in(status: int, body: Any) -> Reply:
    fields = as_mapping(body)
    if status >= 300:
        cause = "" if body is None else str(fields.get("detail", body))[:200]
        return Failed(http_failure(status, cause), status)
    return fields if isinstance(fields.get("allowed"), bool) else Failed(NOT_A_REPLY, status)


def _up_to_last_wanted(sessions: Sequence[list[ScriptTurn]]) -> Iterator[list[ScriptTurn]]:
    for turns in sessions:
        if places := [at for at, turn in enumerate(turns) if turn.is_wanted]:
            yield turns[: places[-1] + 1]


def _logged(run: Run, wanted: _Wanted) -> Script:
    sessions: dict[Session, list[ScriptTurn]] = {}
    unsendable = Counter[Words]()
    for row in _gm_rows(run):
        is_wanted = wanted is None or (row.session.id, row.number) in wanted
        step = _logged_step(run, row)
        if isinstance(step, Step):
            turn = ScriptTurn(row.session, row.number, [step], is_wanted)
            sessions.setdefault(row.session, []).append(turn)
        else:
            unsendable[step] += is_wanted
    if wanted is None:
        left_out = sum(turns for outcome, turns in run.unlisted.values() if outcome.gm_on)
        damaged = run.log.lost_at_most if run.log else 0
        unsendable[msg("the log leaves the turn out, or its record is damaged")] += (
            left_out + damaged
        )
    return Script(run, list(_up_to_last_wanted(list(sessions.values()))), False, +unsendable)


def _logged_step(run: Run, row: Row) -> LoggedStep | Words:
    """Or why there is none."""
    turn = run.turn(row)
    if turn.raw_output is None or turn.allowed is None:
        return msg("the log kept no raw_output, or no verdict on it")
    if (world := world_at(run, row)) is None:
        return msg("the run kept no world; give its scenario files with --scenarios")
    request = {
        "session_id": row.session.id,
        "turn_number": row.number,
        "speaker": turn.speaker,
        "raw_output": turn.raw_output,
        "world_state": _as_sent(world.before),
    }
    retries = turn.retry_steps or int(bool(turn.preflight_retry_executed))
    reply = _logged_reply(turn, run.records(row), is_retried=retries > 0)
    return LoggedStep(request, reply, retries + 1, turn)


def _as_sent(world: World) -> Body:
    """With what the runner adds to a scenario's file, and what its canonical form leaves out."""
    state = world.state
    if world.source.has_file and "version" not in state:
        rooms, people = (as_mapping(state.get(key)) for key in ("locations", "characters"))
        state = {
            "version": "0.1",
            "time": {"label": _TIME_LABELS.get(str(state.get("time_of_day")), "朝")},
            "location": state.get("location"),
            "locations": {
                name: {
                    "description": as_mapping(room).get("description", name),
                    "exits": world.exits(name) or [],
                }
                for name, room in rooms.items()
            },
            "characters": {
                name: {
                    "status": ["起床済み"],
                    "holding": world.holding(name),
                    "location": world.room_of(name),
                }
                for name in people
            },
            "props": state.get("props"),
            "gm_opening_message": state.get("gm_opening_message", ""),
        }
    clock = {"time": {"turn": 0, **state["time"]}} if isinstance(state.get("time"), dict) else {}
    return {"events": [], **state, **clock}


def _logged_reply(turn: Turn, records: dict[str, Body], *, is_retried: bool) -> Body:
    bad = {each.field for each in turn.bad_values}
    by_file = {name: keys_by_field(tuple(each)).keys() - bad for name, each in records.items()}
    kept = {name for names in by_file.values() for name in names}
    whole = {name for file, names in by_file.items() if file != CSV for name in names}
    reply = {name: getattr(turn, name) for name in _AS_LOGGED if name in kept}
    reply |= {name: getattr(turn, name) for name in _TEXTS if name in whole}
    reply["parsed"] = {key: getattr(turn, name) for name, key in _PARSED.items() if name in whole}
    if not is_retried:  # or these are of the first attempt
        if "guidance_cards" in whole:
            reply["guidance_cards"] = turn.guidance_cards
        if turn.preflight_triggered is not None:
            reply.setdefault("suggest_retry", turn.preflight_triggered)
    return reply
