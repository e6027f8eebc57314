"""Freezing a list that only grows, without copying it."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TypeVar, overload

_Item = TypeVar("_Item")


class FrozenPrefix(Sequence[_Item]):
    """The items that the list holds now. Appending to it, from any thread, changes nothing here."""

    __slots__ = ("_items", "_length")

    def __init__(self, items: list[_Item]) -> None:
        self._items, self._length = items, len(items)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[_Item]:
        return islice(self._items, self._length)

    def __reversed__(self) -> Iterator[_Item]:
        return map(self._items.__getitem__, reversed(range(self._length)))

    @overload
    def __getitem__(self, index: int) -> _Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[_Item]: ...
    def __getitem__(self, index: int | slice) -> _Item | list[_Item]:
        positions = range(self._length)
        if not isinstance(index, slice):
            return self._items[positions[index]]
        wanted = positions[index]
        if wanted.step == 1:
            return self._items[wanted.start : wanted.stop]
        return [self._items[position] for position in wanted]
