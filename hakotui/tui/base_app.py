"""What every hakotui app does: theme, keys, help, safe notifications and a clean exit."""

import asyncio
import os
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from textual import events, on
from textual.app import SystemCommand
from textual.binding import Binding
from textual.command import CommandPalette
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.theme import ThemeProvider
from textual.widgets import Input

from hakotui.base.catalogue import Language, current_language, use_language
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, listed, msg, translated
from hakotui.config.settings import Settings
from hakotui.language.terminal import visible
from hakotui.tui.palette import Palette
from hakotui.tui.reopening import Reopener
from hakotui.tui.routes import Route
from hakotui.tui.terminal.closed_screens import ClosedScreenSweeper
from hakotui.tui.terminal.driver import SshDriver, exit_within
from hakotui.tui.terminal.full_width import as_meant
from hakotui.tui.terminal.overrides import TerminalApp, repaint_whole_lines
from hakotui.tui.widgets.bars import meaning_of

_QUIT_GRACE_SECONDS = 1.0
# Not translated: whoever cannot read the screen must find them. The palette searches the titles.
_LANGUAGES: dict[Language, tuple[str, str]] = {
    "ja": ("Language 言語: 日本語 (Japanese)", "日本語で表示します"),
    "en": ("Language 言語: English (英語)", "Show everything in English"),
}


class BaseApp(TerminalApp):
    TITLE = "hakotui"
    CSS_PATH = Path(__file__).with_name("app.tcss")
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (32, "-tall")]
    BINDINGS = [
        Binding("question_mark", "help", "Help", id="help"),
        Binding("q", "quit", "Quit", id="quit"),
        Binding("T", "toggle_dark", "Switch between dark and light", show=False, id="theme"),
    ]

    def __init__(self, settings: Settings, *, demo: bool = False) -> None:
        super().__init__(driver_class=SshDriver, ansi_color=True if _no_colour() else None)
        self.settings, self.demo = settings, demo
        self.sweeper: ClosedScreenSweeper | None = None
        self.reopener = Reopener(self)
        self.animation_level = "none"  # every frame is bytes over SSH
        if settings.monitor.theme not in self.available_themes:
            themes = listed(sorted(self.available_themes))
            raise InputError(
                msg("config: monitor.theme is not a theme; use one of {themes}", themes=themes)
            )
        self.theme = settings.monitor.theme
        if settings.keys:
            from hakotui.tui.keymap import check_keymap

            check_keymap(settings.keys)

    def on_load(self) -> None:
        self.set_keymap(self.settings.keys)

    def on_ready(self) -> None:
        if not self.is_headless:  # tests run many apps in one process
            self.sweeper = ClosedScreenSweeper(self)

    @on(Route)
    def follow_route(self, route: Route) -> None:
        if route.replace and len(self.screen_stack) > 1:  # the first screen always stays
            self.switch_screen(self.reopener.make(route))
        else:
            self.push_screen(self.reopener.make(route))

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded and self.screen_stack:
            event = as_meant(event, self.focused)
        await super().on_event(event)

    def switch_language(self, language: Language) -> None:
        use_language(language)
        self.reopener.outdate_all()

    def run_in_terminal(self) -> int:
        if _no_colour() or self.console.color_system == "standard":
            # Rounded to 16 colours, a theme's soft greens and reds all come out grey.
            self.theme = "ansi-dark" if self.current_theme.dark else "ansi-light"
        repaint_whole_lines()
        sys.setswitchinterval(0.001)  # a loading thread hands over to the keys sooner
        # Python would wait for every worker thread, and one may be downloading a model.
        self.run(loop=asyncio.new_event_loop())
        code = self.return_code or 0
        exit_within(_QUIT_GRACE_SECONDS, code)
        return code

    def notify(
        self,
        message: Words,
        *,
        title: Words = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """Messages quote users' text, so they are never markup."""
        super().notify(
            visible(message), title=visible(title), severity=severity, timeout=timeout, markup=False
        )

    def action_command_palette(self) -> None:
        if not isinstance(self.screen, CommandPalette):
            placeholder = str(msg("Search for commands…"))
            self.push_screen(Palette(placeholder=placeholder, id="--command-palette"))

    def search_themes(self) -> None:
        placeholder = str(msg("Search for themes…"))
        self.push_screen(Palette(providers=[ThemeProvider], placeholder=placeholder))

    def action_help_quit(self) -> None:
        """For ctrl+c, which does not quit."""
        for _, binding, _, _ in self.active_bindings.values():
            if binding.action == "quit":
                self.notify(msg("Press {key} to quit.", key=self.get_key_display(binding)))
                return

    @on(events.DeliveryComplete)
    def _tell_of_screenshot(self, event: events.DeliveryComplete) -> None:
        event.prevent_default()
        self.notify(msg("Saved the screenshot as {path}", path=event.path))

    @on(events.DeliveryFailed)
    def _tell_of_no_screenshot(self, event: events.DeliveryFailed) -> None:
        event.prevent_default()
        self.notify(msg("The screenshot could not be saved."), severity="error")

    def on_command_palette_opened(self) -> None:
        for field in self.screen.query(Input):
            field.cursor_blink = False  # each blink is a repaint

    def action_toggle_dark(self) -> None:
        family = "ansi" if self.current_theme.ansi else "textual"
        self.theme = f"{family}-{'light' if self.current_theme.dark else 'dark'}"

    def action_help(self) -> None:
        from hakotui.tui.screens.help import HelpScreen

        if not isinstance(self.screen, HelpScreen):
            self.push_screen(HelpScreen(self.screen))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        """Every key of the screen is in the palette too."""
        seen = set()
        for node, binding, enabled, _ in screen.active_bindings.values():
            is_own = node in (screen, self) and binding.id and binding.action != "quit"
            if is_own and enabled and not binding.system and binding.id not in seen:
                seen.add(binding.id)
                run = partial(self.run_action, binding.action, node)
                key = self.get_key_display(binding).replace("[", "\\[")
                yield SystemCommand(str(meaning_of(binding)), str(msg("Key: {key}", key=key)), run)
        for language, (name, offer) in _LANGUAGES.items():
            if language != current_language():
                yield SystemCommand(name, offer, partial(self.switch_language, language))
        for command in super().get_system_commands(screen):
            if command.title == "Keys":  # Textual's panel, in English; `?` lists the same keys
                continue
            title, about = translated(command.title), translated(command.help)
            yield command._replace(title=str(title), help=str(about))


def _no_colour() -> bool:
    return "NO_COLOR" in os.environ
