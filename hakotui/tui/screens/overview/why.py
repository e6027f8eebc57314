"""The rows under the verdict: how the GM did, and the blocked turns by cause or another field."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, cast

from textual.message import Message
from textual.worker import get_current_worker

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.flags.audit import LET_THROUGH
from hakotui.analysis.issues import Groups, RetryGrouper
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg, plural, sentences
from hakotui.config.settings import Settings
from hakotui.live.background_audit import MOST_LIVE_TURNS
from hakotui.report.styled_text import Paragraph, Span, Text, end_of, fit, joined, styled, width_of
from hakotui.runs.run import Row, Run
from hakotui.tui.screens.base import Host
from hakotui.tui.screens.overview.tab import Entry, OverviewTab
from hakotui.tui.selection import Selection

if TYPE_CHECKING:  # the matcher is imported in the worker, after the first screen
    from hakotui.matcher.causes import Account, Group

_FIRST_ROW, _GROUPS_ROW = ("why",), ("why", "groups")
_BY_CAUSE = "cause"
_RETRY_TITLES = {
    "reason": msg("Retried turns, by reason"),
    "target": msg("Retried turns, by target"),
    "scenario": msg("Retried turns, by scenario"),
}
_TONES = {"let_through": "fail", "not_applied": "fail", "gm_fault": "fail", "trap": "pass"}
_COUNT = 5
_NAMES_EXPLAINED = 20
_REST_SECONDS = 0.5  # between accounts of a live run, each of which goes through every row


class Why:
    """`prepare` runs in a worker; the rows are of whatever it last finished."""

    def __init__(self, settings: Settings, keys: Callable[[str], str]) -> None:
        """`keys` gives the key of one of the screen's actions."""
        self._settings, self._key_of = settings, keys
        self.account: Account | None = None
        self._problem: Words | None = None
        self._grouper: RetryGrouper | None = None
        self._groups: Groups | None = None
        self._steps = 0

    def group_by_next(self) -> None:
        self._steps += 1

    def _grouping(self, assessment: Assessment) -> str:
        choices = [_BY_CAUSE, *_RETRY_TITLES] if assessment.has_gates else [*_RETRY_TITLES]
        return choices[self._steps % len(choices)]

    def prepare(self, assessment: Assessment) -> None:
        if self._grouper is None or not assessment.run.continues(self._grouper.run):
            self._grouper = RetryGrouper(assessment.run)
        if self._grouping(assessment) != _BY_CAUSE:
            self._grouper.run = assessment.run
            self._groups = self._grouper.groups(assessment.scopes.rows())
        elif _is_audited(assessment.run) and not _is_too_long(assessment):
            self._take_account(assessment)
        else:
            self.account = None

    def _take_account(self, assessment: Assessment) -> None:
        from hakotui.matcher.causes import account_of
        from hakotui.tui.widgets.suggestions import screen_matcher

        try:
            account = account_of(assessment, screen_matcher(self._settings))
        except InputError as error:
            self.account, self._problem = None, error.message
        else:
            self.account, self._problem = account, None

    def advises_sessions(self, assessment: Assessment) -> bool:
        """Not before the account is in, since it may know better."""
        return assessment.sessions_would_help and bool(self.account and not self.account.has_remedy)

    def entries(self, assessment: Assessment, width: int) -> list[Entry]:
        by = self._grouping(assessment)
        if by != _BY_CAUSE:
            return list(self._retry_entries(assessment, by, width))
        if not assessment.scopes.gated.tally.turns:
            return []
        if self.account:
            return list(self._account_entries(self.account))
        state = msg("Checking the GM…")
        if _is_too_long(assessment):
            state = msg("The GM of so long a run is checked when it ends.")
        elif self._problem:
            state = msg("The GM was not checked: {cause}", cause=self._problem)
        return [Entry(_FIRST_ROW, lambda: [styled(state, "dim")], lambda: [state])]

    def _account_entries(self, account: "Account") -> Iterator[Entry]:
        from hakotui.report import why

        tone = "bold" if account.checked else "dim"
        part = why.coverage(account)
        first = joined([styled(why.headline(account), tone), part and styled(part, "warn")])
        blocked = Selection(msg("blocked turns"), lambda _: (self.account or account).blocked)
        opens = blocked if account.causes else None
        yield Entry(_FIRST_ROW, lambda: [first], lambda: [why.limits(account)], opens)
        groups = (*account.allowed_faults, *account.causes)
        room = max((width_of(why.WORDINGS[each.cause].title) for each in groups), default=0) + 1
        yield from (self._group_entry(each, room) for each in account.allowed_faults)
        if account.causes:
            yield self._groups_heading(why.blocked_title(account), blocked)
            yield from (self._group_entry(each, room) for each in account.causes)

    def _groups_heading(self, title: Words, selection: Selection | None = None) -> Entry:
        def cells() -> list[Text]:
            hint = msg("{key} regroups", key=self._key_of("regroup"))
            return [joined([styled(title, "bold"), styled(hint, "dim")], "  ")]

        def about() -> list[Paragraph]:
            key = self._key_of("regroup")
            return [msg("{key} goes on to the next grouping. Enter opens a row's turns.", key=key)]

        return Entry(_GROUPS_ROW, cells, about, selection)

    def _group_entry(self, group: "Group", title_width: int) -> Entry:
        from hakotui.report import why

        cause, wording = group.cause, why.WORDINGS[group.cause]
        tone = _TONES.get(cause, "warn" if cause.is_known else "dim")
        title = fit(styled(wording.title, tone), title_width)
        names = why.names_of(group)
        advice = joined([wording.change, names and styled(names, "accent")], ": ")
        cells = [[*_count(len(group.rows), f"{tone} bold"), *title, (" ", ""), *advice]]

        def about() -> list[Paragraph]:
            give_ups = plural("{count} gave up.", "{count:,} gave up.", group.give_ups or 0)
            said = sentences(
                [wording.meaning, give_ups if group.give_ups else "", self._way(cause)]
            )
            every_name = styled(why.names_of(group, _NAMES_EXPLAINED), "accent")
            return [said, every_name] if names else [said]

        def rows(_: Assessment) -> Sequence[Row]:
            now = self.account
            groups = (*now.allowed_faults, *now.causes) if now else (group,)
            return next((each.rows for each in groups if each.cause is cause), ())

        return Entry(("why", cause), lambda: cells, about, Selection(wording.title, rows))

    def _way(self, cause: str) -> Words:
        """The screen or command that goes further into a cause."""
        if cause == "gm_fault":
            return msg("{key} shows what each target meant.", key=self._key_of("matcher"))
        if cause in ("scenario_gap", "trap", "no_notes"):
            return msg(
                "{key} gives the lines to paste, and marks what is intended.",
                key=self._key_of("gaps"),
            )
        if cause == "ignored_guidance":
            return msg("hakotui replay --llm-url tries a new wording on these turns.")
        return ""

    def _retry_entries(self, assessment: Assessment, by: str, width: int) -> Iterator[Entry]:
        yield self._groups_heading(_RETRY_TITLES[by])
        groups = self._groups[by] if self._groups else {}
        for value, rows in groups.items():
            yield self._retry_entry(by, value, rows, width)
        if not groups:
            state = _no_retries(assessment) if self._groups else msg("Reading the retried turns…")
            yield Entry(("why", "none"), lambda: [styled(f"  {state}", "dim")], lambda: [state])

    def _retry_entry(self, by: str, value: Words, rows: list[Row], width: int) -> Entry:
        def cells() -> list[Text]:
            give_ups = sum(bool(row.outcome.give_up) for row in rows)
            ending = styled(f"{give_ups:>3} GIVE_UP  ", "fail" if give_ups else "dim")
            counts = [*_count(len(rows), "bold"), *ending]
            return [[*counts, *end_of(value, max(width - 2 - width_of(counts), 4))]]

        def now(_: Assessment) -> Sequence[Row]:
            return self._groups[by].get(value, ()) if self._groups else rows

        return Entry(("why", by, value), cells, lambda: [value], Selection(value, now))


