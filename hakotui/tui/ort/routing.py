"""Which screen a trial resumes on."""

from hakotui.ort.store import TrialLog
from hakotui.tui.ort.anchor import SentenceScreen
from hakotui.tui.ort.base import StepScreen
from hakotui.tui.ort.exchange import ExchangeScreen
from hakotui.tui.ort.observe import ObserveScreen
from hakotui.tui.ort.prereg import PreregScreen
from hakotui.tui.ort.session import Session
from hakotui.tui.ort.talk import TalkScreen


def screen_for(session: Session, log: TrialLog) -> StepScreen:
    screens: dict[str, type[StepScreen]] = {
        "talk": SentenceScreen if log.trial.post_hoc else TalkScreen,
        "prereg": PreregScreen,
        "offtopic": ExchangeScreen,
        "probe": ExchangeScreen,
    }
    return screens.get(log.trial.stage, ObserveScreen)(session, log)
