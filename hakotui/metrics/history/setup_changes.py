"""What was set up differently from one run to another."""

from enum import StrEnum
from typing import NamedTuple

from hakotui.metrics.comparison import settings_of
from hakotui.metrics.history.entry import Entry

# Each is told by another entry: `model`, `GM version` or `git_short`.
_TOLD_OTHERWISE = ("model", "gm.git_sha", "gm.git_dirty", "gm.version", "gm.prompt_version")
_LONGEST_VALUE = 24


class Kind(StrEnum):
    MODEL = "model"
    GM_VERSION = "gm_version"
    SCENARIO = "scenario_hash"
    SETTING = "setting"


class SetupChange(NamedTuple):
    kind: Kind
    name: str
    before: str | None  # `None` if that run did not log it
    after: str | None

    @property
    def is_known(self) -> bool:
        """Otherwise one run only failed to log it, and it may not have changed."""
        return self.before is not None and self.after is not None

    @property
    def text(self) -> str:
        name = "runner commit" if self.name in ("git_short", "git_sha") else self.name
        return f"{name} {_short(self.before)} → {_short(self.after)}"


def _short(value: str | None) -> str:
    if value is None:
        return "not logged"
    return value if len(value) <= _LONGEST_VALUE else f"{value[: _LONGEST_VALUE - 1]}…"


def setup_of(entry: Entry) -> dict[tuple[Kind, str], str]:
    """Everything that the run logged of its setup, by kind and name."""
    settings = settings_of(entry.assessment)
    if "git_short" in settings:
        settings.pop("git_sha", None)
    named = {(Kind.MODEL, "model"): entry.model, (Kind.GM_VERSION, "GM version"): entry.gm_version}
    for name, value in settings.items():
        if name not in _TOLD_OTHERWISE:
            named[Kind.SCENARIO if name.endswith("_hash") else Kind.SETTING, name] = value
    return {key: value for key, value in named.items() if value}


def setup_changes(before: Entry, after: Entry) -> list[SetupChange]:
    """Model, GM version, scenario hashes, then other settings; what one side lacks comes last."""
    old, new = setup_of(before), setup_of(after)
    changes = [
        SetupChange(*key, old.get(key), new.get(key))
        for key in old | new
        if old.get(key) != new.get(key)
    ]
    return sorted(changes, key=lambda each: (not each.is_known, list(Kind).index(each.kind)))
