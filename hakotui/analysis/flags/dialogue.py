"""The four signs that a dialogue is going bad: repeats, leaks, meta talk and cut-off speech."""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from math import ceil

from hakotui.base.errors import InputError
from hakotui.base.messages import msg
from hakotui.config.words import DialogueSettings
from hakotui.language.folding import any_caseless
from hakotui.language.loops import SHORTEST_LOOP, loop_in
from hakotui.language.reasoning import ANY_MARKER, MARKER_SIGNS
from hakotui.runs.endings import (
    FULL_STOPS,
    TOKEN_LIMIT,
    Cut,
    Endings,
    any_word,
    is_cut_by_repair,
    last_clause,
)
from hakotui.runs.flags import Flag, Judge, Spans, Subject, Why
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import Turn, is_silent, is_text_whole, said

DIALOGUE_FLAG_NAMES = ("repeat", "leak", "meta", "cut")

_COMPARED_LENGTH = 2000  # of a speech; comparing is quadratic
_SHORTEST_SHARED_SPAN = 3
_SHORTEST_THOUGHT = 10  # a shorter one can be said aloud by chance
_AROUND_THOUGHT = "()（） \n。."
_LABEL_SIGNS = ":：[【"
# A section of the prompt. One plain word, as in <laughs>, is an action, and HTML's styles are not.
_PROMPT_TAG = (
    r"</(?!(?:[biup]|em|strong|small|span|br|ruby|r[tpb])>)[^\W\d_][\w :-]{0,40}>"
    r"|<[A-Z][A-Za-z]+(?: [A-Z][A-Za-z]+)+>|<[A-Za-z]{2,}(?:_[A-Za-z]{2,})+>"
)
_CUTS = {
    Cut.EMPTY: msg("says nothing"),
    Cut.IN_ACTION: msg("stops inside an action"),
    Cut.IN_BRACKET: msg("stops inside a bracket"),
    Cut.AFTER_QUOTATION: msg("stops after a quotation"),
    Cut.IN_SENTENCE: msg("stops in mid-sentence"),
}


@lru_cache(maxsize=8)
def dialogue_flags(settings: DialogueSettings) -> tuple[Flag, ...]:
    repeats, leaks = _Repeats(settings), _Leaks(settings)
    meta, cuts = _MetaTalk(settings), _Cuts(settings)
    return (
        Flag(
            "repeat",
            msg("Repeats"),
            msg("Turns that loop, or nearly repeat an earlier turn of their session."),
            repeats.new_judge,
            repeats.explain,
        ),
        Flag(
            "leak",
            msg("Leaks"),
            msg("Turns with Thought text or format labels in their speech."),
            lambda: leaks.judge,
            leaks.explain,
            needs_gm=True,
        ),
        Flag(
            "meta",
            msg("Meta talk"),
            msg("Turns that speak of the error or the system after guidance."),
            meta.new_judge,
            meta.explain,
            needs_gm=True,
        ),
        Flag(
            "cut",
            msg("Cut off"),
            msg("Turns that stop at the token limit or in mid-sentence."),
            lambda: cuts.judge,
            cuts.explain,
        ),
    )


class _Repeats:
    def __init__(self, settings: DialogueSettings) -> None:
        self._settings = settings
        # Less a hair, so that a similarity of exactly the threshold survives rounding.
        self._least = max(settings.repeat_similarity - 1e-6, 1e-6)

    @cached_property
    def _in_same_order(self) -> Callable[..., int]:
        from rapidfuzz.distance import LCSseq

        return LCSseq.similarity

    def new_judge(self) -> Judge:
        earlier: deque[str] = deque(maxlen=self._settings.repeat_window)
        shortest, share = self._settings.repeat_min_length, self._least / 2
        in_same_order = self._in_same_order

        def judge(subject: Subject) -> bool | None:
            speech = subject.speech[:_COMPARED_LENGTH]
            length, is_repeat = len(speech), False
            if length < shortest or not speech:
                if not _has_speech_to_compare(subject):
                    return None
                is_repeat = earlier.count(speech) > 1  # anyone says "yes" twice
            else:
                for other in reversed(earlier):
                    # As the similarity in `explain`, but gives up on a count that is out of reach.
                    needed = ceil(share * (length + len(other)))
                    if in_same_order(speech, other, score_cutoff=needed):
                        is_repeat = True
                        break
            earlier.append(speech)
            if length >= SHORTEST_LOOP and not is_repeat:
                is_repeat = loop_in(subject.speech) is not None
            return is_repeat and not is_silent(subject.turn)

        return judge

    def explain(self, run: Run, row: Row, turn: Turn) -> Why:
        from rapidfuzz.distance import Indel

        if loop := loop_in(said(turn).speech):
            return msg("loops: says the same thing {times} times", times=loop.times), loop.spans
        speech = said(turn).speech[:_COMPARED_LENGTH]
        best: tuple[float, Row, str] | None = None
        for earlier in _rows_before(run, row, self._settings.repeat_window):
            with suppress(InputError):
                other = said(run.turn(earlier)).speech[:_COMPARED_LENGTH]
                # Twice the characters that both have in the same order, over their total length.
                similarity = Indel.normalized_similarity(speech, other)
                if best is None or similarity > best[0]:
                    best = similarity, earlier, other
                if best[0] >= self._settings.repeat_similarity:
                    break
        if best is None:
            return msg("repeats an earlier turn"), []
        similarity, earlier, other = best
        basis = msg("{share:.0%} alike", share=similarity)
        if turn.text_cut:
            basis = msg("{share:.0%} alike, by previews", share=similarity)
        named = {"number": earlier.number, "basis": basis}
        if earlier.speaker == row.speaker:
            sentence = msg("repeats its own turn {number} ({basis})", **named)
        elif who := earlier.speaker:
            sentence = msg("repeats {speaker}'s turn {number} ({basis})", speaker=who, **named)
        else:
            sentence = msg("repeats the partner's turn {number} ({basis})", **named)
        blocks = Indel.editops(speech, other).as_matching_blocks()
        shortest = min(_SHORTEST_SHARED_SPAN, max(len(speech), 1))
        return sentence, [(each.a, each.a + each.size) for each in blocks if each.size >= shortest]


