"""Sparing the garbage collector what lasts until the program ends, such as its modules."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType


@contextmanager
def made_for_good() -> Iterator[None]:
    """Collects nothing meanwhile, and keeps what was made out of every later collection."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def import_for_good(name: str) -> ModuleType:
    if name in sys.modules:
        return import_module(name)
    with made_for_good():
        return import_module(name)
