"""Records and files that could not be read."""

from dataclasses import dataclass, field

from hakotui.errors import InputError

_KEPT = 200


@dataclass
class Damage:
    """Counts every skipped record, and keeps the place of the first few hundred."""

    count: int = 0
    places: list[InputError] = field(default_factory=list)

    def add(self, error: InputError) -> None:
        self.count += 1
        if len(self.places) < _KEPT:
            # A fresh error: a raised one would keep its frames, and the record, alive.
            self.places.append(InputError(error.problem, error.path, error.line))
