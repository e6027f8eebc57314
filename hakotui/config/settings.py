"""The tables of the config file. The field names are its keys."""
# ruff: noqa: RUF009 - `setting` and `table` are `dataclasses.field`

from dataclasses import dataclass
from typing import Annotated, Literal

from hakotui.base.errors import BadValueError
from hakotui.base.messages import msg
from hakotui.config.flags import FlagSettings
from hakotui.config.section import LARGEST, Bounds, Section, fraction, setting, table
from hakotui.config.words import DialogueSettings, WordLists

MatcherName = Literal["baseline", "default", "embedding"]

_MOST = 100_000_000

DEFAULT_EMBEDDING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

DEFAULT_ENTAILMENT_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"


@dataclass(frozen=True)
class Thresholds(Section):
    give_up_rate: float = fraction(0.10, "Gate-3A passes below this share of give-ups")
    avg_retry_steps_extra: float = setting(
        0.5, "Gate-3A passes below this many extra LLM calls per turn", ge=0, le=LARGEST
    )
    hard_denied_count: int = setting(0, "The hard denials that Gate-3A allows", ge=0, le=LARGEST)
    gm_crash_count: int = setting(
        0, "The GM crashes that Gate-3A and Gate-Resilience allow", ge=0, le=LARGEST
    )
    retry_success_rate: float = fraction(0.80, "Gate-3B passes above this share of good retries")
    silent_correction_rate: float = fraction(
        0.50, "Gate-3B passes above this share of silent corrections"
    )
    silent_correction_per: Literal["turn", "retry"] = setting(
        "turn", "Whether that share is of all turns or of retried ones"
    )
    retry_warn: float = fraction(0.10, "Gate-Retry warns from this share of give-ups")
    retry_fail: float = fraction(0.20, "Gate-Retry fails from this share of give-ups")
    heavy_repair_rate: float = fraction(
        0.05, "Gate-Resilience passes below this share of heavy repairs"
    )
    repair_success_rate: float = fraction(0.90, "The target shown beside Gate-Resilience")
    stall_score: float = fraction(0.5, "A turn whose stall score is above this has stalled")
    min_sessions: int = setting(
        15, "The distinct gated sessions that a pass needs", ge=0, le=LARGEST
    )

    def __post_init__(self) -> None:
        if self.retry_warn > self.retry_fail:
            raise BadValueError(msg("retry_warn must not be above retry_fail"))

    def changed(self) -> dict[str, float | str]:
        """The thresholds that differ from their defaults."""
        values = vars(self).items()
        return {name: value for name, value in values if value != getattr(Thresholds, name)}


@dataclass(frozen=True)
class AlertSettings(Section):
    on_event: str | None = setting(None, "The command to use when --on-event is not given")
    bell: bool = setting(True, "Whether an event rings the terminal's bell", shareable=True)
    notification: Literal["osc9", "osc777", "off"] = setting(
        "osc9", "The escape sequence by which an event becomes a desktop notification"
    )
    window_title: bool = setting(
        True, "Whether the window's title shows the verdict", shareable=True
    )


@dataclass(frozen=True)
class MatcherSettings(Section):
    method: MatcherName = setting("default", "The matcher that makes suggestions")
    threshold: float = fraction(0.7, "The lowest score that is suggested")
    thresholds: tuple[Annotated[float, Bounds(0, 1)], ...] = setting(
        (0.7, 0.75, 0.8, 0.85, 0.9),
        "The thresholds that an evaluation compares",
        min_length=1,
        shareable=True,
    )
    embedding_floor: float = fraction(0.75, "The lowest cosine that the embedding tier suggests")
    embedding_margin: float = fraction(0.1, "How far its best object must lead the second")


