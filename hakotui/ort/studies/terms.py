"""What shapes a study's requests and is not in its files. The hash covers both."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel, ConfigDict, Field

from hakotui.base.json_text import json_bytes
from hakotui.base.storage import sha256_of
from hakotui.config.settings import OrtSettings
from hakotui.models.chat_discovery import Server
from hakotui.ort.meaning.llm import PROMPT
from hakotui.ort.studies.plan import Plan, PlanFile, PlannedModel, combined_digest
from hakotui.ort.transcripts.conversation import Conversation
from hakotui.ort.trials.trial import DESIGN


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class ModelTerms(Stored):
    url: str
    api: str
    reply_tokens: int | None
    context_tokens: int | None = Field(description="Only Ollama is asked for a size")


class Terms(Stored):
    design: int
    models: dict[str, ModelTerms] = Field(description="By label")
    histories: tuple[str, ...] = Field(description="The digest of each conversation as imported")
    judge_prompt: str | None = Field(description="Of the llm judge")

    def as_bytes(self) -> bytes:
        return json_bytes(self.model_dump(), indent=True)

    def hash_with(self, file: PlanFile) -> str:
        """As `sha256sum PLAN FILE… terms.json | cut -c1-64 | sha256sum` gives it."""
        return combined_digest([*file.digests, sha256_of(self.as_bytes())])


def terms_of(
    plan: Plan,
    conversations: Sequence[Conversation],
    servers: Mapping[str, Server],
    settings: OrtSettings,
) -> Terms:
    """`servers` are by label. `ort.roles` and our own readers decide what a file's history is."""
    said = ([[message.role, message.text] for message in each.messages] for each in conversations)
    return Terms(
        design=DESIGN,
        models={each.label: _of_model(each, servers[each.label], settings) for each in plan.models},
        histories=tuple(sha256_of(json_bytes(each)) for each in said),
        judge_prompt=(plan.judge_prompt or PROMPT) if plan.judge == "llm" else None,
    )


def _of_model(model: PlannedModel, server: Server, settings: OrtSettings) -> ModelTerms:
    context = model.context_tokens or settings.context_tokens
    return ModelTerms(
        url=server.url,
        api=server.api,
        reply_tokens=model.reply_tokens or settings.reply_tokens,
        context_tokens=context if server.api == "ollama" else None,
    )
