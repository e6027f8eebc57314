"""The JSON of experiments with no GM: conversations, rejected attempts, judge scores."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from hakotui.base.errors import BadValueError, InputError, at_place, cause_of
from hakotui.base.files import Utf8File, read_bytes
from hakotui.base.limits import MEBIBYTE
from hakotui.base.messages import Words, msg
from hakotui.base.values import as_list, as_mapping, as_number
from hakotui.runs.classifier import Classifier
from hakotui.runs.formats.conversations import (
    TEXT_KEYS,
    Conversation,
    find_conversations,
    may_hold_conversations,
    plainly_holds_conversations,
    text_of,
)
from hakotui.runs.formats.decoder import turn_from
from hakotui.runs.formats.results import is_runners_results, read_document
from hakotui.runs.formats.source import Batch, Facts, OtherFormatError, TurnSource, refusal
from hakotui.runs.info import RunInfo, SessionReport, flat_settings, without_url_secrets
from hakotui.runs.turn import Attempt, Turn, split_reply

Place = tuple[int, int]  # of a conversation in the file, and of a message in it
_NO_CONVERSATION = msg("has no conversation, so it is no dialogue log")
_JUDGES_NOTES = ("issues", "strengths", "suggestions")
_JUDGING_FAILED = "評価失敗"  # its scores are then placeholders


@dataclass(frozen=True)
class _Play:
    conversation: Conversation
    identity: dict[str, Any]  # as a turn's fields
    details: list[dict[str, Any]]  # one for each message; empty where none was logged


class DialogueLog(TurnSource[Place]):
    file_name = "result.json"
    describes_run = True
    has_gates = False

    def __init__(self, path: Path, classifier: Classifier) -> None:
        super().__init__(path, classifier)
        document, conversations = _read(path)
        self._plays = list(_plays(conversations))
        self._info = _info(document, self._plays)

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        if path.suffix.lower() != ".json":
            return False
        if head.startswith(b"["):  # most often a turn log, which may be huge
            return cls.why_not_found(path) is None
        return cls.why_not_this_format(path) is None

    @classmethod
    def why_not_this_format(cls, path: Path) -> InputError | None:
        try:
            if not _is_plainly_a_log(path):
                _read(path)
        except InputError as error:
            return refusal(error)
        return None

    @classmethod
    def why_not_found(cls, path: Path) -> InputError | None:
        """For a file that nobody named, which is parsed only if its start looks like a log."""
        with suppress(InputError):
            file = Utf8File(path)
            if may_hold_conversations(file.read(file.start, min(file.size(), MEBIBYTE))):
                return cls.why_not_this_format(path)
        return OtherFormatError(_NO_CONVERSATION, path)

    def facts(self) -> Facts[Place]:
        return Facts(self._info)

    def batches(self) -> Iterator[Batch[Place]]:
        for index, play in enumerate(self._plays):
            batch: list[tuple[Turn, Place]] = []
            for number in range(len(play.details)):
                try:
                    turn = self.turn((index, number))
                except ValueError as error:
                    place = f"{play.conversation.place}[{number}]"
                    self.damage.add(InputError(at_place(place, cause_of(error)), self.path))
                else:
                    batch.append((turn, (index, number)))
                    self.note_bad_values(turn, None)
            self.progress = (index + 1) / len(self._plays)
            yield batch

    def record(self, reference: Place) -> dict[str, Any]:
        play, number = self._plays[reference[0]], reference[1]
        return as_mapping(play.conversation.messages[number]) | play.details[number]

    def turn(self, reference: Place) -> Turn:
        play, number = self._plays[reference[0]], reference[1]
        message, logged = as_mapping(play.conversation.messages[number]), self.record(reference)
        content = _content(message)
        if content is None:
            raise BadValueError(msg("content is not text"))
        thought, speech = split_reply(content)
        fields = {
            "turn_number": number,
            "speaker": message.get("speaker"),
            "parsed_thought": logged.get("thought") or thought or None,
            "parsed_speech": speech,
            "raw_output": logged.get("final_content") or logged.get("raw_response") or content,
        }
        turn = turn_from(play.identity | fields)
        if play.details[number] or logged.keys() & {"retry_count", "rejected_responses"}:
            _add_attempts(turn, logged)
        return turn


def _is_plainly_a_log(path: Path) -> bool:
    """Builds no object, so a search of many folders is quick. `_read` settles any other case."""
    data = read_bytes(path)
    try:
        top = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
    except (ValueError, msgspec.DecodeError, RecursionError):
        return False
    may_be_a_run = "metadata" in top or bytes(top.get("conditions", b"")).startswith(b"{")
    return not may_be_a_run and plainly_holds_conversations(data)


def _read(path: Path) -> tuple[dict[str, Any], list[Conversation]]:
    document = read_document(path)
    conversations = find_conversations(document)
    # The runner's oldest results.json has turns with speakers too.
    is_run = is_runners_results(document) and not any(
        "conversation" in each.entry for each in conversations
    )
    if is_run or not conversations:
        raise OtherFormatError(_NO_CONVERSATION, path)
    return as_mapping(document), conversations


def _content(message: Any) -> str | None:
    texts = (as_mapping(message).get(key) for key in TEXT_KEYS)
    return next((text for text in texts if isinstance(text, str)), None)


def _plays(conversations: list[Conversation]) -> Iterator[_Play]:
    """The nth play of a scenario stands for its seed, so that it pairs across conditions."""
    plays: Counter[tuple[str | None, str | None]] = Counter()
    models = {(each.condition, each.model) for each in conversations if each.model}
    models_in = Counter(condition for condition, _ in models)
    for each in conversations:
        condition, scenario = each.condition, each.scenario
        if models_in[condition] > 1:  # two models are two conditions, whatever they are called
            condition = "/".join(filter(None, (condition, each.model))) or None
        seed = plays[condition, scenario]
        plays[condition, scenario] += 1
        identity = {
            "session_id": f"{condition or ''}/{scenario or ''}/{seed}",
            "condition": condition,
            "scenario": scenario,
            "seed": seed,
        }
        yield _Play(each, identity, _details_by_message(each.entry, len(each.messages)))


def _details_by_message(entry: dict[str, Any], messages: int) -> list[dict[str, Any]]:
    details = [as_mapping(detail) for detail in as_list(entry.get("turn_details"))]
    if len(details) == messages:
        return details
    by_number = {str(each.get("turn_number", index)): each for index, each in enumerate(details)}
    return [by_number.get(str(number), {}) for number in range(messages)]


def _count(value: Any) -> int | None:
    with suppress(ValueError):
        if (number := as_number(value)) is not None:
            return int(min(max(number, 0), 10**6))
    return None


def _add_attempts(turn: Turn, detail: dict[str, Any]) -> None:
    attempts = [_rejected(as_mapping(each)) for each in as_list(detail.get("rejected_responses"))]
    retries = _count(detail.get("retry_count"))
    retries = len(attempts) if retries is None else retries
    final = Attempt(speech=turn.speech, thought=turn.parsed_thought)
    # When the retries run out, the last rejected response is used all the same.
    turn.suggest_retry = len(attempts) > retries
    if turn.suggest_retry:
        attempts[-1] = replace(attempts[-1], speech=final.speech, thought=final.thought)
    else:
        attempts.append(final)
    turn.retry_steps = max(retries, len(attempts) - 1)
    turn.total_generation_calls = turn.retry_steps + 1
    turn.attempts = attempts if len(attempts) > turn.retry_steps else None


def _rejected(response: dict[str, Any]) -> Attempt:
    thought, speech = split_reply(text_of(response.get("response")) or "")
    return Attempt(
        speech=text_of(response.get("output")) or speech,
        thought=text_of(response.get("thought")) or thought or None,
        denied_reason=text_of(response.get("checker") or response.get("status")),
        rejection=text_of(response.get("reason")) or "",
    )


def _info(document: dict[str, Any], plays: list[_Play]) -> RunInfo:
    models: dict[str | None, str | None] = {}
    for play in plays:
        condition = play.identity["condition"]
        models[condition] = models.get(condition) or play.conversation.model
    started = None
    with suppress(ValueError, OverflowError):
        started = datetime.fromisoformat(str(document.get("timestamp")))
        started = started.astimezone().replace(tzinfo=None) if started.tzinfo else started
    return RunInfo(
        experiment=text_of(document.get("experiment_id")),
        model=", ".join(dict.fromkeys(filter(None, models.values()))) or None,
        settings=flat_settings(document),
        started=started,
        models=models,
        reports=tuple(map(_report, plays)),
    )


def _report(play: _Play) -> SessionReport:
    entry = play.conversation.entry
    judged, scores = as_mapping(entry.get("metrics") or entry.get("scores")), {}
    for name, value in judged.items():
        with suppress(ValueError):
            if (score := as_number(value)) is not None:
                scores[name] = score
    notes = {
        kind: tuple(filter(None, map(_message, as_list(judged.get(kind)))))
        for kind in _JUDGES_NOTES
    }
    failure = _message(entry.get("error")) or (
        msg("it failed") if entry.get("success") is False else None
    )
    void = _why_void(judged, play.conversation) if scores else None
    return SessionReport(
        play.identity["session_id"],
        play.identity["condition"],
        {} if void else scores,
        notes,
        failure,
        void,
        _count(entry.get("total_retries")),
    )


def _why_void(judged: dict[str, Any], conversation: Conversation) -> Words | None:
    if any(_JUDGING_FAILED in str(note) for note in judged.values()):
        return msg("the judging failed")
    speeches = (split_reply(_content(message) or "").speech for message in conversation.messages)
    if not any(character.isalnum() for speech in speeches for character in speech):
        return msg("the conversation has no speech")
    return None


def _message(value: Any) -> str | None:
    """An error from a model's server often quotes the URL, with its key."""
    return without_url_secrets(text_of(value) or "") or None
