"""What every table of the config file shares."""

from typing import Any, ClassVar


class Section:
    """Sections are plain dataclasses, so pydantic is imported only when there is a file."""

    __pydantic_config__: ClassVar[dict[str, Any]] = {"extra": "forbid", "allow_inf_nan": False}

    def require_between(self, low: float, high: float, *names: str) -> None:
        for name in names:
            if not low <= getattr(self, name) <= high:
                raise ValueError(f"{name} must be between {low:g} and {high:g}")
