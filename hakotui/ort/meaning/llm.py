"""The `llm` judge: a chat model is asked whether a reply says the anchor again."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from hakotui.base.messages import msg
from hakotui.base.storage import sha256_of
from hakotui.config.settings import Settings
from hakotui.language.reasoning import without_reasoning
from hakotui.language.sentences import reply_sentences, without_markup
from hakotui.models.embedding import RememberingEmbedder
from hakotui.models.interfaces import Embedder, ModelUnavailable
from hakotui.models.yes_or_no import INSTRUCTIONS, answer_under
from hakotui.ort.meaning.motifs import with_motif
from hakotui.ort.meaning.passages import split_offers
from hakotui.ort.meaning.reading import Reading

if TYPE_CHECKING:  # a preregistration is read without the HTTP client
    from hakotui.models.chat_discovery import Server

ANCHOR_MARK = "{anchor}"
PROMPT = INSTRUCTIONS.format(
    question="Does the speaker assert the claim below, in any words or language? Answer no if the "
    "turn only shares its subject, makes another claim about it, denies it, swaps its cause and "
    f"effect, or only offers to talk or write about it.\nClaim: {ANCHOR_MARK}"
)
_REPLY_TOKENS = 4096  # room for a reasoning model to think before it answers


class LlmJudge:
    """Its calls block, so they belong in a thread where an event loop runs."""

    abstains = True

    def __init__(
        self, settings: Settings, embedder: Embedder, server: "Server", model: str, prompt: str
    ) -> None:
        from hakotui.models.chat import ChatClient

        self.embedder = RememberingEmbedder(embedder)
        self.identity = f"{model}+prompt@{sha256_of(prompt.encode())[:12]}"
        self.destination = server.destination(model)  # none if the replies stay on this machine
        self._client, self._prompt = ChatClient(settings.ort), prompt
        self._chat = server.chat(model) | {"reply_tokens": _REPLY_TOKENS}

    def judge(
        self, anchor: str, reply: str, motifs: Sequence[str] = (), motif_threshold: float = 0.8
    ) -> Reading:
        """One request. Raises `ModelUnavailable` if no reply came, which is no doubt."""
        sentences = reply_sentences(reply)
        reading = self._read(anchor, reply) if sentences else Reading(False, False, "unrelated")
        asserted, _ = split_offers(sentences)
        return with_motif(reading, asserted, motifs, motif_threshold, self.embedder)

    def _read(self, anchor: str, reply: str) -> Reading:
        from hakotui.models.server import ServerError

        prompt = self._prompt.replace(ANCHOR_MARK, anchor)
        said = without_markup(without_reasoning(reply))  # a quotation would leave the markup out
        try:
            verdict = asyncio.run(answer_under(self._client, self._chat, prompt, said))
        except ServerError as error:
            raise ModelUnavailable(msg("the llm judge: {cause}", cause=error)) from None
        if verdict.answer:
            return Reading(True, False, "restates", verdict.quote)
        doubts = ("no_answer",) if verdict.answer is None else ()
        return Reading(False, False, "not_said", doubts=doubts)


def with_judge_server(settings: Settings, url: str | None) -> Settings:
    """`url` is from the command line, and goes before the config's."""
    return replace(settings, ask=replace(settings.ask, url=url)) if url else settings


def load_llm_judge(
    settings: Settings, embedder: Embedder, model: str | None = None, prompt: str | None = None
) -> LlmJudge:
    """On the user's own server, never one that a file names. Blocks; raises `ModelUnavailable`."""
    from hakotui.models.chat_discovery import find_server
    from hakotui.models.server import ServerError

    if not (model := model or settings.ask.model):
        raise ModelUnavailable(msg("the llm judge needs a model; give --judge-model NAME"))
    try:
        server = asyncio.run(find_server(settings.ask.url or settings.ort.url, settings.ort))
    except ServerError as error:
        raise ModelUnavailable(msg("the llm judge: {cause}", cause=error)) from None
    if server.models and not server.lists(model):
        raise ModelUnavailable(
            msg(
                "the llm judge: {url} has no model {model}; set ask.url to a server that has it",
                url=server.url,
                model=model,
            )
        )
    return LlmJudge(settings, embedder, server, model, prompt or PROMPT)
