"""Finding a model's files: in the user's folder, in the hub's cache, or by download."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from safetensors import SafetensorError

from hakotui.base.errors import InputError, describe_os_error
from hakotui.base.messages import WordedError, Words, listed, msg
from hakotui.config.settings import EmbeddingSettings, EntailmentSettings
from hakotui.models.interfaces import ModelUnavailable, Progress

CONFIG, WEIGHTS = "config.json", "model.safetensors"


@dataclass(frozen=True)
class ModelKind:
    table: str  # its table in the config file
    files: tuple[str, ...]
    default_model: str
    default_revision: str  # a commit, so that the model cannot change under a published verdict
    default_fingerprint: str
    mend: Words  # how to do without a download

    def identity(self, name: str, fingerprint: str) -> str:
        """A copy of the default model is the default model, whatever its folder is called."""
        is_default = fingerprint == self.default_fingerprint
        return f"{self.default_model if is_default else name}@{fingerprint}"


def model_folder(
    kind: ModelKind, settings: EmbeddingSettings | EntailmentSettings, progress: Progress | None
) -> Path:
    """The folder with all of `kind.files`, downloaded if need be; or a `ModelUnavailable`."""
    if settings.folder:
        folder = Path(settings.folder).expanduser().absolute()
        if missing := [name for name in kind.files if not (folder / name).is_file()]:
            problem = msg(
                "{table}.folder lacks {files}; copy the model's files there",
                table=kind.table,
                files=listed(missing),
            )
            raise ModelUnavailable(problem, folder)
        return folder
    pinned = kind.default_revision if settings.model == kind.default_model else None
    revision = settings.revision or pinned
    if cached := _cached(kind, settings.model, revision):
        return cached
    if not settings.download:
        raise ModelUnavailable(
            msg(
                "{model} is not downloaded and {table}.download is false; {mend}",
                model=settings.model,
                table=kind.table,
                mend=kind.mend,
            )
        )
    return _download(kind, settings.model, revision, progress)


@contextmanager
def loading(kind: ModelKind, folder: Path) -> Iterator[None]:
    """Turns whatever a damaged or foreign model raises into a `ModelUnavailable`."""
    try:
        yield
    except InputError as error:
        raise ModelUnavailable(error.problem, error.path, error.line) from None
    except (OSError, RuntimeError, SafetensorError, LookupError, TypeError, ValueError) as error:
        problem = msg(
            "damaged, or not a model like {model} ({cause}); fetch it again, or {mend}",
            model=kind.default_model,
            cause=error if isinstance(error, WordedError) else str(error)[:80],
            mend=kind.mend,
        )
        raise ModelUnavailable(problem, folder) from None


def _cached(kind: ModelKind, model: str, revision: str | None) -> Path | None:
    """Once it is here the hub is not asked again, so an unpinned model stays the same too."""
    from huggingface_hub import try_to_load_from_cache

    try:
        paths = [try_to_load_from_cache(model, name, revision=revision) for name in kind.files]
    except (OSError, ValueError):
        return None
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


def _download(kind: ModelKind, model: str, revision: str | None, progress: Progress | None) -> Path:
    from huggingface_hub import hf_hub_download

    from hakotui.models.server import proxy_problem

    if problem := proxy_problem():
        raise ModelUnavailable(
            msg("cannot download {model}: {problem}", model=model, problem=problem)
        )
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it logs every retry
    if progress is None:  # the hub draws its bar only on a terminal
        print(
            "hakotui:", msg("downloading {model}, once", model=model), file=sys.stderr, flush=True
        )
    options: dict[str, Any] = {"tqdm_class": _reporter(progress)} if progress else {}
    try:
        paths = [hf_hub_download(model, name, revision=revision, **options) for name in kind.files]
    except Exception as error:  # the hub raises its own errors, its HTTP client's and the disk's
        cause: Words = type(error).__name__
        if isinstance(error, OSError) and error.strerror:
            cause = describe_os_error(error)
        elif type(error).__name__ == "LocalEntryNotFoundError":
            cause = msg("the hub cannot be reached")
        problem = msg(
            "cannot download {model} ({cause}); {mend}", model=model, cause=cause, mend=kind.mend
        )
        raise ModelUnavailable(problem) from None
    return Path(paths[0]).parent


def _reporter(progress: Progress) -> type:
    class Reporter:
        """As much of tqdm as the hub uses. tqdm itself needs a real stderr."""

        def __init__(self, total: int | None = None, initial: int = 0, **_: Any) -> None:
            self.total, self.n = total or 0, initial
            self.format_dict: dict[str, Any] = {}

        def __enter__(self) -> Self:
            return self

        def __exit__(self, *_: object) -> None:
            return None

        def __getattr__(self, name: str) -> Any:
            return lambda *_, **__: None

        def update_transfer(self, count: int) -> None:
            """With this method present, the hub's Xet client opens one bar instead of two."""

        def update(self, count: float | None = 1) -> None:
            self.n += int(count or 0)
            progress(self.n, self.total)

    return Reporter
