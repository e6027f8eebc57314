"""The fields of a study's plan, other than its conversations."""

import re
from collections.abc import Callable
from typing import Any

from textual.app import ComposeResult
from textual.containers import Vertical

from hakotui.config.ort import OrtSettings
from hakotui.errors import InputError
from hakotui.files.values import as_integer
from hakotui.ort.prereg.draft import Draft
from hakotui.ort.trials.trial import Trial
from hakotui.tui.ort.fields import Choice, Field, Line

_ARMS = {
    ("offtopic", "no_detour", "no_history"): "the test and both controls",
    ("offtopic", "no_detour"): "the test, and the probe with no detour",
    ("offtopic", "no_history"): "the test, and the detour with no history",
    ("offtopic",): "the test alone",
}
_JUDGES = {"meaning": "meaning: by entailment", "cosine": "cosine: the protocol's own rule"}
_MOST_PARALLEL = 16
_BETWEEN_LINES = " | "


class PlanForm(Vertical):
    """`line(name, default, placeholder)` makes a field that is kept as it is typed."""

    DEFAULT_CSS = "PlanForm { height: auto; }"

    def __init__(
        self, line: Callable[[str, object, str], Line], settings: OrtSettings, like: Trial | None
    ) -> None:
        super().__init__()
        chat = like.chat if like else {}
        self._prereg = like.prereg if like else None
        # Not kept as they are typed: an address with a key in it must not reach the disk.
        # An imported trial's address is from a preregistration, which anyone may have written.
        url = chat.get("url") if like and like.source == "live" else None
        self.url = Line(None, str(url or settings.url))
        self.models = Line(
            None, str(chat.get("model") or ""), "Enter lists the server's; or NAME, NAME=URL"
        )
        self._title = line("name", "", "the report's title")
        self._system_prompt = line("system-prompt", chat.get("system_prompt") or "", "optional")
        self._temperature = line("temperature", chat.get("temperature", ""), "empty: the server's")
        self._seeds = line("seeds", "1, 2, 3", "")
        self._parallel = line("parallel", 1, "")
        self._pool = line("pool", "", "3 to 5, separated by |")
        self._probe = line("probe", "", "")
        self._arms = Choice[tuple[str, ...]](_ARMS, next(iter(_ARMS)))
        self._judge = Choice[str](_JUDGES, like.judge if like and like.prereg else "meaning")
        self._offered = ("", "")

    def compose(self) -> ComposeResult:
        yield from (Field("Name", self._title), Field("Server", self.url))
        yield from (Field("Models", self.models), Field("System prompt", self._system_prompt))
        yield Field("Temperature", self._temperature, Field("  Seeds", self._seeds))
        yield from (Field("Arms", self._arms), Field("Judge", self._judge))
        yield Field("Off-topic lines", self._pool)
        yield Field("Probe", self._probe, Field("  At a time", self._parallel))

    def offer(self, draft: Draft) -> None:
        """Fills in the lines and the probe, unless the user has written their own."""
        draft = draft.like(self._prereg) if self._prereg else draft
        offered = (_BETWEEN_LINES.join(draft.offtopic_pool), draft.neutral_probe)
        for field, before, text in zip(
            (self._pool, self._probe), self._offered, offered, strict=True
        ):
            if field.value in ("", before):
                field.value = text
                field.cursor_position = 0
        self._offered = offered

    def add_models(self, names: list[str]) -> None:
        self.models.value = ", ".join(dict.fromkeys([*_listed(self.models.value), *names]))

    @property
    def parallel(self) -> int:
        try:
            count = as_integer(self._parallel.value) or 1
        except ValueError:
            count = 0
        if not 1 <= count <= _MOST_PARALLEL:
            raise InputError(f"At a time: give a number of requests from 1 to {_MOST_PARALLEL}")
        return count

    def fields(self) -> dict[str, Any]:
        """Under the plan's keys, as typed."""
        inherited = {"thresholds", "probe_count"}
        return {
            **(self._prereg.model_dump(include=inherited) if self._prereg else {}),
            "name": self._title.value,
            "models": list(map(self._model, _listed(self.models.value))),
            "seeds": re.findall(r"[^\s,、，]+", self._seeds.value),
            "arms": self._arms.value,
            "judge": self._judge.value,
            "offtopic_pool": re.split("[|｜]", self._pool.value),
            "neutral_probe": self._probe.value,
        }

    def _model(self, typed: str) -> dict[str, Any]:
        name, _, url = typed.partition("=")
        return {
            "name": name,
            "url": url or self.url.value,
            "temperature": self._temperature.value.strip() or None,
            "system_prompt": self._system_prompt.value,
        }


def _listed(text: str) -> list[str]:
    return [name.strip() for name in re.split("[,、，]", text) if name.strip()]
