"""Reducing a turn to its outcome."""

import re
from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any

from hakotui.base.limits import MAX_SHOWN_CHARACTERS
from hakotui.config.settings import Settings
from hakotui.config.words import WordLists
from hakotui.language.folding import any_caseless, any_folded, fold
from hakotui.recording.runner import APOLOGY_WORDS, GIVE_UP_MARK
from hakotui.runs.cards import parse_card
from hakotui.runs.endings import Endings
from hakotui.runs.flags import Flags
from hakotui.runs.outcome import Outcome
from hakotui.runs.turn import Turn, is_silent

_LLM_ERROR_THOUGHT = "(エラー)"
_LOGGED = (
    *("allowed", "denied_reason", "hard_deny", "move_validity", "suggest_retry", "give_up"),
    *("addressing_violation_raw", "addressing_violation_final", "preflight_triggered"),
    *("preflight_retry_suggested", "preflight_retry_executed", "retry_steps", "silent_correction"),
    *("total_generation_calls", "format_break_type", "repair_method", "repaired", "repair_steps"),
)
COUNTED_FIELDS = (*_LOGGED, "stall_score")
_logged_values = attrgetter(*_LOGGED)
_CHANGING_INTENTS = frozenset(("GET", "PUT", "MOVE"))
_NO_CARDS: tuple[bool, frozenset[str]] = (False, frozenset())


class Classifier:
    """Reduces turns to outcomes, under the configured words and stall threshold.

    It carries the `flags` that a run is read with.
    """

    def __init__(self, settings: Settings, *, flags: Flags, has_world: bool = True) -> None:
        self._has_world = has_world  # without one there are no moves to give up
        self.settings = settings
        self.flags = flags
        self._endings = Endings(settings.dialogue)
        self._stall_score = settings.thresholds.stall_score
        self._wrong_address = {
            speaker: [re.compile(pattern) for pattern in patterns]
            for speaker, patterns in settings.words.wrong_address.items()
        }
        self._has_own_apologies = settings.words.apology != WordLists().apology
        self._apology = any_folded(settings.words.apology)
        self._move_given_up = any_caseless(settings.words.move_given_up).search

    def apologises(self, speech: str | None) -> bool:
        return bool(speech and self._apology.search(fold(speech)))

    def breaks_silence(self, speech: str | None) -> bool:
        """Whether it apologises as the runner judges that, unless the config has its own words."""
        if self._has_own_apologies:
            return self.apologises(speech)
        return any(word in (speech or "") for word in APOLOGY_WORDS)

    def misaddresses(self, speaker: str | None, text: str | None) -> bool:
        for pattern in self._wrong_address.get(speaker or "", ()):
            if pattern.search(text or "", 0, MAX_SHOWN_CHARACTERS):  # the patterns backtrack
                return True
        return False

    def outcome(self, turn: Turn, gm_on: bool) -> Outcome:
        """Without any flag's answer."""
        thought, stall = turn.parsed_thought, turn.stall_score
        move_given_up = None  # with no text at all, it is unknown
        if self._has_world and (thought or turn.parsed_speech):
            move_given_up = self._move_given_up(thought or "") is not None
        cards: Sequence[str] = turn.fact_cards or ()
        if turn.guidance_cards:
            cards = [*cards, *turn.guidance_cards]
        return _shared_outcome(
            gm_on,
            _logged_values(turn),
            None if stall is None else stall > self._stall_score,
            _read_cards(*cards) if cards else _NO_CARDS,
            move_given_up,
            thought == _LLM_ERROR_THOUGHT
            or (turn.raw_output or turn.parsed_speech or "").startswith("Thought: (エラー)"),
            bool(turn.silent_correction) and self._contradicts_silence(turn),
            is_silent(turn),
            self._endings.stops_at_token_limit(turn),
            turn.world_delta == [] and not _CHANGING_INTENTS.isdisjoint(turn.intents or ()),
        )

    def _contradicts_silence(self, turn: Turn) -> bool:
        before, after = turn.raw_action_intents, turn.final_action_intents
        unchanged = bool(before and after and set(before) == set(after))
        return (
            unchanged or bool(turn.give_up) or turn.retry_steps == 0 or self.apologises(turn.speech)
        )


@lru_cache(maxsize=2048)
def _read_cards(*texts: str) -> tuple[bool, frozenset[str]]:
    codes = (parse_card(text).code for text in texts)
    return any(GIVE_UP_MARK in text for text in texts), frozenset(filter(None, codes))


def _code(value: str | None) -> str | None:
    return (value or "").strip().upper() or None


@lru_cache(maxsize=16384)
def _shared_outcome(
    gm_on: bool,
    logged: tuple[Any, ...],
    stalled: bool | None,
    cards: tuple[bool, frozenset[str]],
    move_given_up: bool | None,
    llm_fallback: bool,
    silent_contradicted: bool,
    says_nothing: bool,
    at_token_limit: bool,
    changes_nothing: bool,
) -> Outcome:
    turn = Turn(turn_number=0, **dict(zip(_LOGGED, logged, strict=True)))
    reason = _code(turn.denied_reason)
    if reason == "NONE":
        reason = None
    without_gm: dict[str, Any] = {
        "allowed": turn.allowed,
        "denied_reason": reason,
        "stalled": stalled,
        "violation_raw": turn.addressing_violation_raw,
        "violation_final": turn.addressing_violation_final,
        "llm_fallback": llm_fallback,
        "says_nothing": says_nothing,
        "at_token_limit": at_token_limit,
    }
    if not gm_on:
        return Outcome(gm_on=False, **without_gm)

    hard_denied, retried = turn.hard_deny, turn.preflight_retry_executed
    if hard_denied is None and turn.allowed is not None:
        hard_denied = not turn.allowed and reason is not None and not turn.suggest_retry
    if retried is None and turn.retry_steps is not None:
        retried = turn.retry_steps > 0
    give_up_card, card_codes = cards
    went_through = bool(turn.allowed) and not (turn.give_up or turn.suggest_retry)
    return Outcome(
        **without_gm,
        hard_denied=hard_denied,
        preflight_triggered=turn.preflight_triggered,
        retry_suggested=turn.preflight_retry_suggested,
        retried=retried,
        retry_steps=turn.retry_steps,
        generation_calls=turn.total_generation_calls,
        give_up=turn.give_up,
        still_blocked=turn.suggest_retry,
        silent_correction=turn.silent_correction,
        block_codes=card_codes | {reason} if reason else card_codes,
        break_type=_code(turn.format_break_type),
        repair_method=_code(turn.repair_method),
        repaired=turn.repaired,
        logged_repair_steps=turn.repair_steps,
        move_blocked=_move_blocked(turn),
        move_given_up=move_given_up,
        change_not_applied=changes_nothing and went_through,
        give_up_card=give_up_card,
        silent_contradicted=silent_contradicted,
    )


def _move_blocked(turn: Turn) -> bool | None:
    return None if turn.move_validity is None else _code(turn.move_validity) == "INVALID"