class WhyTab(OverviewTab):
    """A first tab. Its figures are shown at once, and the rows of `why` follow."""

    class Accounted(Message):
        """`why.account` has changed."""

    def __init__(self, *, empty: Words = "", id: str) -> None:
        super().__init__((), empty=empty, id=id)
        self.why = Why(cast(Host, self.app).settings, self._key_of)
        self._wanted: Assessment | None = None  # for the worker to go through next
        self._prepared: Assessment | None = None
        self._is_working = False

    def _key_of(self, action: str) -> str:
        bindings = (each.binding for each in self.screen.active_bindings.values())
        return next((self.app.get_key_display(b) for b in bindings if b.action == action), "")

    def show(self, assessment: Assessment) -> None:
        super().show(assessment)
        if assessment is not self._prepared:
            self.prepare_again()

    def prepare_again(self) -> None:
        self._wanted = self._prepared = self._shown
        self.call_after_refresh(self._start_worker)

    def regroup(self) -> None:
        self.why.group_by_next()
        if self._shown and self.entries.items:
            super().show(self._shown)
            self.entries.move_to(self.entries.index_of(_GROUPS_ROW) or 0)
            self.explain()
            self.prepare_again()

    def _start_worker(self) -> None:
        assessment = self._wanted
        if assessment is None or self._is_working:
            return

        def work() -> None:
            try:
                self.why.prepare(assessment)
            finally:
                if not get_current_worker().is_cancelled:
                    self.app.call_from_thread(self._take_rows)

        self._wanted, self._is_working = None, True
        self.run_worker(work, thread=True, exit_on_error=False)

    def _take_rows(self) -> None:
        if self._shown and self.entries.items and self.is_attached:
            super().show(self._shown)
            self.post_message(self.Accounted())
            if (heading := self.entries.index_of(_GROUPS_ROW)) == self.entries.cursor:
                groups = [each for each in self.entries.items[heading:] if _is_why(each)]
                self.entries.move_to(heading + len(groups) - 1)  # to bring them into view
                self.entries.move_to(heading)
        if self.why.account and self._shown and self._shown.state == "live":
            self.set_timer(_REST_SECONDS, self._go_on)
        else:
            self._go_on()

    def _go_on(self) -> None:
        self._is_working = False
        self._start_worker()


def _is_audited(run: Run) -> bool:
    """The monitor audits a run in the background. Without a world there is nothing to wait for."""
    return LET_THROUGH in run.late or not run.worlds


def _is_too_long(assessment: Assessment) -> bool:
    return assessment.state == "live" and len(assessment.run.rows) > MOST_LIVE_TURNS


def _is_why(entry: Entry) -> bool:
    return isinstance(entry.key, tuple) and entry.key[0] == "why"


def _count(count: int, tone: str) -> list[Span]:
    return [(f"{count:>{_COUNT},} ", tone)]


def _no_retries(assessment: Assessment) -> Words:
    if assessment.scopes.gated["preflight_retry_executed"].value is not None:
        return msg("No turn was retried.")
    if total := sum(report.retries or 0 for report in assessment.run.info.reports):
        return msg(
            "Retries: {count:,}. The log kept each conversation's total, not which turns.",
            count=total,
        )
    return msg("Retries were not logged.")
