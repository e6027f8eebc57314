"""The messages that open the ORT screens."""

from hakotui.ort.anchor import Candidate
from hakotui.ort.transcripts.conversation import Conversation
from hakotui.ort.trials.store import TrialLog
from hakotui.tui.ort.workspace import Workspace
from hakotui.tui.shell.navigation import Open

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
