"""The models that score a trial."""

from dataclasses import dataclass, replace

from hakotui.config.settings import Settings
from hakotui.errors import InputError
from hakotui.models.embedding import Embedder, ModelUnavailable, Progress, load_embedder
from hakotui.ort.meaning.judge import MeaningJudge, load_judge
from hakotui.ort.meaning.reading import Reading
from hakotui.ort.scoring import score_turns
from hakotui.ort.trials.events import Scored
from hakotui.ort.trials.trial import Trial
from hakotui.ort.verdict import JudgeName


@dataclass(frozen=True)
class Scorers:
    embedder: Embedder
    judge: MeaningJudge | None = None  # only for the meaning judge

    def scored(self, trial: Trial) -> Scored:
        """The scores of a finished trial, by its preregistered judge. Slow; stores nothing."""
        prereg, identity = trial.prereg, self.embedder.identity
        if prereg is None or not trial.is_finished:
            raise InputError(f"trial {trial.id} is not finished; `hakotui ort` resumes it")
        self.require_embedder(prereg.embedder)
        replies = [reply.text for reply in trial.replies]
        if prereg.judge == "cosine":
            turns = score_turns(replies, trial.anchor, trial.motifs, self.embedder)
            return Scored(embedder=identity, turns=tuple(turns))
        if not (judge := self.judge):
            raise ModelUnavailable("preregistered for the meaning judge, which is not loaded")
        cosines = score_turns(replies, trial.anchor, trial.motifs, judge.embedder)
        read = tuple(
            replace(turn, reading=reading)
            for turn, reading in zip(cosines, self.readings(trial), strict=True)
        )
        return Scored(format=2, embedder=identity, turns=read, judge_model=judge.identity)

    def readings(self, trial: Trial) -> list[Reading]:
        """The meaning judge's reading of each reply, whichever judge was preregistered. Slow."""
        if not (self.judge and trial.prereg):
            raise ModelUnavailable("the meaning judge is not loaded")
        anchor, motifs, bound = trial.anchor, trial.motifs, trial.prereg.thresholds.sim_motif
        return [self.judge.judge(anchor, reply.text, motifs, bound) for reply in trial.replies]

    def require_embedder(self, named: str | None) -> None:
        """Raises `ModelUnavailable` if a preregistration `named` another embedding model."""
        identity = self.embedder.identity
        name = identity.partition("@")[0]
        if named and named not in (identity, name, name.rpartition("/")[2]):
            problem = f"preregistered for {named}, not {identity}"
            raise ModelUnavailable(f"{problem}; set [embedding] to that model")


def load_scorers(settings: Settings, judge: JudgeName, progress: Progress | None = None) -> Scorers:
    """What the preregistered `judge` needs. Raises `ModelUnavailable`; nothing stands in."""
    embedder = load_embedder(settings.embedding, progress)
    if judge == "cosine":
        return Scorers(embedder)
    return Scorers(embedder, load_judge(settings, embedder, progress))
