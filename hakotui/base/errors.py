"""The errors that users see."""

from pathlib import Path

from hakotui.base.messages import Message, WordedError, Words, english, msg

_SYSTEM_WORDS = {
    english(message): message
    for message in (
        msg("no such file or directory"),
        msg("permission denied"),
        msg("operation not permitted"),
        msg("is a directory"),
        msg("not a directory"),
        msg("file exists"),
        msg("file name too long"),
        msg("file too large"),
        msg("too many levels of symbolic links"),
        msg("too many open files"),
        msg("no space left on device"),
        msg("disk quota exceeded"),
        msg("read-only file system"),
        msg("input/output error"),
        msg("stale file handle"),
        msg("exec format error"),
        msg("broken pipe"),
        msg("address already in use"),
        msg("cannot assign requested address"),
        msg("connection refused"),
        msg("connection reset by peer"),
        msg("connection timed out"),
        msg("network is unreachable"),
        msg("no route to host"),
        msg("name or service not known"),
        msg("temporary failure in name resolution"),
    )
}


class InputError(WordedError):
    """A wrong call or unreadable input. Its text is one line: where, what, and the mend."""

    def __init__(self, problem: Words, path: Path | str | None = None, line: int | None = None):
        self.problem = problem
        self.path = path
        self.line = line
        super().__init__(_at(path, line, problem))

    @property
    def brief(self) -> Words:
        """With the file's name alone, for where its folder is already on show."""
        return _at(self.path and Path(self.path).name, self.line, self.problem)


class OutOfReachError(InputError):
    """The system refused a read, which can stop without any change to the file."""


class BadValueError(WordedError, ValueError):
    """A value or record that cannot be read. Whoever catches it adds the file and line."""


def cause_of(error: Exception) -> Words:
    """What an exception says, to keep without its frames."""
    return error.message if isinstance(error, WordedError) else str(error)


def at_place(place: Path | str, problem: Words) -> Message:
    """`place: problem`, for a file, a key or a column."""
    return msg("{place}: {problem}", place=place, problem=problem)


def _at(path: Path | str | None, line: int | None, problem: Words) -> Words:
    if path is None:
        return problem
    return at_place(path if line is None else f"{path}:{line}", problem)


def out_of_reach(error: OSError, path: Path) -> OutOfReachError:
    return OutOfReachError(msg("cannot be read: {cause}", cause=describe_os_error(error)), path)


def describe_os_error(error: OSError) -> Words:
    """The cause alone, without the errno and path that `str(error)` adds."""
    return system_words(error.strerror or str(error))


def system_words(text: str) -> Words:
    """What the system said, as a message if it is one of the common errors."""
    return _SYSTEM_WORDS.get(text.lower(), text.lower())
