"""A frozen study in the store, and how far each of its trials has come."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Literal

from hakotui.base.errors import InputError
from hakotui.base.files import Stamp, stamp_of
from hakotui.base.messages import Words, msg, msg_in
from hakotui.ort.studies.frozen import FrozenStudy
from hakotui.ort.trials.events import StudyPlace
from hakotui.ort.trials.store import Store, TrialLog, lock_file
from hakotui.ort.trials.trial import Trial, Unusable, replies_due
from hakotui.ort.verdict import Verdict

State = Literal["waiting", "begun", "failed", "unscored", "done", "void", "abandoned", "damaged"]
STATES: dict[State, Words] = {
    "waiting": msg_in("a trial", "waiting"),
    "begun": msg_in("a trial", "begun"),
    "failed": msg_in("a trial", "failed"),
    "unscored": msg_in("a trial", "unscored"),
    "done": msg_in("a trial", "done"),
    "void": msg_in("a trial", "void"),
    "abandoned": msg_in("a trial", "abandoned"),
    "damaged": msg_in("a trial", "damaged"),
}
_LOCK_TRIES = 5  # a screen that only looks holds the lock for a moment


@dataclass(frozen=True)
class Slot:
    """One planned trial, which may not have begun."""

    id: str  # the trial's
    place: StudyPlace
    log: TrialLog | None = None
    damage: InputError | None = None

    @property
    def trial(self) -> Trial | None:
        return self.log.trial if self.log else None

    @property
    def state(self) -> State:
        if self.trial is None:
            return "damaged" if self.damage else "waiting"
        match stage := self.trial.stage:
            case "scored" | "confirmed":
                return "done"
            case "unscored" | "void" | "abandoned":
                return stage
        return "failed" if self.trial.failure else "begun"

    @property
    def verdict(self) -> Verdict | None:
        """The preregistered judge's, whatever the user has said of it since."""
        return self.trial.judgement.verdict if self.trial and self.state == "done" else None

    @property
    def unusable(self) -> Unusable | None:
        """Why the rates leave it out although it is done."""
        return self.trial.unusable if self.trial and self.state == "done" else None

    @property
    def is_open(self) -> bool:
        """Whether running the study would take it further."""
        return self.state in ("waiting", "begun", "failed", "unscored")


class Study:
    def __init__(self, store: Store, frozen: FrozenStudy) -> None:
        self.store, self.frozen, self.plan = store, frozen, frozen.plan
        self.id = study_id(frozen.sha256)
        self.folder = studies_folder(store) / self.id
        self._read: dict[str, tuple[Stamp | None, Slot]] = {}

    @property
    def files(self) -> list[Path]:
        """Where the plan and its conversations were when it was frozen."""
        path = Path(self.frozen.path)
        return [path, *((path.parent / each.file).resolve() for each in self.plan.conversations)]

    def slots(self) -> list[Slot]:
        """Every planned trial as it is on disk now. Only changed files are read again."""
        plan = self.plan
        numbers = range(1, len(plan.conversations) + 1)
        # This order names the stored trials; they run in another.
        places = (
            StudyPlace(
                study=self.id,
                model=model.label,
                conversation=number,
                seed=seed,
                arm=arm,
                design=self.frozen.design,
            )
            for model, number, seed, arm in product(plan.models, numbers, plan.seeds, plan.arms)
        )
        return [self._slot(f"study-{self.id}-{n:04d}", place) for n, place in enumerate(places, 1)]

    def _slot(self, name: str, place: StudyPlace) -> Slot:
        stamp = stamp_of(self.store.events_path(name))
        if name not in self._read or self._read[name][0] != stamp:
            try:
                slot = Slot(name, place, self.store.find(name))
            except InputError as error:
                slot = Slot(name, place, damage=error)
            self._read[name] = stamp, slot
        return self._read[name][1]

    @property
    def ratings_file(self) -> Path:
        return self.folder / "ratings.jsonl"

    def signature(self) -> object:
        """Differs whenever a trial, a rating or `is_running` has changed."""
        return self.is_running, stamp_of(self.ratings_file), self.slots()

    def draw_of(self, place: StudyPlace) -> int:
        """The number in the pool of the off-topic line for this conversation and seed."""
        return self.frozen.conversations[place.conversation - 1].draws[
            self.plan.seeds.index(place.seed)
        ]

    def requests_left(self, slot: Slot) -> int:
        if not slot.is_open:
            return 0
        if slot.trial:
            return slot.trial.replies_left
        return replies_due(slot.place.arm, self.plan.probe_count, self.frozen.design)

    @contextmanager
    def held(self) -> Iterator[None]:
        """For the one process that runs the study. The system frees it if that is killed."""
        with lock_file(self.folder) as descriptor:
            for _ in range(_LOCK_TRIES):
                if _takes(descriptor, fcntl.LOCK_EX):
                    break
                time.sleep(0.02)
            else:
                raise InputError(
                    msg("study {name} is being run by another process; wait", name=self.plan.name)
                )
            yield

    @property
    def is_running(self) -> bool:
        """In this process or any other."""
        with lock_file(self.folder) as descriptor:
            return not _takes(descriptor, fcntl.LOCK_SH)


def study_id(sha256: str) -> str:
    return sha256[:10]


def studies_folder(store: Store) -> Path:
    return store.folder / "studies"


def _takes(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