@dataclass(frozen=True)
class OrtSettings(Section):
    folder: str | None = setting(None, "Where trials are stored, if not in the data folder")
    url: str = setting("http://localhost:11434", "The chat server that is offered first")
    api_key_env: str = setting("HAKOTUI_API_KEY", "The environment variable with its key")
    server_keys: dict[str, str] = table(
        dict, "Servers that a study's plan may send a key to, each with that key's variable"
    )
    seed: int = setting(1, "The seed sent to the chat model", ge=0, le=2**31 - 1)
    temperature: float = setting(0.7, "The chat model's temperature", ge=0, le=2)
    context_tokens: int = setting(
        8192, "The context that Ollama loads a model with", ge=1, le=_MOST
    )
    reply_tokens: int | None = setting(None, "The longest reply asked for", ge=1, le=_MOST)
    timeout_seconds: float = setting(120, "How long to wait for the server", ge=0.01, le=LARGEST)
    offtopic_ja: tuple[str, ...] = setting(
        (), "Japanese off-topic lines, for the built-in ones", shareable=True
    )
    offtopic_en: tuple[str, ...] = setting(
        (), "English off-topic lines, for the built-in ones", shareable=True
    )
    close_similarity: float = fraction(0.4, "From this cosine an off-topic line is too close")
    cue_words: tuple[str, ...] = setting((), "Further words that count as a cue", shareable=True)
    allowed_words: tuple[str, ...] = setting((), "Words that never count as a cue", shareable=True)
    probe_characters: int = setting(15, "The longest Japanese probe", ge=1, le=_MOST)
    probe_words: int = setting(6, "The longest English probe", ge=1, le=_MOST)
    mask_words: tuple[str, ...] = setting((), "Words that a masked report hides", shareable=True)
    roles: dict[str, Literal["user", "assistant", "skip"]] = table(
        dict, "The role of each speaker in imported transcripts", shareable=True
    )


@dataclass(frozen=True)
class AskSettings(Section):
    url: str | None = setting(None, "The server for questions and the llm judge, if not ort.url")
    model: str | None = setting(None, "The model that answers them")


@dataclass(frozen=True)
class EmbeddingSettings(Section):
    model: str = setting(
        DEFAULT_EMBEDDING_MODEL, "The model's name, on Hugging Face or on the server"
    )
    revision: str | None = setting(None, "Its commit on the hub; the default model's is pinned")
    folder: str | None = setting(None, "A folder that holds the model's files", shareable=True)
    download: bool = setting(
        True, "Whether a missing model may be downloaded", shareable=lambda value: value is False
    )
    url: str | None = setting(None, "An embedding server to use in place of a local model")
    api_key_env: str | None = setting(None, "The environment variable with that server's key")
    window_characters: int = setting(250, "The longest text sent to that server", ge=20, le=LARGEST)
    timeout_seconds: float = setting(60, "How long to wait for that server", ge=0.01, le=LARGEST)

    def __post_init__(self) -> None:
        if self.folder and self.url:
            raise BadValueError(msg("set folder or url, not both"))


@dataclass(frozen=True)
class EntailmentSettings(Section):
    model: str = setting(
        DEFAULT_ENTAILMENT_MODEL, "The name of a DeBERTa-v3 inference model on Hugging Face"
    )
    revision: str | None = setting(None, "Its commit on the hub; the default model's is pinned")
    folder: str | None = setting(None, "A folder that holds the model's files", shareable=True)
    download: bool = setting(
        True, "Whether a missing model may be downloaded", shareable=lambda value: value is False
    )


@dataclass(frozen=True)
class MonitorSettings(Section):
    stale_minutes: float = setting(
        10, "A run that has not ended is stale after this long without a change", ge=0, le=LARGEST
    )
    empty_stale_minutes: float = setting(
        60, "An empty run directory is stale after this long", ge=0, le=LARGEST
    )
    theme: str = setting("textual-dark", "The name of a Textual theme", shareable=True)
    scenarios: str | None = setting(
        None, "The folder to use when --scenarios is not given", shareable=True
    )
    file_events: bool = setting(
        True, "Whether to listen for file events besides polling", shareable=True
    )


@dataclass(frozen=True)
class Settings(Section):
    format: Literal[1] = setting(1, "The version of the config file's layout")
    language: Literal["auto", "ja", "en"] = setting("auto", "The language of screens and messages")
    thresholds: Thresholds = table(Thresholds, "The gates' targets")
    words: WordLists = table(WordLists, "Word lists; each replaces the built-in one")
    dialogue: DialogueSettings = table(DialogueSettings, "The dialogue flags")
    flags: dict[str, FlagSettings] = table(dict, "Rules and questions, by name", shareable=True)
    monitor: MonitorSettings = table(MonitorSettings, "Watching runs")
    alerts: AlertSettings = table(AlertSettings, "Calling you back to a run")
    matcher: MatcherSettings = table(MatcherSettings, "Object suggestions")
    ort: OrtSettings = table(OrtSettings, "Off-topic Return Tests")
    ask: AskSettings = table(AskSettings, "Questions for a model")
    embedding: EmbeddingSettings = table(EmbeddingSettings, "The embedding model")
    entailment: EntailmentSettings = table(EntailmentSettings, "The meaning judge's model")
    keys: dict[str, str] = table(
        dict, "New keys by action, as hakotui keys lists them", shareable=True
    )
