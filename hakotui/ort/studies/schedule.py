"""The order in which a study's trials run, so that no model or arm has a time to itself."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from itertools import product
from math import ceil

from hakotui.models.chat_discovery import Server
from hakotui.ort.studies.plan import Plan
from hakotui.ort.studies.study import Slot


def in_running_order(slots: Iterable[Slot], plan: Plan, parallel: int) -> list[Slot]:
    """In rounds, in each of which every model has enough trials to keep `parallel` busy.

    Every other round is reversed. That cancels a steady drift, and saves a local server one load.
    Trials that failed before come last, lest they hold up the rest.
    """
    numbers = range(1, len(plan.conversations) + 1)
    pairs = {pair: index for index, pair in enumerate(product(numbers, plan.seeds))}
    models = {model.label: index for index, model in enumerate(plan.models)}
    pairs_in_a_round = ceil(parallel / len(plan.arms))

    def turn(slot: Slot) -> tuple[int, ...]:
        place = slot.place
        pair = pairs[place.conversation, place.seed]
        round_ = pair // pairs_in_a_round
        model, arm = models[place.model] * (-1) ** round_, plan.arms.index(place.arm) * (-1) ** pair
        return slot.state == "failed", round_, model, pair, arm

    return sorted(slots, key=turn)


class Turns:
    """Lets one model at a time use an Ollama, which may have to unload one for the next."""

    def __init__(self, plan: Plan, servers: Mapping[str, Server]) -> None:
        self._local = {
            model.label: (server.url, model.name)
            for model in plan.models
            if (server := servers.get(model.label))
            and server.api == "ollama"
            and not server.relay_of(model.name)
        }
        self._running: Counter[tuple[str, str]] = Counter()
        self._changed = asyncio.Event()

    @asynccontextmanager
    async def of(self, label: str) -> AsyncIterator[None]:
        if (own := self._local.get(label)) is None:
            yield
            return
        while any(other[0] == own[0] and other != own for other in +self._running):
            self._changed.clear()
            await self._changed.wait()
        self._running[own] += 1
        try:
            yield
        finally:
            self._running[own] -= 1
            self._changed.set()
