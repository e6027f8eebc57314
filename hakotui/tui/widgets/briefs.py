"""Copying the page that `hakotui brief` prints, from any screen."""

import asyncio
from collections.abc import Sequence
from typing import Any

from textual.app import App
from textual.widget import Widget

from hakotui.analysis.assessment import Assessment
from hakotui.base.errors import InputError
from hakotui.base.messages import msg
from hakotui.config.settings import Settings


def copy_brief(screen: Widget, assessments: Sequence[Assessment], settings: Settings) -> None:
    """Returns at once; a toast tells how it went. Several runs come with the oldest first."""
    # The app's worker, so that the page is still copied if the user leaves the screen.
    work = _copy(screen.app, tuple(assessments), settings)
    screen.app.run_worker(work, group="brief", description="brief", exclusive=True)


async def _copy(app: App[Any], assessments: Sequence[Assessment], settings: Settings) -> None:
    try:
        page = await asyncio.to_thread(_page, assessments, settings)
    except (InputError, OSError) as error:
        app.notify(str(error), severity="error")
    else:
        app.copy_to_clipboard(page)
        app.notify(str(msg("Copied one page of Markdown. In tmux this needs set-clipboard on.")))


def _page(assessments: Sequence[Assessment], settings: Settings) -> str:
    from hakotui.report.brief import brief_markdown
    from hakotui.tui.widgets.suggestions import screen_matcher

    return brief_markdown(assessments, screen_matcher(settings))
