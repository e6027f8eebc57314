"""Letting the screen go first: its thread and the reading thread share one interpreter."""

from time import process_time, sleep, thread_time

_BUSY_SECONDS = 0.001
_PAUSE_SECONDS = 0.008
_MOST_PAUSES = 20  # a long search must not stop the reading


def _cpu_of_other_threads() -> float:
    return process_time() - thread_time()


class ScreenPriority:
    """Pauses one stretch of background work while other threads use the CPU."""

    def __init__(self) -> None:
        self._seen = _cpu_of_other_threads()

    def give_way(self) -> None:
        """Wait for as long as another thread is busy."""
        for _ in range(_MOST_PAUSES):
            before, self._seen = self._seen, _cpu_of_other_threads()
            if self._seen - before < _BUSY_SECONDS:
                return
            sleep(_PAUSE_SECONDS)
