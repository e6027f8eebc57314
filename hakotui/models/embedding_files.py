"""Finding the model's files: in the user's folder, in the hub's cache, or by download."""

import logging
from pathlib import Path
from typing import Any, Self

from hakotui.config.embedding import EmbeddingSettings
from hakotui.errors import describe_os_error
from hakotui.models.interfaces import ModelUnavailable, Progress

CONFIG, LIMITS = "config.json", "sentence_bert_config.json"
PIECES, WEIGHTS = "sentencepiece.bpe.model", "model.safetensors"
_FILES = (CONFIG, LIMITS, PIECES, WEIGHTS)
_MEND = "set embedding.folder to a copy of it, or embedding.url to a server"


def model_folder(settings: EmbeddingSettings, progress: Progress | None) -> Path:
    if settings.folder:
        folder = Path(settings.folder).expanduser().absolute()
        if missing := [name for name in _FILES if not (folder / name).is_file()]:
            problem = f"embedding.folder lacks {', '.join(missing)}; copy the model's files there"
            raise ModelUnavailable(problem, folder)
        return folder
    if cached := _cached(settings.model):
        return cached
    if not settings.download:
        problem = f"{settings.model} is not downloaded and embedding.download is false"
        raise ModelUnavailable(f"{problem}; {_MEND}")
    return _download(settings.model, progress)


def _cached(model: str) -> Path | None:
    """Once it is here the hub is not asked again, so the model cannot change between trials."""
    from huggingface_hub import try_to_load_from_cache

    try:
        paths = [try_to_load_from_cache(model, name) for name in _FILES]
    except (OSError, ValueError):
        return None
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


def _download(model: str, progress: Progress | None) -> Path:
    from huggingface_hub import hf_hub_download

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it logs every retry
    options: dict[str, Any] = {"tqdm_class": _reporter(progress)} if progress else {}
    try:
        paths = [hf_hub_download(model, name, **options) for name in _FILES]
    except Exception as error:  # the hub raises its own errors, its HTTP client's and the disk's
        cause = type(error).__name__
        if isinstance(error, OSError) and error.strerror:
            cause = describe_os_error(error)
        elif cause == "LocalEntryNotFoundError":
            cause = "the hub cannot be reached"
        raise ModelUnavailable(f"cannot download {model} ({cause}); {_MEND}") from None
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
