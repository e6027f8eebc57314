"""A turn attempt by attempt: what was said, and why it was blocked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from hakotui.base.messages import Words, msg
from hakotui.runs.cards import Card, parse_card
from hakotui.runs.turn import Attempt, Turn

ACTION_MARKER = re.compile(r"\*([^*\n]+)\*")
_VERBS_BY_INTENT = {
    "GET": ("取", "手に", "持", "拾", "掴", "つか", "出"),
    "PUT": ("置", "おく", "おい", "しま", "戻"),
    "EAT_DRINK": ("飲", "食"),
}
_MAX_ATTEMPTS_SHOWN = 50


class TargetSource(StrEnum):
    """Where a blocked target's name was found. The value is what JSON gets."""

    CARD = "card"
    LOG_FIELD = "log field"
    INTENT = "intent"
    ACTION_MARKER = "action marker"

    @property
    def words(self) -> Words:
        return {
            TargetSource.CARD: msg("card"),
            TargetSource.LOG_FIELD: msg("log field"),
            TargetSource.INTENT: msg("intent"),
            TargetSource.ACTION_MARKER: msg("action marker"),
        }[self]


@dataclass(frozen=True)
class Block:
    """Why an attempt was stopped. Either part is `None` if nothing kept it."""

    code: str | None
    target: str | None
    source: TargetSource | None
    card: Card | None = None
    rejection: Words | None = None  # a dialogue log's reason, which is about no target

    @property
    def inferred(self) -> bool:
        return self.source is TargetSource.ACTION_MARKER

    @property
    def summary(self) -> Words:
        if self.rejection:
            code = self.code or msg("rejected")
            return msg("{code}: {reason}", code=code, reason=self.rejection)
        code = self.code or msg("reason not kept")
        if not self.target:
            return msg("{code} target not kept", code=code)
        if self.inferred:
            return msg("{code} 「{target}」 (inferred)", code=code, target=self.target)
        return msg("{code} 「{target}」", code=code, target=self.target)


@dataclass(frozen=True)
class AttemptStep:
    """One attempt in its place in the turn."""

    number: int  # from 1
    attempt: Attempt | None  # `None` if the log did not keep it
    block: Block | None
    is_last: bool


def steps_of(turn: Turn) -> list[AttemptStep]:
    """A turn log keeps the first and last attempts at most; a recording keeps them all."""
    attempts = turn.attempts or _logged_attempts(turn)
    steps = []
    for number, attempt in enumerate(attempts, 1):
        is_last = number == len(attempts)
        is_mid_retry = turn.allowed is None and attempt and attempt.guidance_cards
        ends_stopped = turn.allowed is False or turn.suggest_retry or turn.give_up or is_mid_retry
        block = _block_of(attempt or Attempt()) if ends_stopped or not is_last else None
        says_why = block and (block.code or block.source is TargetSource.LOG_FIELD)
        if is_last and turn.give_up and not says_why:
            block = None  # a GIVE_UP card alone does not say that this attempt was blocked
        steps.append(AttemptStep(number, attempt, block, is_last))
    return steps


def ending_of(turn: Turn, *, apologises: bool) -> Words:
    """How a turn came out, in a few words."""
    if turn.allowed is None and turn.attempts and turn.suggest_retry is not None:  # no GM judged it
        return (
            msg("used though rejected: no retry was left")
            if turn.suggest_retry
            else msg("accepted")
        )
    if turn.give_up:
        return "GIVE_UP"
    if turn.allowed is False:
        return msg("denied ({reason})", reason=turn.denied_reason or msg("no reason logged"))
    if turn.suggest_retry:
        return msg("still blocked, yet allowed")
    if not (turn.retry_steps or turn.preflight_retry_executed):
        return msg("allowed") if turn.allowed else msg("no decision logged")
    if apologises:
        return msg("corrected with an apology")
    if turn.silent_correction:
        return msg("corrected silently")
    if turn.silent_correction is None:
        return msg("allowed after a retry; whether silently was not logged")
    return msg("allowed after a retry, but not a silent correction")


def _logged_attempts(turn: Turn) -> Sequence[Attempt | None]:
    retries = turn.retry_steps or (turn.total_generation_calls or 1) - 1
    retries = retries if retries > 0 else int(bool(turn.preflight_retry_executed))
    guidance = turn.guidance_cards or []
    last = Attempt(
        speech=turn.speech,
        thought=turn.parsed_thought,
        intents=turn.intents or [],
        fact_cards=turn.fact_cards or [],
        denied_reason=turn.denied_reason,
        blocked_target=turn.blocked_target_after,
    )
    if not retries:
        blocked_target = turn.blocked_target_after or turn.blocked_target_before
        return [replace(last, guidance_cards=guidance, blocked_target=blocked_target)]
    # Older logs keep the last reply's cards, newer ones, which name blocked targets, the first's.
    is_newer = turn.blocked_target_before is not None or turn.marker_targets_before is not None
    cards_are_last = not is_newer and turn.suggest_retry is not False and _about_last(turn)
    first = Attempt(
        speech=turn.raw_speech,
        intents=turn.raw_action_intents or [],
        guidance_cards=[] if cards_are_last else guidance,
        blocked_target=turn.blocked_target_before,
    )
    last = replace(last, guidance_cards=guidance if cards_are_last else [])
    is_first_kept = first != Attempt()
    return [first if is_first_kept else None, *[None] * min(retries - 1, _MAX_ATTEMPTS_SHOWN), last]


def _about_last(turn: Turn) -> bool:
    targets = [target for text in turn.guidance_cards or () if (target := parse_card(text).target)]
    if any(target in (turn.raw_speech or "") for target in targets):
        return bool(turn.suggest_retry) and any(target in (turn.speech or "") for target in targets)
    return bool(turn.suggest_retry) or any(target in (turn.speech or "") for target in targets)


def _block_of(attempt: Attempt) -> Block:
    if attempt.rejection is not None:
        reason = attempt.rejection or msg("no reason logged")
        return Block(attempt.denied_reason, None, None, rejection=reason)
    cards = [parse_card(text) for text in (*attempt.guidance_cards, *attempt.fact_cards)]
    blocks = [card for card in cards if card.kind == "block"]
    card = next((card for card in blocks if card.target), blocks[0] if blocks else None)
    code = attempt.denied_reason or (card.code if card else None)
    candidates: list[tuple[str | None, TargetSource]] = [
        (card.target if card else None, TargetSource.CARD),
        (attempt.blocked_target, TargetSource.LOG_FIELD),
        (next(iter(attempt.intent_targets), None), TargetSource.INTENT),
        (marker_target(attempt.speech or "", attempt.intents), TargetSource.ACTION_MARKER),
    ]
    target, source = next((pair for pair in candidates if pair[0]), (None, None))
    return Block(code, target, source, card)


def marker_target(speech: str, intents: Sequence[str]) -> str | None:
    """What stands before を in an action, as the GM takes it; the intent picks among several."""
    markers = ACTION_MARKER.findall(speech)
    objects = [
        (marker[: found.start()], marker[found.end() :])
        for marker in markers[:20]
        for found in re.finditer("を", marker[:500])
        if found.start()
    ]
    verbs = tuple(verb for intent in intents for verb in _VERBS_BY_INTENT.get(intent, ()))
    fitting = (phrase for phrase, rest in objects if rest.startswith(verbs))
    target: str = next(fitting, objects[0][0] if objects else next(iter(markers), ""))
    return target.strip() or None
