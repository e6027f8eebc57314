"""The routes to the screens of ORT's trials and studies."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from hakotui.base.messages import Words
from hakotui.ort.anchor import Candidate
from hakotui.ort.studies.drafting import Picked
from hakotui.ort.studies.plan import PlanFile
from hakotui.ort.studies.runner import Runner
from hakotui.ort.studies.study import Study
from hakotui.ort.transcripts.conversation import Conversation
from hakotui.ort.trials.events import Arm
from hakotui.ort.trials.store import TrialLog
from hakotui.ort.trials.trial import Trial
from hakotui.report.styled_text import Text
from hakotui.tui.routes import Route
from hakotui.tui.screens.ort.workspace import Workspace


@dataclass
class OrtRoute(Route):
    workspace: Workspace


@dataclass
class TrialStep(OrtRoute):
    """The screen of the step that the trial has reached."""

    log: TrialLog


@dataclass
class Sentences(OrtRoute):
    log: TrialLog


@dataclass
class Anchor(OrtRoute):
    log: TrialLog
    chosen: Candidate
    phrases: list[tuple[str, int]]


class LiveSetup(OrtRoute):
    pass


class Importing(OrtRoute):
    pass


@dataclass
class PlaceInLog(OrtRoute):
    conversation: Conversation


@dataclass
class NewStudy(OrtRoute):
    like: Trial | None = None  # a trial to repeat over models and seeds


@dataclass
class StudyTicks(OrtRoute):
    what: Literal["conversations", "models"]
    rows: Mapping[str, Text]
    take: Callable[[list[str]], None]


@dataclass
class StudyImport(OrtRoute):
    take: Callable[[Picked], None]


@dataclass
class StudyAnchor(OrtRoute):
    conversation: Conversation
    take: Callable[[Picked], None]


@dataclass
class StoredStudy(OrtRoute):
    study: Study


@dataclass
class RunningStudy(OrtRoute):
    runner: Runner
    warnings: Sequence[Words]
    parallel: int


@dataclass
class DemoStudy(OrtRoute):
    file: PlanFile


@dataclass
class StudyCell(OrtRoute):
    study: Study
    model: str
    arm: Arm


@dataclass
class BlindRating(OrtRoute):
    study: Study
