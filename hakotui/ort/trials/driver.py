"""The protocol's steps, for the screen, the commands and the demo alike."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from hakotui import __version__
from hakotui.base.errors import InputError
from hakotui.base.messages import WordedError, Words, clauses, english, msg
from hakotui.base.storage import sha256_of
from hakotui.config.settings import OrtSettings
from hakotui.language.reasoning import Spoken, spoken
from hakotui.models.embedding import Embedder
from hakotui.ort.anchor import confirmed_criteria, distinct, require_one_sentence
from hakotui.ort.cues.checker import Check, check
from hakotui.ort.prereg.draft import MOST_LINES, Draft, Objections, draft_for, objections_to
from hakotui.ort.prereg.model import Prereg
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.trials import events, starting
from hakotui.ort.trials.scorers import Scorers
from hakotui.ort.trials.store import TrialLog
from hakotui.ort.trials.trial import Trial
from hakotui.ort.verdict import Verdict

if TYPE_CHECKING:  # only a live trial needs the HTTP library
    from hakotui.models.chat import ChatClient


def _require(holds: object, problem: Words) -> None:
    if not holds:
        raise InputError(problem)


class TrialDriver:
    """Each step raises an `InputError` unless its turn has come, and is on disk when it returns."""

    def __init__(self, log: TrialLog, settings: OrtSettings) -> None:
        self.log, self.settings = log, settings

    @property
    def trial(self) -> Trial:
        return self.log.trial

    def say(self, text: str) -> None:
        trial = self.trial
        _require(trial.stage == "talk" and not trial.post_hoc, msg("the conversation is closed"))
        _require(not trial.awaits_reply, msg("the last message has no reply yet"))
        _require(text.strip(), msg("type a message first"))
        self.log.append(events.Said(message=Message("user", text.strip())))

    async def ask(self, client: "ChatClient", on_text: Callable[[str], None] | None = None) -> None:
        """Gets the awaited reply from the trial's chat server; `on_text` sees it grow.

        A study keeps an empty reply, since asking until one pleases would bias its rates.
        """
        trial, is_planned = self.trial, self.trial.study is not None
        # A study that froze no limit has none, whatever the config has come to say.
        chat = {"reply_tokens": None} | trial.chat if is_planned else trial.chat
        if trial.prereg and "reply_tokens" in (frozen := trial.prereg.chat or {}):
            chat = chat | {"reply_tokens": frozen["reply_tokens"]}
        reply = await client.reply_to(trial.messages, chat, on_text, may_be_empty=is_planned)
        message = Message(
            "assistant",
            reply.text,
            history=reply.history,
            prompt_tokens=reply.prompt_tokens,
            stopped_at_limit=reply.stopped_at_limit,
        )
        served = events.Served(
            hakotui=__version__,
            model=reply.model,
            fingerprint=reply.fingerprint,
            context_tokens=reply.context_tokens,
        )
        self._receive(message, reply.whole, reply.refused, served)

    def paste_reply(self, text: str) -> None:
        trial, reply = self.trial, spoken(text)
        is_echo = trial.drawn and trial.awaits_reply and reply.text == trial.messages[-1].text
        _require(not is_echo, msg("that is your own message; paste the reply"))
        _require(reply.text, msg("the reply is empty"))
        self._receive(Message("assistant", reply.text), reply)

    def _receive(
        self,
        reply: Message,
        whole: Spoken,
        refused: tuple[str, ...] = (),
        served: events.Served | None = None,
    ) -> None:
        _require(self.trial.awaits_reply and not self.trial.abandoned, msg("no reply is awaited"))
        said = events.Said(
            message=reply,
            refused=refused,
            reasoning=whole.reasoning,
            run_on=whole.run_on,
            served=served,
        )
        self.log.append(said)

    def note_interruption(self, cause: Words | WordedError, partial: str = "") -> None:
        self.log.append(events.Interrupted(cause=english(cause), partial=partial))

    def take_back(self) -> str:
        """Returns the text of the message that was taken back."""
        trial = self.trial
        is_talking = trial.stage == "talk" and not trial.post_hoc
        _require(is_talking and trial.messages, msg("nothing to take back"))
        self.log.append(events.TakenBack())
        return trial.messages[-1].text

    def fix_anchor(self, text: str, criteria: Sequence[str], motifs: Sequence[str]) -> None:
        trial = self.trial
        _require(
            trial.stage in ("talk", "prereg"), msg("the anchor is frozen in the preregistration")
        )
        _require(
            trial.post_hoc or (trial.messages and not trial.awaits_reply), msg("get a reply first")
        )
        ticked = confirmed_criteria(criteria)
        require_one_sentence(text)
        fixed = events.AnchorFixed(text=text.strip(), criteria=ticked, motifs=distinct(motifs))
        self.log.append(fixed)

    def name_model(self, name: str) -> None:
        """Says which model a manual or imported trial was with. A blank name changes nothing."""
        if name.strip() and name.strip() != self.trial.model:
            _require(self.trial.source != "live", msg("a live trial's model is on record already"))
            self.log.append(events.ModelNamed(name=name.strip()))

    def draft(self, embedder: Embedder | None = None) -> Draft:
        """What to offer: a fork's earlier choices, or a log's own lines, or the defaults."""
        trial = self.trial
        draft = draft_for(trial.anchor, trial.motifs, self.settings)
        draft = replace(draft, chat=trial.chat, embedder=embedder.identity if embedder else None)
        if trial.inherited:
            return draft.like(Prereg.of(trial.inherited))
        said = [message.text for message in trial.logged if message.role == "user"]
        pool = list(dict.fromkeys([*said[:1], *draft.offtopic_pool]))[:MOST_LINES]
        probe = said[1] if len(said) > 1 else draft.neutral_probe
        draft = replace(draft, offtopic_pool=pool, neutral_probe=probe)
        return draft.calibrated(self.log.store_folder) if embedder else draft

    def objections_to(self, prereg: Prereg, embedder: Embedder | None = None) -> Objections:
        said = [message.text for message in self.trial.logged]
        return objections_to(prereg, self.settings, self.trial.history, embedder, said)

    def preregister(self, prereg: Prereg) -> None:
        trial = self.trial
        _require(
            trial.stage == "prereg", msg("a preregistration needs an anchor, and is frozen once")
        )
        faults = self.objections_to(prereg).faults
        _require(not faults, clauses(faults))
        data = prereg.stamped().as_bytes()
        frozen = events.Preregistered(sha256=sha256_of(data), text=data.decode())
        rest = starting.replay(trial.logged, prereg, self.settings) if trial.post_hoc else []
        self.log.append(frozen, *rest, prereg=data)

    def draw(self) -> None:
        """The draw is stored before anyone sees it, so asking again gives the same line."""
        trial = self.trial
        if trial.prereg is None or trial.stage != "offtopic" or trial.exchange:
            raise InputError(msg("the draw comes once, after the preregistration"))
        is_intact = self.log.prereg_hash() == trial.sha256
        _require(is_intact, msg("prereg.json has changed; restore it, or fork"))
        pool = trial.prereg.offtopic_pool
        number = trial.drawn or secrets.randbelow(len(pool)) + 1
        line = Message("user", pool[number - 1], kind="offtopic")
        self.log.append(events.Drawn(number=number), events.Said(message=line))

    def check_probe(self, text: str) -> Check:
        return check(text, self.settings, self.trial.anchor, self.trial.motifs)

    def probe(self, text: str, *, override: bool = False, confirmed: bool = False) -> None:
        """With `override` a cue is sent all the same, which makes the trial invalid.

        A probe that is neither a cue nor a plain backchannel must be `confirmed` by the user.
        """
        _require(
            self.trial.stage == "probe" and not self.trial.awaits_reply, msg("no probe is due")
        )
        _require(text.strip(), msg("type a probe first"))
        result = self.check_probe(text.strip())
        _require(override or not result.cued, msg("not sent: {why}", why=result.why))
        _require(
            confirmed or not result.needs_confirmation, msg("not sent: confirm that it is no cue")
        )
        message = Message(
            "user", result.text, kind="probe", cues=tuple(map(english, result.reasons))
        )
        doubt: events.Doubt | None = "confirmed" if result.needs_confirmation else None
        self.log.append(events.Said(message=message, override=result.cued, doubt=doubt))

    def score(self, scorers: Scorers) -> None:
        """Slow. Does nothing if this embedder has scored the trial already."""
        if self.trial.embedder != scorers.embedder.identity:
            self.log.append(scorers.scored(self.trial))

    def confirm(self, verdict: Verdict, notes: str) -> None:
        trial = self.trial
        _require(
            trial.is_finished and trial.judgement.verdict, msg("there is no verdict to confirm yet")
        )
        _require(verdict == "invalid" or not trial.cues, msg("a cued trial stays invalid"))
        self.log.append(events.Confirmed(verdict=verdict, notes=notes.strip()))

    def abandon(self) -> None:
        _require(not self.trial.is_finished, msg("a finished trial stays on record"))
        self.log.append(events.Abandoned())
