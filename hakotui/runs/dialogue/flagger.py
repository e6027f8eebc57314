"""Flagging the turns of a session, one after another."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from hakotui.config.words import DialogueSettings
from hakotui.language.folding import any_caseless
from hakotui.runs.dialogue.endings import FULL_STOPS, Endings
from hakotui.runs.dialogue.flags import UNKNOWN_FLAGS, Flags
from hakotui.runs.dialogue.leaks import Leaks
from hakotui.runs.dialogue.repeats import COMPARED_LENGTH, Repeats
from hakotui.runs.dialogue.words import any_word
from hakotui.runs.turn import Turn, is_silent, is_text_whole, said

TOKEN_LIMIT = "length"  # as a reply's done_reason


@dataclass(slots=True)
class SessionMemory:
    """What the next turn's flags depend on."""

    speeches: list[str] = field(default_factory=list)
    meta_until: int = -1  # the last turn number at which a word for the system still counts
    before_guidance: str | None = None  # what had been said when guidance first came


class Flagger:
    def __init__(self, settings: DialogueSettings) -> None:
        self.settings = settings
        self.repeats, self.leaks = Repeats(settings), Leaks(settings)

    @cached_property
    def endings(self) -> Endings:
        return Endings(self.settings)

    @cached_property
    def meta_words(self) -> re.Pattern[str]:
        return re.compile(any_word(self.settings.meta_words, plural=True))

    @cached_property
    def _meta_hint(self) -> re.Pattern[str]:
        """Also matches inside longer words, but is many times as fast."""
        return any_caseless(self.settings.meta_words)

    def flags(self, turn: Turn, memory: SessionMemory, gm_on: bool) -> Flags:
        """The flags of a session's next turn, which `memory` then includes."""
        logged = speech = turn.final_speech or turn.parsed_speech or ""
        thought = turn.parsed_thought
        if not (speech and thought):
            thought, speech = said(turn)
            if not speech and not is_text_whole(turn):
                return (
                    (None, None, None, True) if turn.done_reason == TOKEN_LIMIT else UNKNOWN_FLAGS
                )
        leak = meta = None
        if gm_on:
            leak = self.leaks.are_in(logged or speech, thought)
            meta = self._is_meta(turn, speech, memory)

        cut: bool | None = True
        if turn.done_reason != TOKEN_LIMIT:
            is_whole = speech[-1:] in FULL_STOPS
            cut = None if turn.text_cut else not is_whole and bool(self.endings.why_cut(speech))

        if turn.text_cut and speech is not logged and len(speech) < self.settings.repeat_min_length:
            return None, leak, meta, cut  # the preview was spent on the Thought
        speech, earlier = speech[:COMPARED_LENGTH], memory.speeches
        repeat = self.repeats.is_repeat(speech, earlier) and not is_silent(turn)
        earlier.append(speech)
        if len(earlier) > self.settings.repeat_window:
            del earlier[0]
        return repeat, leak, meta, cut

    def stops_at_token_limit(self, turn: Turn) -> bool:
        """For a turn flagged as cut. Without a logged `done_reason`, its text must show it."""
        if turn.done_reason:
            return turn.done_reason == TOKEN_LIMIT
        if (turn.repair_method or "").upper() == "TRAILING_CUT":  # the GM's doing
            return False
        return bool(self.endings.why_cut(said(turn).speech, only_clear_signs=True))

    def _is_meta(self, turn: Turn, speech: str, memory: SessionMemory) -> bool | None:
        if turn.retry_steps or turn.guidance_cards or turn.preflight_retry_executed:
            memory.meta_until = turn.turn_number + self.settings.meta_within
            if memory.before_guidance is None:
                memory.before_guidance = "\n".join(memory.speeches).lower()
        elif turn.turn_number > memory.meta_until:
            is_logged = turn.retry_steps is not None or turn.guidance_cards is not None
            return False if is_logged or turn.preflight_retry_executed is not None else None
        if not self._meta_hint.search(speech):
            return False
        # A word that was in use before any guidance is the conversation's own topic.
        words = self.meta_words.findall(speech)
        if all(word.lower() in (memory.before_guidance or "") for word in words):
            return False
        memory.meta_until = turn.turn_number + self.settings.meta_within
        return True
