"""From a route to a screen of ORT's trials and studies."""

from typing import Any

from textual.screen import Screen

from hakotui.tui.routes import Ort, Route
from hakotui.tui.screens.ort import routes
from hakotui.tui.screens.ort.anchor import AnchorScreen, SentenceScreen
from hakotui.tui.screens.ort.chat import ExchangeScreen, TalkScreen
from hakotui.tui.screens.ort.home import OrtHomeScreen
from hakotui.tui.screens.ort.observe import ObserveScreen
from hakotui.tui.screens.ort.prereg import PreregScreen
from hakotui.tui.screens.ort.starting import ImportScreen, LiveSetupScreen, PlaceScreen
from hakotui.tui.screens.studies.grid import CellScreen
from hakotui.tui.screens.studies.pickers import ImportForStudyScreen, StudyAnchorScreen, TickScreen
from hakotui.tui.screens.studies.plan import PlanScreen
from hakotui.tui.screens.studies.preparing import DemoScreen
from hakotui.tui.screens.studies.rating import RatingScreen
from hakotui.tui.screens.studies.study import StudyScreen


def ort_screen_for(route: Route) -> Screen[Any]:
    match route:
        case Ort(settings):
            return OrtHomeScreen(settings)
        case routes.TrialStep():
            return _step_screen(route)
        case routes.Sentences(workspace, log):
            return SentenceScreen(workspace, log)
        case routes.Anchor(workspace, log, chosen, phrases):
            return AnchorScreen(workspace, log, chosen, phrases)
        case routes.LiveSetup(workspace):
            return LiveSetupScreen(workspace)
        case routes.Importing(workspace):
            return ImportScreen(workspace)
        case routes.PlaceInLog(workspace, conversation):
            return PlaceScreen(workspace, conversation)
        case routes.NewStudy(workspace, like):
            return PlanScreen(workspace, like)
        case routes.StudyTicks(workspace, what, rows, take):
            return TickScreen(workspace, what, rows, take)
        case routes.StudyImport():
            return ImportForStudyScreen(route.workspace, route.take)
        case routes.StudyAnchor():
            return StudyAnchorScreen(route.workspace, route.conversation, route.take)
        case routes.StoredStudy(workspace, study):
            return StudyScreen(workspace, study)
        case routes.RunningStudy(workspace, runner, warnings, parallel):
            return StudyScreen(workspace, runner.study, runner, warnings, parallel)
        case routes.DemoStudy(workspace, file):
            return DemoScreen(workspace, file)
        case routes.StudyCell(workspace, study, model, arm):
            return CellScreen(workspace, study, model, arm)
        case routes.BlindRating(_, study):
            return RatingScreen(study)
    raise LookupError(type(route).__name__)


def _step_screen(route: routes.TrialStep) -> Screen[Any]:
    workspace, log = route.workspace, route.log
    match log.trial.stage:
        case "talk":
            return (SentenceScreen if log.trial.post_hoc else TalkScreen)(workspace, log)
        case "prereg":
            return PreregScreen(workspace, log)
        case "offtopic" | "probe":
            return ExchangeScreen(workspace, log)
    return ObserveScreen(workspace, log)
