"""The messages that open the screens of ORT's trials and studies."""

from collections.abc import Callable, Mapping, Sequence

from hakotui.ort.anchor import Candidate
from hakotui.ort.studies.drafting import Picked
from hakotui.ort.studies.plan_files import PlanFile
from hakotui.ort.studies.runner import Runner
from hakotui.ort.studies.study import Study
from hakotui.ort.transcripts.conversation import Conversation
from hakotui.ort.trials.events import Arm
from hakotui.ort.trials.store import TrialLog
from hakotui.ort.trials.trial import Trial
from hakotui.tui.ort.workspace import Workspace
from hakotui.tui.shell.navigation import Open
from hakotui.tui.widgets.styled_text import Text

_BY_STAGE = {
    "talk": "ort.talk:TalkScreen",
    "prereg": "ort.prereg:PreregScreen",
    "offtopic": "ort.exchange:ExchangeScreen",
    "probe": "ort.exchange:ExchangeScreen",
}


def trial(workspace: Workspace, log: TrialLog, *, replace: bool = False) -> Open:
    """The screen of the step that the trial has reached."""
    stage = log.trial.stage
    if stage == "talk" and log.trial.post_hoc:
        return sentences(workspace, log, replace=replace)
    return Open(_BY_STAGE.get(stage, "ort.observe:ObserveScreen"), workspace, log, replace=replace)


def sentences(workspace: Workspace, log: TrialLog, *, replace: bool = True) -> Open:
    return Open("ort.anchor:SentenceScreen", workspace, log, replace=replace)


def anchor(
    workspace: Workspace, log: TrialLog, chosen: Candidate, phrases: list[tuple[str, int]]
) -> Open:
    return Open("ort.anchor:AnchorScreen", workspace, log, chosen, phrases, replace=True)


def live_setup(workspace: Workspace) -> Open:
    return Open("ort.live_setup:LiveSetupScreen", workspace)


def importing(workspace: Workspace, *, replace: bool = False) -> Open:
    return Open("ort.importing:ImportScreen", workspace, replace=replace)


def place_in_log(workspace: Workspace, conversation: Conversation) -> Open:
    return Open("ort.importing:PlaceScreen", workspace, conversation, replace=True)


def new_study(workspace: Workspace, like: Trial | None = None) -> Open:
    """With `like`, a plan that repeats that trial over models and seeds."""
    return Open("studies.plan:PlanScreen", workspace, like)


def study_ticks(
    workspace: Workspace, what: str, rows: Mapping[str, Text], take: Callable[[list[str]], None]
) -> Open:
    return Open("studies.pickers:TickScreen", workspace, what, rows, take)


def study_import(workspace: Workspace, take: Callable[[Picked], None]) -> Open:
    return Open("studies.pickers:ImportForStudyScreen", workspace, take)


def study_anchor(
    workspace: Workspace,
    conversation: Conversation,
    take: Callable[[Picked], None],
    *,
    replace: bool = False,
) -> Open:
    return Open("studies.pickers:StudyAnchorScreen", workspace, conversation, take, replace=replace)


def study(workspace: Workspace, shown: Study) -> Open:
    return Open("studies.study:StudyScreen", workspace, shown)


def running_study(
    workspace: Workspace, runner: Runner, warnings: Sequence[str], parallel: int
) -> Open:
    arguments = (workspace, runner.study, runner, warnings, parallel)
    return Open("studies.study:StudyScreen", *arguments, replace=True)


def demo_study(workspace: Workspace, file: PlanFile) -> Open:
    return Open("studies.preparing:DemoScreen", workspace, file)


def study_cell(workspace: Workspace, shown: Study, model: str, arm: Arm) -> Open:
    return Open("studies.cell:CellScreen", workspace, shown, model, arm)


def blind_rating(workspace: Workspace, rated: Study) -> Open:
    return Open("studies.rating:RatingScreen", workspace, rated)
