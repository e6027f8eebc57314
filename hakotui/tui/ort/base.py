"""What every ORT screen does: say what to do, keep what is typed, and report failures."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.screen import Screen
from textual.timer import Timer
from textual.widget import Widget
from textual.widgets import Input, TextArea

from hakotui.errors import InputError
from hakotui.ort import steps
from hakotui.ort.drafts import Drafts
from hakotui.ort.store import TrialLog
from hakotui.ort.trial import Trial
from hakotui.tui.ort.fields import Line
from hakotui.tui.ort.session import Session
from hakotui.tui.widgets.bars import KeyBar, TitleBar
from hakotui.tui.widgets.styled_text import Text, joined, styled
from hakotui.tui.widgets.text_view import Note

_DRAFT_SECONDS = 0.4
_STEPS = ("Anchor", "Preregister", "Off-topic", "Probe", "Observe")


def go_on(description: str) -> Binding:
    """One key takes every step."""
    return Binding("ctrl+s", "go_on", description, id="ort.go_on", priority=True)


class FormScreen(Screen[None]):
    BINDINGS = [
        Binding("escape", "back", "Back", id="ort.back"),
        Binding("f1", "app.help", "Help", id="ort.help"),
    ]
    DEFAULT_CSS = """
    FormScreen > Note { padding: 0 1; }
    FormScreen #ort-body { height: 1fr; padding: 0 1; }
    FormScreen #ort-status { max-height: 4; }
    FormScreen.-tall #ort-guide { margin: 1 0; }
    """

    def __init__(self, session: Session, folder: Path, *trail: str) -> None:
        super().__init__()
        self.session, self.drafts = session, Drafts(folder)
        self.title_bar = TitleBar("ORT", *trail)
        self.guide, self.status = Note(id="ort-guide"), Note(id="ort-status")
        self._saving: Timer | None = None
        self._armed: object = None

    def compose(self) -> ComposeResult:
        yield from (self.title_bar, *self.heading(), self.guide)
        yield Vertical(*self.body(), id="ort-body")
        yield from (self.status, KeyBar(show_command_palette=False))

    def heading(self) -> Iterable[Widget]:
        return ()

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def line(self, name: str, default: object = "", placeholder: str = "") -> Line:
        return Line(name, self.drafts.get(name, str(default)), placeholder)

    def tell(self, text: Text) -> None:
        self.status.show([text] if text else [])

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """A step that fails says why and leaves the form as it is."""
        try:
            yield
        except InputError as error:
            self.tell(styled(f"✗ {error}", "fail"))

    def work(self, job: Callable[[], Awaitable[None]], group: str) -> None:
        async def run() -> None:
            try:
                await job()
            except Exception as error:  # or the screen would wait for ever, saying nothing
                self.tell(
                    styled(f"✗ {error if isinstance(error, InputError) else repr(error)}", "fail")
                )

        self.run_worker(run, group=group, exclusive=True, exit_on_error=False)  # type: ignore[arg-type]

    def is_repeated(self, what: object, question: str) -> bool:
        """For what cannot be undone: true the second time that the same thing is asked for."""
        if self._armed != what:
            self._armed = what
            self.tell(styled(question, "warn"))
            return False
        return True

    @on(Input.Changed)
    @on(TextArea.Changed)
    def _typed(self, event: Input.Changed | TextArea.Changed) -> None:
        field = event.control
        if field.name:
            self.keep(field.name, field.value if isinstance(field, Input) else field.text)

    def keep(self, name: str, text: str | None) -> None:
        self.drafts.put(name, text)
        self._saving = self._saving or self.set_timer(_DRAFT_SECONDS, self._save_drafts)

    def _save_drafts(self) -> None:
        self._saving = None
        with self.reporting():
            self.drafts.save()

    def on_unmount(self) -> None:
        with suppress(InputError):  # there is no screen left to say it on
            self.drafts.save()

    def action_back(self) -> None:
        self._save_drafts()
        self.app.pop_screen()

    def switch_to(self, make: Callable[[], "FormScreen"]) -> None:
        self._save_drafts()  # before the next screen reads them
        self.app.switch_screen(make())

    def show_trial(self, log: TrialLog) -> None:
        from hakotui.tui.ort.routing import screen_for

        self.switch_to(partial(screen_for, self.session, log))


class StepScreen(FormScreen):
    STEP = 1
    BINDINGS = [Binding("ctrl+g", "abandon", "Abandon the trial", show=False, id="ort.abandon")]

    def __init__(self, session: Session, log: TrialLog) -> None:
        super().__init__(session, log.folder, "sample" if log.trial.demo else log.trial.id)
        self.trial_log, self._steps = log, Note()

    @property
    def trial(self) -> Trial:
        return self.trial_log.trial

    def heading(self) -> Iterable[Widget]:
        self.show_step(self.STEP)
        yield self._steps

    def show_step(self, step: int) -> None:
        tones = {True: "pass", False: "dim"}
        parts = (
            styled(f" {n} {name} ", "primary bold reverse" if n == step else tones[n < step])
            for n, name in enumerate(_STEPS, 1)
        )
        self._steps.show([joined(parts, "›")])

    def on_mount(self) -> None:
        chat = self.trial.chat
        about = [self.trial.source, *([str(chat["model"])] if chat.get("model") else [])]
        name = "sample" if self.trial.demo else self.trial.id
        self.title_bar.show("ORT", name, status=styled(" · ".join(about), "dim"))

    def action_abandon(self) -> None:
        if self.is_repeated("abandon", "Press it again to abandon the trial. It stays on record."):
            with self.reporting():
                steps.abandon(self.trial_log)
                self.show_trial(self.trial_log)
