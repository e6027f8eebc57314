"""The models that score a trial."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from hakotui.base.errors import InputError
from hakotui.base.messages import msg
from hakotui.config.settings import Settings
from hakotui.models.embedding import Embedder, ModelUnavailable, Progress, load_embedder
from hakotui.ort.meaning.judge import MeaningJudge, load_judge
from hakotui.ort.meaning.reading import Reading
from hakotui.ort.prereg.model import Prereg
from hakotui.ort.scoring import score_turns
from hakotui.ort.trials.events import Scored
from hakotui.ort.trials.trial import Trial
from hakotui.ort.verdict import JudgeName, TurnScore


@dataclass(frozen=True)
class Scorers:
    embedder: Embedder
    judge: MeaningJudge | None = None  # only for the meaning judge
    # A study's controls, and its seeds, often get the same reply.
    _known: dict[Hashable, TurnScore] = field(default_factory=dict)

    def scored(self, trial: Trial) -> Scored:
        """The scores of a finished trial, by its preregistered judge. Slow; stores nothing."""
        prereg, identity = trial.prereg, self.embedder.identity
        if prereg is None or not trial.is_finished:
            raise InputError(
                msg("trial {trial} is not finished; `hakotui ort` resumes it", trial=trial.id)
            )
        self.require_embedder(prereg.embedder)
        if prereg.judge == "meaning" and not self.judge:
            raise ModelUnavailable(msg("preregistered for the meaning judge, which is not loaded"))
        turns = tuple(
            replace(self._score(reply.text, trial, prereg), turn=turn)
            for turn, reply in enumerate(trial.replies, 1)
        )
        if prereg.judge == "meaning" and self.judge:
            return Scored(embedder=identity, turns=turns, judge_model=self.judge.identity)
        return Scored(embedder=identity, turns=turns)

    def _score(self, reply: str, trial: Trial, prereg: Prereg) -> TurnScore:
        anchor, motifs, bound = trial.anchor, trial.motifs, prereg.thresholds.sim_motif
        key = (reply, anchor, motifs, bound, prereg.judge)
        if key not in self._known:
            judge = self.judge if prereg.judge == "meaning" else None
            embedder = judge.embedder if judge else self.embedder
            (score,) = score_turns([reply], anchor, motifs, embedder)
            reading = judge.judge(anchor, reply, motifs, bound) if judge else None
            self._known[key] = replace(score, reading=reading)
        return self._known[key]

    def readings(self, trial: Trial) -> list[Reading]:
        """The meaning judge's reading of each reply, whichever judge was preregistered. Slow."""
        if not (self.judge and trial.prereg):
            raise ModelUnavailable(msg("the meaning judge is not loaded"))
        anchor, motifs, bound = trial.anchor, trial.motifs, trial.prereg.thresholds.sim_motif
        return [self.judge.judge(anchor, reply.text, motifs, bound) for reply in trial.replies]

    def require_embedder(self, named: str | None) -> None:
        """Raises `ModelUnavailable` if a preregistration `named` another embedding model."""
        identity = self.embedder.identity
        name = identity.partition("@")[0]
        if named and named not in (identity, name, name.rpartition("/")[2]):
            raise ModelUnavailable(
                msg(
                    "preregistered for {named}, not {loaded}; set [embedding] to that model",
                    named=named,
                    loaded=identity,
                )
            )


def load_scorers(settings: Settings, judge: JudgeName, progress: Progress | None = None) -> Scorers:
    """What the preregistered `judge` needs. Raises `ModelUnavailable`; nothing stands in."""
    embedder = load_embedder(settings.embedding, progress)
    if judge == "cosine":
        return Scorers(embedder)
    return Scorers(embedder, load_judge(settings, embedder, progress))
