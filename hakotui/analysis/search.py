"""One query over many runs, and the part of each turn that it found."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from hakotui.analysis.query import Query, parse_query
from hakotui.analysis.query.texts import TEXT_KINDS, has_text, searched_texts
from hakotui.base.messages import Message, Words, clauses, msg, plural
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import PREVIEW_LENGTH, Turn, said

_LONGEST_READ = 20_000  # characters
_ROWS_PER_STEP = 64  # a millisecond or two


class BlindSpot(StrEnum):
    """Why a run may hold matches that cannot be found. The values are those of the JSON."""

    PREVIEWS = f"kept only {PREVIEW_LENGTH}-character previews"
    NO_TEXT = "kept no text"
    UNLISTED = "logged only some turns"
    UNKNOWN_FLAG = "had turns for which a flag is unknown"

    def said_of(self, runs: Words) -> Message:
        """`runs` names or counts them."""
        match self:
            case BlindSpot.PREVIEWS:
                return msg(
                    "{runs} kept only {length}-character previews", runs=runs, length=PREVIEW_LENGTH
                )
            case BlindSpot.NO_TEXT:
                return msg("{runs} kept no text", runs=runs)
            case BlindSpot.UNLISTED:
                return msg("{runs} logged only some turns", runs=runs)
            case BlindSpot.UNKNOWN_FLAG:
                return msg("{runs} had turns for which a flag is unknown", runs=runs)


class Excerpt(NamedTuple):
    kind: str  # speech, thought, card…; empty if the turn has no text
    text: str
    matches: list[tuple[int, int]]  # ranges of `text`

    @property
    def label(self) -> Words:
        return TEXT_KINDS.get(self.kind, self.kind)

    def around_match(self, before: int, length: int) -> "Excerpt":
        """On one line, starting at most `before` characters ahead of the first match."""
        start = max(self.matches[0][0] - before, 0) if self.matches else 0
        opening = "…" if start else ""
        text = opening + self.text[start : start + length].replace("\n", " ")
        if start + length < len(self.text):
            text += "…"
        shift = len(opening) - start
        matches = [(a + shift, b + shift) for a, b in self.matches if b <= start + length]
        return Excerpt(self.kind, text, matches)


def excerpts(turn: Turn, query: Query, note: str | None = None) -> list[Excerpt]:
    """The texts in which the query finds something; if there is none, the turn's first text."""
    found, texts = list[Excerpt](), _texts_of(turn)
    for kind, text in [*texts, ("note", note)] if note else texts:
        # The raw output and the attempts mostly say the speech and thought again.
        is_repeat = any(each.text in text or text in each.text for each in found)
        if not is_repeat and (spans := query.spans(text[:_LONGEST_READ], kind)):
            found.append(Excerpt(kind, text, spans))
    return found or [Excerpt(*next(iter(texts), ("", "")), [])]


class Hit(NamedTuple):
    run: Run
    row: Row


@dataclass
class RunSearch:
    """A query's hits in one run. It goes on from where it was when the run has grown."""

    run: Run
    query: Query
    rows: list[Row] = field(default_factory=list)  # in the order logged
    _searched: int = 0

    @classmethod
    def start(cls, run: Run, text: str, flags: Iterable[str] = ()) -> "RunSearch":
        """`is:` takes the run's flags and `flags`, which are those of the runs searched with it.

        Raises `InputError` for a wrong query.
        """
        return cls(run, parse_query(text, flags=[*dict.fromkeys([*run.flags, *flags])]))

    def steps(self, run: Run) -> Iterator[None]:
        """Searches what is new in `run`, pausing often. It may be dropped at any pause."""
        has_new_answers = run.late is not self.run.late and (run.late or self.run.late)
        if has_new_answers or not run.continues(self.run):
            self.rows, self._searched = [], 0
        self.run = run
        is_covered = self.query.covers(run)
        while is_covered and self._searched < len(run.rows):
            batch = run.rows[self._searched : self._searched + _ROWS_PER_STEP]
            self.rows += self.query.matching(run, batch)
            self._searched += len(batch)
            yield

    def hits(self) -> list[Hit]:
        """Session by session. Reads the disk for turns that are still unsettled."""
        rows = [*self.rows, *self.query.matching(self.run, self.run.unsettled)]
        order = {session: place for place, session in enumerate(self.run.sessions)} if rows else {}
        rows.sort(key=lambda row: (order.get(row.session, len(order)), row.number))
        return [Hit(self.run, row) for row in rows]

    def blind_spots(self) -> list[BlindSpot]:
        run = self.run
        if not self.query.covers(run):
            return []
        spots = [BlindSpot.UNLISTED] if run.unlisted or (run.info.totals and not run.rows) else []
        if self.query.reads_text and run.rows:
            if not has_text(run):
                spots.append(BlindSpot.NO_TEXT)
            elif any(map(is_preview, run.rows)):
                spots.append(BlindSpot.PREVIEWS)
        if names := self.query.flags_named:
            judged = {run.outcome_of(row) for row in run.rows}
            if any(_is_unknown(run, turn, name) for turn in judged for name in names):
                spots.append(BlindSpot.UNKNOWN_FLAG)
        return spots


def _is_unknown(run: Run, turn: Outcome, flag: str) -> bool:
    is_exempt = not turn.gm_on and flag in run.flags and run.flags[flag].needs_gm
    return turn.answer(flag) is None and not is_exempt


def is_preview(row: Row) -> bool:
    return row.text_hash is None and row.preview_hash is not None


def blind_spots_text(spots: Iterable[BlindSpot]) -> Words:
    """Takes every run's blind spots. Empty if there are none."""
    reasons = clauses(
        spot.said_of(plural("{count} run", "{count:,} runs", runs))
        for spot, runs in Counter(spots).most_common()
    )
    return msg("There may be more: {reasons}.", reasons=reasons) if reasons else ""


def _texts_of(turn: Turn) -> list[tuple[str, str]]:
    """Each with its kind. A reply that no GM parsed is split into speech and Thought first."""
    thought, speech = said(turn)
    split = [(kind, text) for kind, text in (("speech", speech), ("thought", thought)) if text]
    return split + [
        ("raw output" if kind == "speech" else kind, text)
        for text, kind in searched_texts(turn).items()
        if text not in (speech, thought)
    ]
