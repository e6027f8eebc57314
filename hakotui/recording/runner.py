"""The runner's conventions: its names for runs and sessions, retries, turn records and prompts."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct

from hakotui.base.limits import MAX_NAME_CHARACTERS

RUN_PREFIX = "gm_2x2_"
RETRY_BUDGET = 2
RETRY_SEED_STEP = 1000  # each retry adds this to the session's seed
WARM_UP_SEED = 999
A_OR_B = "A/B"  # the condition of a recorded session that is known only to have had no GM
GM_OFF_CONDITIONS = frozenset({"A", "B", A_OR_B})
LLM_ERROR_OUTPUT = "Thought: (エラー)\nOutput: すみません、ちょっと考え中です..."
APOLOGY_WORDS = ("すみません", "すいません", "ごめん", "ごめんなさい", "間違え", "失礼", "申し訳")
GIVE_UP_MARK = "[GIVE_UP]"

_RUN_NAME = re.compile(rf"(?:{RUN_PREFIX})?(.*)_(\d{{8}}_\d{{6}})", re.DOTALL)
_SEED = re.compile(r"(.+)_(-?\d{1,18})", re.DOTALL)

NO_BREAK = "NONE"

Whole = Annotated[int, Meta(ge=-(2**63) + 1, le=2**63 - 1)]
Count = Annotated[int, Meta(ge=0, le=10**9)]
Amount = Annotated[float, Meta(ge=0, le=1e15)]
Name = Annotated[str, Meta(max_length=MAX_NAME_CHARACTERS)]

_HISTORY = "会話履歴:"
_NO_HISTORY = "(なし)"
_SCENE = "現在地:"
_GUIDANCE = "[GM Guidance]"
_LAST_LINE = re.compile(r"(.{1,100})として応答してください。?")
_PROMPT_END = re.compile(r"(?:\n\n## 会話履歴\n)?\n\n[^\n]{1,100}として応答してください。?\s*\Z")
_DIRECTIVE = "【最重要指示"  # a scenario's opening message, which heads the first turn's prompt
_HISTORY_LINE = re.compile(r"\n[^\n:]{1,40}: ")


class SessionReading(NamedTuple):
    experiment: str
    condition: str
    scenario: str
    seed: int


def session_readings(session_id: str, condition: str | None = None) -> list[SessionReading]:
    """Every way to split `{experiment}_{condition}_{scenario}_{seed}`, shortest experiment first.

    Both names may contain `_`, so there can be several. An id of another shape gives none.
    Any name can be the `condition`. Without one, only A to D can be told from the other parts.
    """
    seeded = _SEED.fullmatch(session_id)
    if not seeded:
        return []
    stem, seed = seeded.group(1), int(seeded.group(2))
    name = re.escape(condition) if condition else "[A-D]"
    return [
        SessionReading(stem[: mark.start()], mark.group(1), stem[mark.end() + 1 :], seed)
        for mark in re.finditer(rf"(?:^|_)({name})(?=_)", stem)
    ]


def experiment_of(folder_name: str) -> str | None:
    named = _RUN_NAME.fullmatch(folder_name)
    return named.group(1) if named else None


def start_time_of(folder_name: str) -> datetime | None:
    if named := _RUN_NAME.fullmatch(folder_name):
        with suppress(ValueError):
            return datetime.fromisoformat(named.group(2).replace("_", "T"))
    return None


class TurnRecord(Struct, kw_only=True, gc=False):
    """Fields have the names of the runner's turn log, so a record decodes straight into it.

    They are in its order too: the decoder looks for each key after the one before.
    """

    condition: Name | None = None
    scenario: Name | None = None
    seed: Whole | None = None
    session_id: Name | None = None
    turn_number: Count
    speaker: Name | None = None

    parsed_thought: str | None = None
    parsed_speech: str | None = None
    raw_output: str | None = None  # of the last attempt
    action_intents: list[str] | None = None
    raw_action_intents: list[str] | None = None
    final_action_intents: list[str] | None = None

    allowed: bool | None = None
    denied_reason: Name | None = None
    injection_trigger: Name | None = None
    fact_cards: list[str] | None = None
    world_delta: list[dict[str, Any]] | None = None

    preflight_triggered: bool | None = None
    retry_steps: Count | None = None
    give_up: bool | None = None
    silent_correction: bool | None = None
    guidance_cards: list[str] | None = None
    total_generation_calls: Count | None = None
    raw_speech: str | None = None  # of the first attempt
    final_speech: str | None = None

    latency_ms: Amount | None = None
    llm_latency_ms: Amount | None = None
    gm_latency_ms: Amount | None = None

    format_break_type: Name | None = None
    repair_method: Name | None = None
    repaired: bool | None = None
    repair_steps: Count | None = None
    repaired_output: str | None = None
    parser_error: str | None = None

    resolution_method: Name | None = None
    resolved_target: str | None = None
    marker_targets_before: list[str] | None = None
    marker_targets_after: list[str] | None = None
    blocked_target_before: str | None = None
    blocked_target_after: str | None = None
    invented_objects: list[str] | None = None

    # The runner's turn log has none of the rest.
    hard_deny: bool | None = None
    stall_score: Amount | None = None
    move_validity: Name | None = None
    addressing_violation_raw: bool | None = None
    addressing_violation_final: bool | None = None
    suggest_retry: bool | None = None  # still, after the last attempt
    preflight_retry_suggested: bool | None = None
    preflight_retry_executed: bool | None = None
    done_reason: Name | None = None  # of the last LLM call: `length` if cut at the token limit
    # Over the turn's LLM calls.
    prompt_tokens: Count | None = None
    reply_tokens: Count | None = None
    tokens_per_second: Amount | None = None
    cut_replies: Count | None = None
    failed_llm_calls: Count | None = None


class RunnerPrompt(NamedTuple):
    speaker: str
    scene: str  # the room and its objects; the same throughout a session without the GM
    history: str  # and whatever follows it
    is_retry: bool

    @property
    def opens_session(self) -> bool:
        return self.history.startswith(_NO_HISTORY) and not self.is_retry

    def follows(self, lines: Sequence[str]) -> bool:
        """Whether its history is these lines, with none before or after them."""
        before, found, rest = self.history.partition("\n".join(lines).rstrip())
        return bool(found) and not (before or rest[:1].strip() or _HISTORY_LINE.match(rest))


def runner_prompt(prompt: str) -> RunnerPrompt | None:
    """`None` for a prompt of another shape."""
    rest, _, last_line = prompt.rstrip().rpartition("\n")
    before, marker, history = rest.partition(_HISTORY)
    asked = _LAST_LINE.fullmatch(last_line.strip())
    if not (marker and asked):
        return None
    scene = before.rpartition(_SCENE)[2].strip()
    return RunnerPrompt(asked[1], scene, history.lstrip(), _GUIDANCE in history)


def guided_prompt(prompt: str, cards: Sequence[str]) -> str | None:
    """A first attempt's prompt as the runner words it for a retry; `None` for another shape."""
    if not (end := _PROMPT_END.search(prompt)):
        return None
    guidance = "\n".join(["", "", _GUIDANCE, *cards])
    if prompt.startswith(_DIRECTIVE):  # the runner strips what follows it
        guidance = guidance.rstrip()
    return prompt[: end.start()] + guidance + end.group()
