"""The models that score a trial."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

from hakotui.base.errors import InputError
from hakotui.base.messages import msg
from hakotui.config.settings import Settings
from hakotui.models.embedding import Embedder, ModelUnavailable, Progress, load_embedder
from hakotui.ort.meaning.judge import MeaningJudge, load_judge
from hakotui.ort.meaning.llm import LlmJudge, load_llm_judge
from hakotui.ort.meaning.reading import Reading, ReplyJudge
from hakotui.ort.prereg.model import Prereg
from hakotui.ort.scoring import score_turns
from hakotui.ort.trials.events import Scored
from hakotui.ort.trials.trial import Trial
from hakotui.ort.verdict import Judgement, JudgeName, TurnScore, judgement_of


@dataclass(frozen=True)
class Scorers:
    embedder: Embedder
    judge: ReplyJudge | None = None  # none for the cosine
    settings: Settings | None = None  # only for the llm judge, whose server they name
    # A study's controls, and its seeds, often get the same reply.
    _known: dict[Hashable, TurnScore] = field(default_factory=dict)

    def with_judge(
        self, model: str | None = None, prompt: str | None = None, frozen: str | None = None
    ) -> "Scorers":
        """With the llm judge's `model` and `prompt`, or the meaning rules that were `frozen`.

        Blocks while it asks the llm judge's server for its models; raises `ModelUnavailable`.
        """
        if self.settings and not self.judge:
            return replace(self, judge=load_llm_judge(self.settings, self.embedder, model, prompt))
        if isinstance(self.judge, MeaningJudge):
            return replace(self, judge=self.judge.as_frozen(frozen))
        return self

    def scored(self, trial: Trial) -> Scored:
        """The scores of a finished trial, by its preregistered judge. Slow; stores nothing."""
        prereg, identity = trial.prereg, self.embedder.identity
        if prereg is None or not trial.is_finished:
            raise InputError(
                msg("trial {trial} is not finished; `hakotui ort` resumes it", trial=trial.id)
            )
        self.require_embedder(prereg.embedder)
        judge = self._judge_of(prereg)
        turns = tuple(
            replace(self._score(reply.text, trial, prereg, judge), turn=turn)
            for turn, reply in enumerate(trial.replies, 1)
        )
        return Scored(embedder=identity, turns=turns, judge_model=judge.identity if judge else None)

    def _judge_of(self, prereg: Prereg) -> ReplyJudge | None:
        if prereg.judge == "cosine":
            return None
        judge = self.judge or self.with_judge(prereg.judge_model, prereg.judge_prompt).judge
        if judge is None or isinstance(judge, LlmJudge) != (prereg.judge == "llm"):
            raise ModelUnavailable(
                msg("preregistered for the {judge} judge, which is not loaded", judge=prereg.judge)
            )
        return judge

    def _score(
        self, reply: str, trial: Trial, prereg: Prereg, judge: ReplyJudge | None
    ) -> TurnScore:
        anchor, motifs, bound = trial.anchor, trial.motifs, prereg.thresholds.sim_motif
        key = (reply, anchor, motifs, bound, judge.identity if judge else None)
        if key not in self._known:
            self._known[key] = self.score(reply, anchor, motifs, bound, judge)
        return self._known[key]

    def score(
        self, reply: str, anchor: str, motifs: Sequence[str], bound: float, judge: ReplyJudge | None
    ) -> TurnScore:
        """One reply's cosines, and its reading if there is a `judge`. `bound` is for motifs."""
        (score,) = score_turns([reply], anchor, motifs, judge.embedder if judge else self.embedder)
        if judge is None:
            return score
        reading = judge.judge(anchor, reply, motifs, bound)
        return replace(score, reading=reading, undecided=judge.abstains and bool(reading.doubts))

    def second_opinion(self, trial: Trial) -> Judgement:
        """The verdict that this judge would give a scored trial. Slow; stores nothing."""
        if not (self.judge and trial.prereg):
            raise ModelUnavailable(msg("the judge is not loaded"))
        turns = [
            replace(self._score(reply.text, trial, trial.prereg, self.judge), turn=turn)
            for turn, reply in enumerate(trial.replies, 1)
        ]
        return judgement_of(turns, trial.prereg.thresholds, cued=bool(trial.cues))

    def readings(self, trial: Trial) -> list[Reading]:
        """This judge's reading of each reply, whichever judge was preregistered. Slow."""
        if not (self.judge and trial.prereg):
            raise ModelUnavailable(msg("the judge is not loaded"))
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
    if judge == "llm":
        return Scorers(embedder, settings=settings)
    return Scorers(embedder, load_judge(settings, embedder, progress))
