"""Thought text and format labels in what a character says aloud."""

import re
from functools import cached_property

from hakotui.config.words import DialogueSettings
from hakotui.runs.dialogue.flags import Spans
from hakotui.runs.dialogue.words import any_word

_SHORTEST_THOUGHT = 10  # a shorter one can be said aloud by chance
_AROUND_THOUGHT = "()（） \n。."
_LABEL_SIGNS = ":：[【"


class Leaks:
    def __init__(self, settings: DialogueSettings) -> None:
        self._labels, self._marks = settings.leak_labels, list(filter(None, settings.leak_marks))
        self._signs = tuple({*_LABEL_SIGNS, *(mark[0] for mark in self._marks)})

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        label = any_word(self._labels)
        # A Japanese label must start a phrase: 「私の思考：」 is prose.
        labelled = rf"(?<![ぁ-んァ-ヶ一-龠]){label}\*{{0,2}} ?[:：]|[\[【]{label}[\]】]"
        return re.compile("|".join([labelled, *map(re.escape, self._marks)]))

    def are_in(self, speech: str, thought: str) -> bool:
        for sign in self._signs:  # far quicker than the pattern, which few turns then need
            if sign in speech:
                if self._pattern.search(speech):
                    return True
                break
        core = thought.strip(_AROUND_THOUGHT)
        return len(core) >= _SHORTEST_THOUGHT and core in speech

    def spans(self, speech: str, thought: str) -> Spans:
        spans = [found.span() for found in self._pattern.finditer(speech)]
        core = thought.strip(_AROUND_THOUGHT)
        if len(core) >= _SHORTEST_THOUGHT and (start := speech.find(core)) >= 0:
            spans.append((start, start + len(core)))
        return sorted(spans)
