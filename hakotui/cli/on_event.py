"""`--on-event`, which the monitor and `record` share."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from hakotui.base.messages import Words
from hakotui.config.settings import Settings

if TYPE_CHECKING:
    from hakotui.live.event_command import EventCommand

option = click.option(
    "--on-event",
    metavar="COMMAND",
    help="Run this, without a shell, when a run finishes, crashes, is blocked, stalls or has "
    "its LLM fail. The event is JSON on its stdin.",
)


def event_command(
    given: str | None, settings: Settings, warn: Callable[[Words], None]
) -> "EventCommand | None":
    """The command line's command, else the config's. An empty one means none."""
    text = settings.alerts.on_event if given is None else given
    if not text or text.isspace():
        return None
    from hakotui.live.event_command import EventCommand

    return EventCommand(text, warn)
