"""Loading and saving the list's choices without making the keys wait for the disk."""

import asyncio
from collections.abc import Callable
from typing import Any

from textual.app import App

from hakotui.errors import InputError
from hakotui.review.list_choices import ListChoices


def load_choices(app: App[Any], choices: ListChoices, then: Callable[[], None]) -> None:
    async def load() -> None:
        try:
            damage = await asyncio.to_thread(choices.load)
        except InputError as error:
            damage = [error]
        if damage:
            app.notify(str(damage[0]), title="Columns and baseline", severity="warning")
        then()

    app.run_worker(load())


def save_choices(app: App[Any], choices: ListChoices) -> None:
    async def save() -> None:
        try:
            await asyncio.to_thread(choices.save)
        except InputError as error:
            app.notify(str(error), title="This will not outlast a restart", severity="error")

    app.run_worker(save())
