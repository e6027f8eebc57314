"""What a command's words, and the script that they name, tell about the runner."""

import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import zip_longest
from pathlib import Path

from hakotui.base.errors import InputError
from hakotui.base.files import read_bytes

DEFAULT_GM_URL = "http://localhost:8001"
DEFAULT_LLM_URL = "http://localhost:11434"
DEFAULT_OUTPUT_DIR = "results"

_RUNNER_MODULE = "gm_2x2_runner"
_LAUNCHERS = frozenset({"make", "gmake", "just", "task", "sh", "bash", "dash", "zsh", "fish"})
# The shortest prefixes that the runner's argparse would take and that mean nothing else to us.
_SHORTEST = {"--gm_url": "--gm", "--output_dir": "--out", "--experiment_id": "--exp"}
_DECLARES_GM_URL = re.compile(r"(?:add_argument|option)\([^)]{0,40}--gm_url")
_HONOURS_PROXIES = re.compile(r"\b(?:httpx|import requests|urlopen)\b")
_AVOIDS_PROXIES = re.compile(
    r"trust_env|ProxyHandler\(\s*\{\s*\}|proxies\s*=|http\.client|aiohttp|(?i:environ.*_proxy)"
)


def option_of(words: Sequence[str], name: str) -> str | None:
    """The last `--name value` or `--name=value`, abbreviated or not, as argparse would take it."""
    values = []
    for word, following in zip_longest(words, words[1:]):
        spelling, has_value, value = word.partition("=")
        if name.startswith(spelling) and spelling.startswith(_SHORTEST.get(name, name)):
            values.append(value if has_value else following)
    return values[-1] if values else None


def with_option(words: Sequence[str], name: str, value: str) -> list[str]:
    """`words` with the option, spelt in full, replaced or added."""
    if not _spells_out(words, name):
        return [*words, name, value]
    changed = list(words)
    for index, word in enumerate(words):
        if word.startswith(f"{name}="):
            changed[index] = f"{name}={value}"
        elif index and words[index - 1] == name:
            changed[index] = value
    return changed


def is_launcher(words: Sequence[str]) -> bool:
    """Whether the command is make, a shell or a shell script, perhaps behind `env` or `nice`."""
    before_options = words[: next((n for n, w in enumerate(words) if w[:2] == "--"), len(words))]
    return any(os.path.basename(w) in _LAUNCHERS or w.endswith(".sh") for w in before_options)


class Command:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self.is_launcher = is_launcher(words)

    def option(self, name: str) -> str | None:
        """Of the command itself or, as a hint only, of one quoted within it."""
        inner = []
        for word in self.words if self.is_launcher else ():
            with suppress(ValueError):
                inner += [each for each in shlex.split(word) if "$" not in each]
        return option_of(self.words, name) or option_of(inner, name)

    @property
    def is_runner(self) -> bool:
        """Whether it is one run itself, so that its exit code is that run's."""
        return not self.is_launcher and option_of(self.words, "--experiment_id") is not None

    @property
    def takes_gm_url(self) -> bool:
        if _spells_out(self.words, "--gm_url"):
            return True
        if self.is_launcher or option_of(self.words, "--gm_url"):  # abbreviated: ours would clash
            return False
        if self.is_runner:
            return self._is_known_runner or not self._source or "gm_url" in self._source
        return _DECLARES_GM_URL.search(self._source) is not None

    @property
    def honours_proxies(self) -> bool:
        """As far as can be told before it runs."""
        if self._is_known_runner:
            return True
        return bool(
            _HONOURS_PROXIES.search(self._source) and not _AVOIDS_PROXIES.search(self._source)
        )

    @property
    def _is_known_runner(self) -> bool:
        named_in = [*self.words, self._source] if self.is_launcher else self.words
        return any(_RUNNER_MODULE in text for text in named_in)

    @cached_property
    def _source(self) -> str:
        """The code after `-c`, or the script or module that the command names."""
        for previous, word in zip(["", *self.words], self.words, strict=False):
            if previous == "-c":
                return word
            path = word.replace(".", "/") + ".py" if previous == "-m" else word
            if path.endswith((".py", ".sh")):
                with suppress(InputError):
                    return read_bytes(Path(path)).decode(errors="replace")
        return ""


def _spells_out(words: Sequence[str], name: str) -> bool:
    return any(word.partition("=")[0] == name for word in words)
