"""The `result.json` of experiments with no GM: conversations, rejected attempts, judge scores."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from hakotui.base.errors import BadValueError, InputError, at_place, cause_of
from hakotui.base.files import read_bytes
from hakotui.base.messages import Words, msg
from hakotui.base.values import as_list, as_mapping, as_number
from hakotui.runs.classifier import Classifier
from hakotui.runs.formats.decoder import turn_from
from hakotui.runs.formats.results import read_document
from hakotui.runs.formats.source import Batch, Facts, OtherFormatError, TurnSource, refusal
from hakotui.runs.info import RunInfo, SessionReport, flat_settings, without_url_secrets
from hakotui.runs.turn import Attempt, Turn, split_reply

Place = tuple[int, int]  # of a conversation in results[], and of a message in it
_JUDGES_NOTES = ("issues", "strengths", "suggestions")
_JUDGING_FAILED = "評価失敗"  # its scores are then placeholders


@dataclass(frozen=True)
class _Conversation:
    identity: dict[str, Any]  # as a turn's fields
    messages: list[Any]
    details: list[dict[str, Any]]  # one for each message; empty where none was logged


class _EntryOutline(msgspec.Struct):
    conversation: list[msgspec.Raw] | None = None


class _Outline(msgspec.Struct):
    results: list[_EntryOutline]


class DialogueLog(TurnSource[Place]):
    file_name = "result.json"
    describes_run = True
    has_gates = False

    def __init__(self, path: Path, classifier: Classifier) -> None:
        super().__init__(path, classifier)
        document = _read(path)
        entries = [as_mapping(entry) for entry in document["results"]]
        self._conversations = list(_conversations(entries))
        self._info = _info(document, entries, self._conversations)

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        is_object = path.suffix.lower() == ".json" and head.startswith(b"{")
        return is_object and cls.why_not_this_format(path) is None

    @classmethod
    def why_not_this_format(cls, path: Path) -> InputError | None:
        try:
            if not _is_plainly_a_log(path):
                _read(path)
        except InputError as error:
            return refusal(error)
        return None

    def facts(self) -> Facts[Place]:
        return Facts(self._info)

    def batches(self) -> Iterator[Batch[Place]]:
        for index, conversation in enumerate(self._conversations):
            batch: list[tuple[Turn, Place]] = []
            for number in range(len(conversation.messages)):
                try:
                    turn = self.turn((index, number))
                except ValueError as error:
                    place = f"results[{index}].conversation[{number}]"
                    self.damage.add(InputError(at_place(place, cause_of(error)), self.path))
                else:
                    batch.append((turn, (index, number)))
                    self.note_bad_values(turn, None)
            self.progress = (index + 1) / len(self._conversations)
            yield batch

    def record(self, reference: Place) -> dict[str, Any]:
        conversation, number = self._conversations[reference[0]], reference[1]
        return as_mapping(conversation.messages[number]) | conversation.details[number]

    def turn(self, reference: Place) -> Turn:
        conversation, number = self._conversations[reference[0]], reference[1]
        message, detail = as_mapping(conversation.messages[number]), conversation.details[number]
        content = message.get("content")
        if not isinstance(content, str):
            raise BadValueError(msg("content is not text"))
        thought, speech = split_reply(content)
        fields = {
            "turn_number": number,
            "speaker": message.get("speaker"),
            "parsed_thought": detail.get("thought") or thought or None,
            "parsed_speech": speech,
            "raw_output": detail.get("final_content") or content,
        }
        turn = turn_from(conversation.identity | fields)
        if detail:
            _add_attempts(turn, detail)
        return turn


def _is_plainly_a_log(path: Path) -> bool:
    """Skips the text, so a search of many folders is quick. `_read` settles any other case."""
    try:
        outline = msgspec.json.decode(read_bytes(path), type=_Outline)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return False
    return any(entry.conversation is not None for entry in outline.results)


def _read(path: Path) -> dict[str, Any]:
    document = as_mapping(read_document(path))
    entries = map(as_mapping, as_list(document.get("results")))
    if not any(isinstance(entry.get("conversation"), list) for entry in entries):
        raise OtherFormatError(
            msg("has no results[] with a conversation, so it is no dialogue log"), path
        )
    return document


def _conversations(entries: list[dict[str, Any]]) -> Iterator[_Conversation]:
    """The nth play of a scenario stands for its seed, so that it pairs across conditions."""
    plays: Counter[tuple[str | None, str | None]] = Counter()
    for entry in entries:
        condition = _text(entry.get("condition") or entry.get("variation_name"))
        scenario = _text(entry.get("scenario") or entry.get("scenario_name"))
        seed = plays[condition, scenario]
        plays[condition, scenario] += 1
        identity = {
            "session_id": f"{condition or ''}/{scenario or ''}/{seed}",
            "condition": condition,
            "scenario": scenario,
            "seed": seed,
        }
        messages = as_list(entry.get("conversation"))
        yield _Conversation(identity, messages, _details_by_message(entry, len(messages)))


def _details_by_message(entry: dict[str, Any], messages: int) -> list[dict[str, Any]]:
    details = [as_mapping(detail) for detail in as_list(entry.get("turn_details"))]
    if len(details) == messages:
        return details
    by_number = {str(each.get("turn_number", index)): each for index, each in enumerate(details)}
    return [by_number.get(str(number), {}) for number in range(messages)]


def _add_attempts(turn: Turn, detail: dict[str, Any]) -> None:
    attempts = [_rejected(as_mapping(each)) for each in as_list(detail.get("rejected_responses"))]
    retries = len(attempts)
    with suppress(ValueError):
        retries = int(min(max(as_number(detail.get("retry_count", retries)) or 0, 0), 10**6))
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
    thought, speech = split_reply(_text(response.get("response")) or "")
    return Attempt(
        speech=_text(response.get("output")) or speech,
        thought=_text(response.get("thought")) or thought or None,
        denied_reason=_text(response.get("checker") or response.get("status")),
        rejection=_text(response.get("reason")) or "",
    )


def _info(
    document: dict[str, Any], entries: list[dict[str, Any]], conversations: list[_Conversation]
) -> RunInfo:
    variations = map(as_mapping, as_list(document.get("variations")))
    named = {_text(each.get("name")): _text(each.get("llm_model")) for each in variations}
    models = filter(None, named.values())
    started = None
    with suppress(ValueError, OverflowError):
        started = datetime.fromisoformat(str(document.get("timestamp")))
        started = started.astimezone().replace(tzinfo=None) if started.tzinfo else started
    return RunInfo(
        experiment=_text(document.get("experiment_id")),
        model=_text(document.get("model")) or ", ".join(dict.fromkeys(models)) or None,
        settings=flat_settings(document),
        started=started,
        models=named if any(named.values()) else {},
        reports=tuple(map(_report, entries, conversations)),
    )


def _report(entry: dict[str, Any], conversation: _Conversation) -> SessionReport:
    judged, scores = as_mapping(entry.get("metrics")), {}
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
    void = _why_void(judged, conversation) if scores else None
    session_id, condition = conversation.identity["session_id"], conversation.identity["condition"]
    return SessionReport(session_id, condition, {} if void else scores, notes, failure, void)


def _why_void(judged: dict[str, Any], conversation: _Conversation) -> Words | None:
    if any(_JUDGING_FAILED in str(note) for note in judged.values()):
        return msg("the judging failed")
    contents = (as_mapping(message).get("content") for message in conversation.messages)
    speeches = (split_reply(content)[1] or "" for content in contents if isinstance(content, str))
    if not any(character.isalnum() for speech in speeches for character in speech):
        return msg("the conversation has no speech")
    return None


def _message(value: Any) -> str | None:
    """An error from a model's server often quotes the URL, with its key."""
    return without_url_secrets(_text(value) or "") or None


def _text(value: Any) -> str | None:
    return None if value is None or isinstance(value, dict | list) else str(value).strip() or None
