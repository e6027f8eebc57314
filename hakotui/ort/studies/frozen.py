"""`study.json`: everything about a study that is fixed before its first request."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

from pydantic import Field, model_validator

from hakotui import __version__
from hakotui.base.messages import Words, english, msg, msg_in
from hakotui.base.storage import now, sha256_of
from hakotui.config.settings import OrtSettings
from hakotui.ort.prereg.model import Prereg, path_key
from hakotui.ort.studies.plan import ARMS, Plan, PlanFile, PlannedConversation, PlannedModel
from hakotui.ort.studies.terms import Stored, Terms
from hakotui.ort.transcripts.conversation import Conversation, Message
from hakotui.ort.trials.scorers import Scorers

FORMAT = 2  # format 1 has no `terms`, and is of design 1


class FrozenConversation(Stored):
    title: str
    notes: tuple[str, ...] = Field(description="What its import left out or guessed")
    said: tuple[tuple[str, str], ...] = Field(description="Each message's role and text")
    draws: tuple[int, ...] = Field(description="For each seed, the line's number in the pool")

    @property
    def messages(self) -> list[Message]:
        return [Message(role, text) for role, text in self.said]


class FrozenStudy(Stored):
    format: int = FORMAT
    at: str = Field(default_factory=now)
    sha256: str
    digests: tuple[str, ...] = Field(description="Of the plan's file and each conversation's")
    path: str = Field(description="Where the plan was")
    demo: bool = False
    embedder: str
    judge_model: str | None
    url: str = Field(description="For a model that the plan gives none")
    reply_tokens: int | None
    context_tokens: int
    plan: Plan
    conversations: tuple[FrozenConversation, ...]
    terms: Terms | None = None
    hakotui: str | None = Field(default=None, description="The version that froze it")

    @property
    def design(self) -> int:
        return self.terms.design if self.terms else 1

    @property
    def judge_prompt(self) -> str | None:
        return self.terms.judge_prompt if self.terms else None

    def limits_of(self, model: PlannedModel) -> dict[str, int | None]:
        if self.terms:
            return self.terms.models[model.label].model_dump(exclude={"url", "api"})
        return {
            "reply_tokens": model.reply_tokens or self.reply_tokens,
            "context_tokens": model.context_tokens or self.context_tokens,
        }

    @model_validator(mode="after")
    def _has_every_draw(self) -> Self:
        numbers = range(1, len(self.plan.offtopic_pool) + 1)
        is_whole = len(self.conversations) == len(self.plan.conversations) and all(
            len(each.draws) == len(self.plan.seeds) and set(each.draws) <= set(numbers)
            for each in self.conversations
        )
        if not is_whole:
            raise ValueError("the draws do not fit the plan")
        if self.terms and self.terms.models.keys() != {each.label for each in self.plan.models}:
            raise ValueError("the terms do not fit the plan")
        return self


def freeze(
    file: PlanFile,
    conversations: Sequence[Conversation],
    terms: Terms,
    scorers: Scorers,
    settings: OrtSettings,
    *,
    demo: bool = False,
) -> FrozenStudy:
    """Makes the draws: one for each conversation and seed, shared by all models and arms."""
    plan, sha256 = file.plan, terms.hash_with(file)
    frozen = (
        FrozenConversation(
            title=each.title,
            notes=tuple(map(english, each.notes)),
            said=tuple((message.role, message.text) for message in each.messages),
            draws=tuple(
                _draw(sha256, number, seed, len(plan.offtopic_pool)) for seed in plan.seeds
            ),
        )
        for number, each in enumerate(conversations, 1)
    )
    return FrozenStudy(
        sha256=sha256,
        digests=file.digests,
        path=path_key(file.path),
        demo=demo,
        embedder=scorers.embedder.identity,
        judge_model=scorers.judge.identity if scorers.judge else None,
        url=settings.url,
        reply_tokens=settings.reply_tokens,
        context_tokens=settings.context_tokens,
        plan=plan,
        conversations=tuple(frozen),
        terms=terms,
        hakotui=__version__,
    )


def _draw(sha256: str, conversation: int, seed: int, lines: int) -> int:
    """Anyone with the hash can check it, and running the plan afresh cannot change it."""
    return int(sha256_of(f"{sha256} {conversation} {seed}".encode()), 16) % lines + 1


def prereg_of(plan: Plan, conversation: PlannedConversation, **more: Any) -> Prereg:
    """The preregistration of one conversation's trials; `more` gives its other fields."""
    return Prereg(
        canonical_language=plan.canonical_language,
        anchor_proposition=conversation.anchor,
        offtopic_pool=plan.offtopic_pool,
        neutral_probe=plan.neutral_probe,
        thresholds=plan.thresholds,
        motifs=conversation.motifs,
        probe_count=plan.probe_count,
        judge=plan.judge,
        judge_model=plan.judge_model,
        **more,
    )


def changes(frozen: FrozenStudy, file: PlanFile) -> list[Words]:
    """How the plan on disk differs from the one that was frozen."""
    planned = file.plan.model_dump()
    if frozen.design == 1 and "arms" not in file.plan.model_fields_set:
        planned["arms"] = tuple(ARMS)  # the default of that design
    found = list(_differences(frozen.plan.model_dump(), planned, ""))
    before = dict(
        zip((each.file for each in frozen.plan.conversations), frozen.digests[1:], strict=False)
    )
    after = dict(
        zip((each.file for each in file.plan.conversations), file.digests[1:], strict=True)
    )
    found += [
        msg("the contents of {file}", file=name)
        for name in after
        if before.get(name, after[name]) != after[name]
    ]
    return found or [msg("only its comments or layout")]


def _differences(before: Any, after: Any, key: str) -> Iterator[Words]:
    if before == after:
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for name in dict.fromkeys([*before, *after]):
            yield from _differences(before.get(name), after.get(name), f"{key}.{name}".lstrip("."))
    elif key not in ("conversations", "models"):
        yield msg(
            "{key} from {before} to {after}", key=key, before=_shown(before), after=_shown(after)
        )
    elif len(before) != len(after):
        yield msg(
            "the number of {key} from {before} to {after}",
            key=key,
            before=len(before),
            after=len(after),
        )
    else:
        for number, pair in enumerate(zip(before, after, strict=True), 1):
            yield from _differences(*pair, f"{key}[{number}]")


def _shown(value: Any) -> Words:
    if value is None:
        return msg_in("a plan's value", "none")
    text = repr(list(value) if isinstance(value, tuple) else value)
    return text if len(text) <= 80 else f"{text[:80]}…"
