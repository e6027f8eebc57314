"""Records and files that could not be read."""

from dataclasses import dataclass

from hakotui.errors import InputError, OutOfReachError

_KEPT = 200


@dataclass
class Damage:
    """Counts every skipped record, and keeps the place of the first few hundred."""

    count: int = 0
    places: tuple[InputError, ...] = ()
    is_out_of_reach: bool = False  # some of it is the system refusing a read

    def add(self, error: InputError) -> None:
        self.count += 1
        self.is_out_of_reach |= isinstance(error, OutOfReachError)
        if len(self.places) < _KEPT:
            # A fresh error: a raised one would keep its frames, and the record, alive.
            self.places += (InputError(error.problem, error.path, error.line),)

    def so_far(self) -> "Damage":
        """A copy, which later damage does not change."""
        return Damage(self.count, self.places, self.is_out_of_reach)