class _Leaks:
    def __init__(self, settings: DialogueSettings) -> None:
        self._labels, self._marks = settings.leak_labels, list(filter(None, settings.leak_marks))
        self._signs = tuple({*_LABEL_SIGNS, *MARKER_SIGNS, *(mark[0] for mark in self._marks)})

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        label = any_word(self._labels)
        # A Japanese label must start a phrase: 「私の思考：」 is prose.
        labelled = rf"(?<![ぁ-んァ-ヶ一-龠]){label}\*{{0,2}} ?[:：]|[\[【<]{label}[\]】>]"
        return re.compile(
            "|".join([labelled, ANY_MARKER, _PROMPT_TAG, *map(re.escape, self._marks)])
        )

    def judge(self, subject: Subject) -> bool | None:
        turn = subject.turn
        if not (subject.speech or is_text_whole(turn)):
            return None
        speech = turn.final_speech or turn.parsed_speech or subject.speech
        for sign in self._signs:  # far quicker than the pattern, which few turns then need
            if sign in speech:
                if self._pattern.search(speech):
                    return True
                break
        core = subject.thought.strip(_AROUND_THOUGHT)
        return len(core) >= _SHORTEST_THOUGHT and core in speech

    def explain(self, run: Run, row: Row, turn: Turn) -> Why:
        thought, speech = said(turn)
        spans: Spans = [found.span() for found in self._pattern.finditer(speech)]
        core = thought.strip(_AROUND_THOUGHT)
        if len(core) >= _SHORTEST_THOUGHT and (start := speech.find(core)) >= 0:
            spans.append((start, start + len(core)))
        if self._pattern.search(turn.speech or speech):
            return msg("has a format label in its speech"), sorted(spans)
        return msg("says its Thought aloud"), sorted(spans)


class _MetaTalk:
    def __init__(self, settings: DialogueSettings) -> None:
        self._settings = settings

    @cached_property
    def _words(self) -> re.Pattern[str]:
        return re.compile(any_word(self._settings.meta_words, plural=True))

    @cached_property
    def _hint(self) -> re.Pattern[str]:
        """Also matches inside longer words, but is many times as fast."""
        return any_caseless(self._settings.meta_words)

    def new_judge(self) -> Judge:
        unguided: deque[str] = deque(maxlen=self._settings.repeat_window)  # the latest speeches
        topics: str | None = None  # what had been said when guidance first came
        until = -1  # the last turn number at which a word for the system still counts
        within = self._settings.meta_within

        def judge(subject: Subject) -> bool | None:
            nonlocal topics, until
            turn, speech = subject.turn, subject.speech
            if not (speech or is_text_whole(turn)):
                return None
            if turn.retry_steps or turn.guidance_cards or turn.preflight_retry_executed:
                until = turn.turn_number + within
                if topics is None:
                    topics = "\n".join(unguided).lower()
            elif turn.turn_number > until:
                unguided.append(speech)
                is_logged = turn.retry_steps is not None or turn.guidance_cards is not None
                return False if is_logged or turn.preflight_retry_executed is not None else None
            if not self._hint.search(speech):
                return False
            # A word that was in use before any guidance is the conversation's own topic.
            if all(word.lower() in (topics or "") for word in self._words.findall(speech)):
                return False
            until = turn.turn_number + within
            return True

        return judge

    def explain(self, run: Run, row: Row, turn: Turn) -> Why:
        spans = [word.span() for word in self._words.finditer(said(turn).speech)]
        recent = (row, *_rows_before(run, row, self._settings.repeat_window))
        if guided := next((each for each in recent if each.outcome.retried), None):
            return msg(
                "speaks of the error or the system after the guidance of turn {number}",
                number=guided.number,
            ), spans
        return msg("speaks of the error or the system after guidance"), spans


class _Cuts:
    def __init__(self, settings: DialogueSettings) -> None:
        self._endings = Endings(settings)

    def judge(self, subject: Subject) -> bool | None:
        turn, speech = subject.turn, subject.speech
        if turn.done_reason == TOKEN_LIMIT:
            return True
        if turn.text_cut or not (speech or is_text_whole(turn)):
            return None
        return speech[-1:] not in FULL_STOPS and self._endings.why_cut(speech) is not None

    def explain(self, run: Run, row: Row, turn: Turn) -> Why:
        speech = said(turn).speech
        why = _CUTS[self._endings.why_cut(speech) or Cut.IN_SENTENCE]
        if turn.done_reason == TOKEN_LIMIT:
            why = msg("stopped at the token limit")
        elif is_cut_by_repair(turn):
            why = msg("{sign}, where the GM's repair cut it", sign=why)
        start, end = last_clause(speech)
        return why, [(start, end)] if start < end else []


def _has_speech_to_compare(subject: Subject) -> bool:
    """For a short speech: false if none was logged, or a preview was spent on the Thought."""
    turn = subject.turn
    if turn.text_cut:
        return bool(subject.speech) and subject.speech == turn.speech
    return bool(subject.speech) or is_text_whole(turn)


def _rows_before(run: Run, row: Row, most: int) -> Sequence[Row]:
    """In the same session, the latest first."""
    rows = run.sessions.get(row.session, ())
    end = bisect_left(rows, row.number, key=lambda each: each.number)
    return rows[max(end - most, 0) : end][::-1]
