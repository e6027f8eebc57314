"""`TurnSource`, which every format implements, and what its readers share."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from hakotui.base.errors import InputError
from hakotui.base.messages import msg
from hakotui.recording.runner import TurnRecord
from hakotui.runs.classifier import Classifier
from hakotui.runs.formats.decoder import turn_from
from hakotui.runs.info import Damage, RunInfo, RunStatus
from hakotui.runs.outcome import Unsettled
from hakotui.runs.turn import Turn

Reference = TypeVar("Reference")  # finds a turn again; only its source looks inside it
Batch = Iterable[tuple[Turn, Reference]]  # may be lazy, so use it up before asking for the next


class UnfinishedError(InputError):
    """The file stops in the middle, as one that is being written does."""

    def __init__(self, path: Path) -> None:
        super().__init__(msg("stops in the middle"), path)


class OtherFormatError(InputError):
    """The file reads whole, but is another program's."""


def refusal(error: InputError) -> InputError:
    """A fresh error to keep: a raised one would keep its frames, and the file's text, alive."""
    kind = OtherFormatError if isinstance(error, OtherFormatError) else InputError
    problem = error.problem
    if isinstance(error, UnfinishedError):
        problem = msg("not valid JSON: it stops in the middle, cut short or still being written")
    return kind(problem, error.path, error.line)


@dataclass(frozen=True)
class Facts(Generic[Reference]):
    """What a source knows of its run besides whole turns. Later reading does not change it."""

    info: RunInfo | None = None
    status: RunStatus | None = None
    # Turns that were begun but not finished. Each needs only its session, number and speaker.
    unsettled: Sequence[tuple[Turn, Reference, Unsettled]] = ()
    worlds: Mapping[str, Any] = field(default_factory=dict)  # starting ones, by session id


class TurnSource(ABC, Generic[Reference]):
    """One open file of one format. Opening or reading it raises `InputError` if it is unusable.

    `turn` and `record` may be called from any thread, the rest from the reading thread only.
    """

    file_name: ClassVar[str]  # in a run's directory
    has_gates: ClassVar[bool] = True  # false for experiments with no GM, which are no runs
    grows: ClassVar[bool] = False  # appended to while the run goes, not written at its end
    describes_run: ClassVar[bool] = False  # opened first, because its `facts` name the sessions
    lists_every_turn: ClassVar[bool] = True
    sees_gm_turns_only: ClassVar[bool] = False  # and those of any program that calls the GM
    measured_fields: ClassVar[tuple[str, ...]] = ()  # worked out here, not logged by the runner

    def __init__(self, path: Path, classifier: Classifier) -> None:
        self.path = path
        self.classifier = classifier
        self.damage = Damage()
        self.bad_values = Damage()  # in records that were kept
        self.holds_turns = True  # false if this one has only facts
        self.unfinished = False  # the file stops in the middle
        self.progress = 0.0

    @classmethod
    @abstractmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        """Whether a file under another name, which starts with `head`, is of this format."""

    @classmethod
    def why_not_this_format(cls, path: Path) -> InputError | None:
        """For a file called `file_name`: `None`, unless it is unreadable or another program's."""
        return None

    @abstractmethod
    def batches(self) -> Iterator[Batch[Reference]]:
        """The turns not read yet, a few milliseconds' worth at a time."""

    @abstractmethod
    def record(self, reference: Reference) -> dict[str, Any]:
        """A turn as it was logged. Raises `ValueError` if it is no longer there."""

    def turn(self, reference: Reference) -> Turn:
        """A turn in full. Raises `ValueError` if it is no longer there."""
        return turn_from(self.record(reference))

    def turns(self, references: Sequence[Reference]) -> list[Turn]:
        """As `turn` for each. A format may have a quicker way."""
        return [self.turn(reference) for reference in references]

    def are_alike(self, one: Reference, other: Reference) -> bool:
        """Whether two copies of a turn agree in every field. Not if either cannot be read again."""
        try:
            return self._compared(one) == self._compared(other)
        except (InputError, ValueError):
            return False

    def _compared(self, reference: Reference) -> list[Any]:
        turn = self.turn(reference)
        names = TurnRecord.__struct_fields__
        return [getattr(turn, name) for name in names if name not in self.measured_fields]

    def facts(self) -> Facts[Reference]:
        return Facts()

    def read_only(self, fields: Collection[str]) -> None:
        """A hint that `batches` may leave the other fields of its turns unset."""

    def quiet_fields(self) -> dict[str, Any]:
        """What is known of a turn that it does not list."""
        return {}

    def can_read_on(self) -> bool:
        """Whether, after an append, calling `batches` again would bring it up to date."""
        return False

    def has_changed_unseen(self) -> bool:
        """Whether reading it again would tell something new, though the file is as it was."""
        return False

    @property
    def lost_at_most(self) -> int:
        """How many turns the damaged records can hide."""
        return self.damage.count

    def note_bad_values(self, turn: Turn, line: int | None) -> None:
        for _, problem in turn.bad_values:
            self.bad_values.add(InputError(problem, self.path, line))


Span = int
_LENGTHS = 1 << 32


def span_of(offset: int, length: int) -> Span:
    """A record's place in its file as one number, which takes less memory than a pair."""
    return offset * _LENGTHS + length


def offset_and_length(span: Span) -> tuple[int, int]:
    return divmod(span, _LENGTHS)
