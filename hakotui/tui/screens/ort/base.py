"""What every ORT screen does: say what to do, keep what is typed, and report failures."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.screen import Screen
from textual.timer import Timer
from textual.widget import Widget
from textual.widgets import Input, TextArea

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg, msg_in
from hakotui.ort.trials.driver import TrialDriver
from hakotui.ort.trials.store import TrialLog, UnsentText
from hakotui.ort.trials.trial import Trial
from hakotui.report.styled_text import Text, joined, styled
from hakotui.tui.routes import Route
from hakotui.tui.screens.ort import routes, trial_text
from hakotui.tui.screens.ort.fields import Line, failure_text
from hakotui.tui.screens.ort.workspace import Workspace
from hakotui.tui.widgets.bars import KeyBar, TitleBar
from hakotui.tui.widgets.text_view import Note

_SAVE_AFTER_SECONDS = 0.4
_STEPS = (msg("Anchor"), msg("Preregister"), msg("Off-topic"), msg("Probe"), msg("Observe"))
_CURRENT = "primary bold reverse"


def go_on(description: str) -> Binding:
    """The binding of ctrl+s, which takes the next step on every screen."""
    return Binding("ctrl+s", "go_on", description, id="ort.go_on", priority=True)


class FormScreen(Screen[None]):
    """A title, a guide line, a `body` and a status line. Unsent text is kept in `folder`."""

    BINDINGS = [
        Binding("escape", "back", "Back", id="ort.back"),
        Binding("f1", "app.help", "Help", id="ort.help"),
        # A text field takes ? for itself, so the footer offers F1 alone.
        Binding("question_mark", "app.help", "Help", show=False, id="help"),
    ]
    DEFAULT_CSS = """
    FormScreen > Note { padding: 0 1; }
    FormScreen #ort-body { height: 1fr; padding: 0 1; }
    FormScreen #ort-status { max-height: 4; }
    FormScreen.-tall #ort-guide { margin: 1 0; }
    """

    def __init__(self, workspace: Workspace, folder: Path, *trail: Words) -> None:
        super().__init__()
        self.workspace, self.unsent = workspace, UnsentText(folder)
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

    def line(self, name: str, default: object = "", placeholder: Words = "") -> Line:
        return Line(name, self.unsent.get(name, str(default)), placeholder)

    def tell(self, text: Text) -> None:
        self.status.show([text] if text else [])

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """A step that fails says why and leaves the form as it is."""
        try:
            yield
        except InputError as error:
            self.tell(failure_text(error.message))

    def work(self, job: Callable[[], Awaitable[None]], group: str) -> None:
        """Runs `job` in place of any other of its group, and shows its failure."""

        async def run() -> None:
            try:
                await job()
            except Exception as error:  # or the screen would wait for ever, saying nothing
                self.tell(
                    failure_text(error.message if isinstance(error, InputError) else repr(error))
                )

        self.run_worker(run, group=group, exclusive=True, exit_on_error=False)  # type: ignore[arg-type]

    def is_repeated(self, what: object, question: Words) -> bool:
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
        self.unsent.put(name, text)
        self._saving = self._saving or self.set_timer(_SAVE_AFTER_SECONDS, self._save_unsent)

    def _save_unsent(self) -> None:
        self._saving = None
        with self.reporting():
            self.unsent.save()

    def on_unmount(self) -> None:
        with suppress(InputError):  # there is no screen left to say it on
            self.unsent.save()

    def action_back(self) -> None:
        self._save_unsent()
        self.app.pop_screen()

    def go_to(self, route: Route) -> None:
        self._save_unsent()  # before the next screen reads it
        self.app.post_message(route)

    def show_trial(self, log: TrialLog) -> None:
        self.go_to(routes.TrialStep(self.workspace, log, replace=True))


class StepScreen(FormScreen):
    """One of a trial's five steps, under a line that shows which."""

    STEP = 1
    BINDINGS = [Binding("ctrl+g", "abandon", "Abandon the trial", show=False, id="ort.abandon")]

    def __init__(self, workspace: Workspace, log: TrialLog) -> None:
        super().__init__(workspace, log.folder, _name_of(log.trial))
        self.driver, self._steps = TrialDriver(log, workspace.settings), Note()

    @property
    def trial(self) -> Trial:
        return self.driver.log.trial

    def show_stage(self) -> None:
        self.show_trial(self.driver.log)

    def heading(self) -> Iterable[Widget]:
        self.show_step(self.STEP)
        yield self._steps

    def show_step(self, step: int) -> None:
        parts = []
        for number, name in enumerate(_STEPS, 1):
            tone = "pass" if number < step else "dim"
            label = msg(" {number} {step} ", number=number, step=name)
            parts.append(styled(label, _CURRENT if number == step else tone))
        self._steps.show([joined(parts, "›")])

    def on_mount(self) -> None:
        about = (trial_text.SOURCES[self.trial.source], self.trial.model)
        status = joined((styled(each, "dim") for each in about if each), " · ")
        self.title_bar.show("ORT", _name_of(self.trial), status=status)

    def action_abandon(self) -> None:
        if self.is_repeated(
            "abandon", msg("Press it again to abandon the trial. It stays on record.")
        ):
            with self.reporting():
                self.driver.abandon()
                self.show_stage()


def _name_of(trial: Trial) -> Words:
    return msg_in("a demo's trial", "sample") if trial.demo else trial.id
