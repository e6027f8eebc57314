"""The one error that users see."""

from pathlib import Path


class InputError(Exception):
    """A wrong call or unreadable input. Its text is one line: where, what, and the mend."""

    def __init__(self, problem: str, path: Path | str | None = None, line: int | None = None):
        self.problem = problem
        self.path = path
        self.line = line
        place = "" if path is None else f"{path}: " if line is None else f"{path}:{line}: "
        super().__init__(place + problem)

    @property
    def brief(self) -> str:
        """With the file's name alone, for where its folder is already on show."""
        return str(InputError(self.problem, self.path and Path(self.path).name, self.line))


class OutOfReachError(InputError):
    """The system refused a read, which can stop without any change to the file."""


def out_of_reach(error: OSError, path: Path) -> OutOfReachError:
    return OutOfReachError(f"cannot be read: {describe_os_error(error)}", path)


def describe_os_error(error: OSError) -> str:
    """The cause alone, without the errno and path that `str(error)` adds."""
    return (error.strerror or str(error)).lower()
