"""A terminal monitor for HAKONIWA-G3 dialogue experiments.

The public Python API is what `__all__` lists here. Every submodule is internal.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hakotui.runs.writer import RunWriter

__version__ = "0.3.0"
__all__ = ["RunWriter", "__version__"]


def __getattr__(name: str) -> object:
    """Imports on first use, so that commands start quickly."""
    if name == "RunWriter":
        from hakotui.runs.writer import RunWriter

        return RunWriter
    raise AttributeError(f"module 'hakotui' has no attribute {name!r}")
