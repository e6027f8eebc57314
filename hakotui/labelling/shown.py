"""The text that a model or a rater is shown for a turn. That text is the turn's identity."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from hakotui.base.errors import InputError
from hakotui.base.json_text import json_bytes
from hakotui.base.storage import sha256_of
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import Turn, said


class Shown(NamedTuple):
    """Nothing in it tells the run, the condition or the model."""

    id: str  # the same wherever the same is shown, in any run
    speaker: str
    speech: str
    thought: str  # empty unless the question shows it
    context: tuple[tuple[str, str], ...]  # the earlier turns' speakers and speeches

    @property
    def text(self) -> str:
        return _line(self.speaker, self.body)

    @property
    def body(self) -> str:
        """What a quotation must come from."""
        return f"Thought: {self.thought}\nOutput: {self.speech}" if self.thought else self.speech

    @property
    def context_text(self) -> str:
        return "\n".join(_line(*each) for each in self.context)


def shown_turns(
    run: Run, rows: Sequence[Row], context: int, thought: bool
) -> Iterator[tuple[Row, Shown | None]]:
    """`rows` are one session's, in order. Reads the disk.

    A turn gives `None` if it says nothing, or if its log kept only the start of it or none.
    """
    earlier: list[tuple[str, str]] = []
    for row, turn in zip(rows, _whole_turns(run, rows), strict=True):
        thinks, speech = said(turn) if turn else ("", "")
        thinks, speaker = thinks if thought else "", row.speaker or ""
        if turn and (speech or thinks) and not turn.text_cut:
            parts = (speaker, speech, thinks, tuple(earlier[-context:]) if context else ())
            yield row, Shown(sha256_of(json_bytes(parts))[:24], *parts)
        else:
            yield row, None
        if speech:
            earlier.append((speaker, speech))


def _whole_turns(run: Run, rows: Sequence[Row]) -> Iterator[Turn | None]:
    """Most turns are whole in the log, which is much quicker to read alone."""
    for row, turn in zip(rows, run.logged_turns(rows), strict=True):
        if not (turn and row.text_hash):
            with suppress(InputError):
                turn = run.turn(row)
        yield turn


def _line(speaker: str, text: str) -> str:
    return f"{speaker}: {text}" if speaker else text
