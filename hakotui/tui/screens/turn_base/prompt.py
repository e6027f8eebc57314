"""The exact prompt of each attempt at a turn, and what the guidance added on a retry."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import partial

from textual.binding import Binding
from textual.content import Content

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg, plural
from hakotui.language.terminal import one_line
from hakotui.recording.llm_bodies import LlmCall
from hakotui.report.styled_text import Hanging, Paragraph, dotted, styled
from hakotui.runs.run import Row, Run
from hakotui.tui.screens.dialogs import TextScreen
from hakotui.tui.screens.turn_base.detail import section_title
from hakotui.tui.widgets.loader import Loader
from hakotui.tui.widgets.text_view import TextView

_NOT_RECORDED = msg(
    "No prompt was kept. Only hakotui record sees prompts, when the runner calls an LLM through it "
    "and --no-llm is not given."
)
_MOST_COMPARED_LINES = 2000
Calls = Sequence[LlmCall | None]  # by attempt


class PromptScreen(TextScreen):
    """Opens on the last attempt."""

    BINDINGS = [
        Binding("right", "step(1)", "Next attempt", id="prompt.next"),
        Binding("left", "step(-1)", "Previous attempt", id="prompt.previous"),
        Binding("y", "copy", "Copy the prompt", id="prompt.copy"),
    ]

    def __init__(self, run: Run, row: Row) -> None:
        super().__init__(msg("Prompt"), [styled(msg("Reading…"), "dim")])
        self._row, self._load = row, partial(_read_calls, run, row)
        self._loader = Loader[Calls](self, self._take_calls)
        self._calls: Calls = ()
        self._index = 0

    def on_mount(self) -> None:
        self._take_calls()

    def _take_calls(self) -> None:
        calls = self._loader.get("calls", self._load)
        if isinstance(calls, InputError):
            self.query_one(TextView).show([styled(calls.message, "fail")])
        elif calls is not None and not any(calls):
            self.query_one(TextView).show([_NOT_RECORDED])
        elif calls is not None:
            self._calls = calls
            self.action_step(len(calls))

    def action_step(self, attempts: int) -> None:
        if not self._calls:
            return
        self._index = max(min(self._index + attempts, len(self._calls) - 1), 0)
        text = self.query_one(TextView)
        text.set_title(
            msg(
                "Prompt of attempt {number} of {total} · {session}, turn {turn}",
                number=self._index + 1,
                total=len(self._calls),
                session=self._row.session.label,
                turn=self._row.number,
            )
        )
        stepping = msg("←/→ attempt") if len(self._calls) > 1 else None
        keys = dotted([stepping, msg("j/k scroll · y copy · esc close")])
        text.border_subtitle = Content(one_line(keys))
        text.show(prompt_paragraphs(self._calls, self._index), from_top=True)

    def action_copy(self) -> None:
        if self._calls and (call := self._calls[self._index]):
            self.app.copy_to_clipboard(call.prompt)
            self.notify(str(msg("Copied. In tmux this needs set-clipboard on.")))


def _read_calls(run: Run, row: Row) -> Calls:
    return [attempt.llm for attempt in run.turn(row).attempts or ()]


def prompt_paragraphs(calls: Calls, index: int) -> Iterator[Paragraph]:
    call, first = calls[index], calls[0]
    if call is None:
        yield msg("No LLM call could be matched to this attempt.")
        return
    yield styled(_about(call), "dim")
    if call.failure:
        yield styled(msg("This call failed: {cause}", cause=call.failure), "fail bold")
    lines, added = call.prompt.split("\n"), set[int]()
    if index and first:
        added, removed = _changed_lines(first.prompt.split("\n"), lines)
        yield section_title(msg("What the guidance added to the first attempt's prompt"))
        yield from (
            _marked("+", lines[number], "pass") for number in sorted(added) if lines[number]
        )
        yield from (_marked("−", line, "fail") for line in removed)
        if not (added or removed):
            yield styled(msg("Nothing: the prompt is the same."), "warn")
    yield section_title(msg("The prompt as sent"))
    for number, line in enumerate(lines):
        yield styled(line, "pass" if number in added else "")
    if not call.failure:
        yield section_title(msg("The reply"))
        yield from call.reply.split("\n")


def _marked(sign: str, line: str, tone: str) -> Hanging:
    return Hanging(styled(f"{sign} ", f"{tone} bold"), styled(line, tone))


def _changed_lines(before: list[str], after: list[str]) -> tuple[set[int], list[str]]:
    """The numbers of the lines that only `after` has, and the lines that only `before` has."""
    is_long = len(after) > _MOST_COMPARED_LINES  # difflib's shortcut is quicker, but less exact
    added, removed = set[int](), list[str]()
    matcher = SequenceMatcher(None, before, after, autojunk=is_long)
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if kind != "equal":
            added.update(range(new_start, new_end))
            removed += before[old_start:old_end]
    return added, removed


def _about(call: LlmCall) -> Words:
    facts: list[Words | None] = [call.model]
    if call.seed is not None:
        facts.append(msg("seed {seed}", seed=call.seed))
    if call.prompt_tokens is not None:
        facts.append(plural("{count} prompt token", "{count:,} prompt tokens", call.prompt_tokens))
    if call.reply_tokens is not None:
        facts.append(plural("{count} reply token", "{count:,} reply tokens", call.reply_tokens))
    if call.latency_ms is not None:
        facts.append(msg("{ms:,.0f} ms", ms=call.latency_ms))
    if call.is_cut:
        facts.append(msg("cut at the token limit"))
    return dotted(facts)
