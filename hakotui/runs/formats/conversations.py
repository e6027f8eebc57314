"""The one rule that finds conversations in a JSON document, however it nests them.

A conversation is a list called `conversation`, `turns` or `dialogue` in which a `speaker` has a
`content` or an `output`. The keys and fields on the way down to it say what it was a play of.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from hakotui.base.values import as_list, as_mapping

TEXT_KEYS = ("content", "output")
_LIST_KEYS = ("conversation", "turns", "dialogue")
_CONDITION_KEYS = ("condition", "variation_name")
_SETUP_KEYS = ("system", "mode")  # the condition, where nothing else names one
_SCENARIO_KEYS = ("scenario", "scenario_name")
_MODEL_KEYS = ("model", "model_name", "llm_model")
_KEYED_BY_ID = frozenset({"runs", "sessions", "conversations"})
_COLLECTIONS = _KEYED_BY_ID | {
    *("results", "scenarios", "systems", "conditions", "variations", "models")
}
_LONGEST_SETUP = 60  # characters; a longer `system` is a prompt
_LIST_START = re.compile(rb'"(?:%s)"\s*:\s*\[\s*\{' % "|".join(_LIST_KEYS).encode())
_PLAIN_FIELDS = rb'(?:\s*+"\w++"\s*+:\s*+(?:"(?:[^"\\]++|\\.)*+"|[\w.+-]++)\s*+,)*?\s*+'
_FIRST_SPEECH = re.compile(
    rb'%s(?=%s"speaker")%s"(?:%s)"\s*:\s*"'
    % (_LIST_START.pattern, _PLAIN_FIELDS, _PLAIN_FIELDS, "|".join(TEXT_KEYS).encode())
)

Step = str | int


@dataclass(frozen=True)
class Conversation:
    place: str  # of its messages, such as `results[2].conversation`
    entry: dict[str, Any]  # the object that holds them, with any scores and error
    messages: list[Any]
    condition: str | None
    scenario: str | None
    model: str | None


class _Entry(NamedTuple):
    steps: tuple[Step, ...]  # from the top of the document
    objects: tuple[dict[str, Any], ...]  # those on the way, and itself last

    @property
    def shape(self) -> tuple[Step | None, ...]:
        """Alike for the entries of one collection."""
        return tuple(
            0 if isinstance(step, int) else step if step in _COLLECTIONS else None
            for step in self.steps
        )


def may_hold_conversations(data: bytes) -> bool:
    """A quick look at JSON text, which spares parsing other programs' files."""
    return b'"speaker"' in data and _LIST_START.search(data) is not None


def plainly_holds_conversations(data: bytes) -> bool:
    """Whether valid JSON has a list that starts with a speech. If not, it may still have one."""
    return _FIRST_SPEECH.search(data) is not None


def find_conversations(document: Any) -> list[Conversation]:
    """In the document's order, with those beside them that failed before anything was said."""
    entries = list(_entries(document, (), ()))
    shapes = {entry.shape for entry in entries if _is_conversation(entry.objects[-1])}
    entries = [entry for entry in entries if entry.shape in shapes]
    # A key at the top that everything is under wraps the conversations; it does not name them.
    is_wrapped = len({entry.steps[:1] for entry in entries}) == 1
    variations = map(as_mapping, as_list(as_mapping(document).get("variations")))
    models = {text_of(each.get("name")): _named(each, _MODEL_KEYS) for each in variations}
    return [_conversation(entry, models, is_wrapped=is_wrapped) for entry in entries]


def text_of(value: Any) -> str | None:
    return None if value is None or isinstance(value, dict | list) else str(value).strip() or None


def _entries(
    value: Any, steps: tuple[Step, ...], above: tuple[dict[str, Any], ...]
) -> Iterator[_Entry]:
    """Every object that is a conversation, or may be an empty or failed one."""
    children: Iterator[tuple[Step, Any]]
    if isinstance(value, dict):
        above, children = (*above, value), iter(value.items())
        if _list_key(value) or value.get("success") is False or value.get("error"):
            yield _Entry(steps, above)
        if _is_conversation(value):
            return
    elif isinstance(value, list):
        children = enumerate(value)
    else:
        return
    for step, child in children:
        if isinstance(child, dict | list):
            yield from _entries(child, (*steps, step), above)


def _list_key(entry: dict[str, Any]) -> str | None:
    keys = [key for key in _LIST_KEYS if isinstance(entry.get(key), list)]
    spoken = (key for key in keys if any(map(_is_spoken, entry[key])))
    return next(spoken, keys[0] if keys else None)


def _is_spoken(message: Any) -> bool:
    has_speaker = isinstance(message, dict) and "speaker" in message
    return has_speaker and any(isinstance(message.get(key), str) for key in TEXT_KEYS)


def _is_conversation(entry: dict[str, Any]) -> bool:
    """One that names its condition or scenario is one even if no speaker says anything."""
    key = _list_key(entry)
    if key == "conversation" and _named(entry, (*_CONDITION_KEYS, *_SCENARIO_KEYS)):
        return True
    return key is not None and any(map(_is_spoken, entry[key]))


def _conversation(
    entry: _Entry, models: dict[str | None, str | None], *, is_wrapped: bool
) -> Conversation:
    def nearest(keys: tuple[str, ...]) -> str | None:
        return next(filter(None, (_named(each, keys) for each in reversed(entry.objects))), None)

    scenario, model, names = nearest(_SCENARIO_KEYS), None, list[str | None]()
    for parent, step in zip((None, *entry.steps), entry.steps, strict=False):
        is_wrapper = parent is None and is_wrapped
        if isinstance(step, int) or step in _COLLECTIONS or parent in _KEYED_BY_ID or is_wrapper:
            continue
        if parent == "scenarios":
            scenario = _named(entry.objects[-1], _SCENARIO_KEYS) or step
        elif step != scenario:
            names.append(step)
        if parent == "models":
            model = step
    own = entry.objects[-1]
    if entry.steps[-2:-1] == ("scenarios",):
        scenario = scenario or text_of(own.get("name"))
    condition = "/".join(dict.fromkeys(filter(None, [*names, nearest(_CONDITION_KEYS)]))) or None
    if not condition and (setup := nearest(_SETUP_KEYS)) and len(setup) <= _LONGEST_SETUP:
        condition = setup
    model = _named(own, _MODEL_KEYS) or model or models.get(condition) or nearest(_MODEL_KEYS)
    key = _list_key(own) or _LIST_KEYS[0]
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in (*entry.steps, key))
    place = "".join(steps).removeprefix(".")
    return Conversation(place, own, as_list(own.get(key)), condition, scenario, model)


def _named(holder: dict[str, Any], keys: tuple[str, ...]) -> str | None:
    """The first of `keys` that gives a name, itself or as an object with a `name`."""
    values = (holder.get(key) for key in keys)
    names = (text_of(each.get("name") if isinstance(each, dict) else each) for each in values)
    return next(filter(None, names), None)
