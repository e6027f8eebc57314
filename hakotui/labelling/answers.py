"""What models have answered to one question: a file of JSON lines in the data folder."""

import fcntl
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from hakotui.base.errors import InputError
from hakotui.base.files import Stamp, stamp_of
from hakotui.base.messages import msg
from hakotui.base.storage import append_records, data_folder, make_folder, now, read_records
from hakotui.models.yes_or_no import Verdict

_FORMAT = 1
_ANSWERS = {"yes": True, "no": False, "unknown": None}
_WORDS = {answer: word for word, answer in _ANSWERS.items()}


class Answers(NamedTuple):
    """The file at one moment."""

    by_model: Mapping[str, Mapping[str, Verdict]]  # then by the id of what was shown
    model: str | None = None  # whose answers count: the one that was asked last
    problems: tuple[InputError, ...] = ()  # a damaged line's turn is simply unanswered
    is_readable: bool = True

    @property
    def counted(self) -> Mapping[str, Verdict]:
        return self.by_model.get(self.model or "", {})


class AnswerFile:
    def __init__(self, key: str, question: str) -> None:
        self.path: Path = data_folder() / "answers" / f"{key}.jsonl"
        self._question = question
        self._read: tuple[Stamp | None, Answers] = (None, Answers({}))
        self._reading = threading.Lock()

    def load(self) -> Answers:
        """The same object for as long as the file stays as it is."""
        with self._reading:
            if (stamp := stamp_of(self.path)) != self._read[0]:
                self._read = stamp, self._whole()
            return self._read[1]

    def choose(self, model: str) -> None:
        """Makes this model's answers the ones that count."""
        self._append(model, question=self._question)

    def add(self, model: str, shown_id: str, verdict: Verdict) -> None:
        texts = {"quote": verdict.quote, "reply": verdict.reply}
        kept = {name: text for name, text in texts.items() if text}
        self._append(model, turn=shown_id, answer=_WORDS[verdict.answer], **kept)

    @contextmanager
    def sole_asker(self) -> Iterator[None]:
        """Two at once would ask the same twice. The system frees the lock however we end."""
        make_folder(self.path.parent)
        with self.path.with_suffix(".lock").open("ab") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(msg("another hakotui is asking this question now")) from None
            yield

    def _append(self, model: str, **fields: Any) -> None:
        append_records(self.path, {"format": _FORMAT, "at": now(), "model": model, **fields})

    def _whole(self) -> Answers:
        by_model: dict[str, dict[str, Verdict]] = {}
        problems: list[InputError] = []
        last = None
        try:
            for record in read_records(self.path, _FORMAT, problems.append):
                if not isinstance(model := record.get("model"), str):
                    continue
                last, word = model, str(record.get("answer"))
                if word in _ANSWERS:
                    texts = (str(record.get(name) or "") for name in ("quote", "reply"))
                    verdict = Verdict(_ANSWERS[word], *texts)
                    by_model.setdefault(model, {}).setdefault(str(record.get("turn")), verdict)
        except InputError as error:
            return Answers({}, problems=(error,), is_readable=False)
        return Answers(by_model, last, tuple(problems))
