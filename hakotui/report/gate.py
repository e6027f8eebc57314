"""The readable output of `hakotui gate`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from hakotui.analysis.assessment import STATE_WORDS, Assessment
from hakotui.analysis.figure import Basis, Figure
from hakotui.analysis.gates import GATE_TITLES, Criterion, Gate
from hakotui.analysis.repeats import REPEATS_EARLIER_RUN
from hakotui.analysis.scopes import ScopeFigures, shown_name
from hakotui.base.messages import Message, Words, clauses, listed, msg, sentences
from hakotui.language.terminal import one_line
from hakotui.report.blocks import Bullets, Document, Heading, Prose, Table

if TYPE_CHECKING:  # the matcher is imported only for an audit
    from hakotui.matcher.causes import Account

HEADLINE_METRICS: dict[str, Words] = {
    "turns": msg("turns"),
    "give_up_rate": msg("give-ups"),
    "preflight_retry_executed": msg("retried"),
    "impossible_action_rate": msg("denied"),
    "stall_rate": msg("stalled"),
    "total_latency_ms_p50": "p50",
}
_DETAILS_SHOWN = 10


def gate_document(
    assessments: Sequence[Assessment],
    *,
    details: bool,
    strict: bool = False,
    accounts: "Mapping[Assessment, Account] | None" = None,
) -> Document:
    """A row for each of several runs. With `details`, each run's criteria and findings first."""
    accounts = accounts or {}
    for assessment in assessments:
        if details:
            yield from _details(assessment, accounts.get(assessment), strict=strict)
        elif account := accounts.get(assessment):
            yield from _why(account, assessment.run.name)
    if len(assessments) > 1:
        yield _summary(assessments)
    if not details:
        yield Bullets([line for each in assessments for line in problem_lines(each, strict=strict)])
    yield Prose(legend(assessments))


def legend(assessments: Sequence[Assessment]) -> Words:
    is_changed = any(gate.changed for each in assessments for gate in each.gates.values())
    return clauses(
        [
            msg("≈ a close pass: the 95% interval crosses the target"),
            msg("* changed threshold") if is_changed else None,
            msg("only Gate-3A blocks a release"),
        ]
    )


def problem_lines(assessment: Assessment, *, strict: bool = False) -> list[Words]:
    """Where the run is damaged, why it is undetermined, and what it repeats."""
    problems = [
        detail
        for finding in assessment.findings
        if finding.incomplete or finding.code == REPEATS_EARLIER_RUN
        for detail in _first_and_last(finding.details)
    ]
    if assessment.verdict == "undetermined" and assessment.has_gates:
        problems.append(sentences([assessment.explanation, assessment.mend]))
    if refused := refusal(assessment, strict=strict):
        problems.append(refused)
    name = one_line(assessment.run.name)
    return [msg("{place}: {problem}", place=name, problem=problem) for problem in problems]


def refusal(assessment: Assessment, *, strict: bool) -> Message | None:
    """Why a pass does not exit 0. `None` if it does, or is no pass."""
    if assessment.gates["3A"].status != "pass":
        return None
    if assessment.provisional:
        return msg("The pass is provisional: the run is still going. --wait judges it at its end.")
    if strict and assessment.incomplete:
        doubts = clauses(assessment.doubts)
        return msg("Not enough for a release (--strict): {doubts}.", doubts=doubts)
    return None


def criterion_figures(criterion: Criterion) -> list[Words]:
    """Its value, counts, interval and target."""
    figure = criterion.figure
    return [figure.text, figure.counts, figure.interval_text, criterion.target]


def advises_sessions(assessment: Assessment, account: "Account | None") -> bool:
    return assessment.sessions_would_help and not (account and account.has_remedy)


def criterion_remark(criterion: Criterion, *, advises: bool) -> Words:
    figure = criterion.figure
    note = figure.note if figure.basis is None else figure.basis.words
    withheld = msg("met so far, but not proved") if criterion.withheld else None
    return clauses([criterion.closeness(advises_sessions=advises), withheld, note])


def scope_table(title: Words, scopes: dict[str, ScopeFigures]) -> Table:
    """The headline figures of each condition or scenario."""
    rows = [
        [
            msg("{scope} (GM off)", scope=shown_name(name)) if figures.gm_off else shown_name(name),
            *(_without_gm_note(figures[metric]) for metric in HEADLINE_METRICS),
        ]
        for name, figures in scopes.items()
    ]
    return Table([title, *HEADLINE_METRICS.values()], rows)


def _without_gm_note(figure: Figure) -> Words:
    """The row's name already says that the GM was off."""
    return (replace(figure, basis=None) if figure.basis is Basis.GM_OFF else figure).summary


def _summary(assessments: Sequence[Assessment]) -> Table:
    header = [
        *(msg("run"), msg("state"), msg("turns"), *GATE_TITLES.values()),
        *(msg("give-ups"), msg("findings"), msg("verdict")),
    ]
    rows: list[list[Words]] = [
        [
            *(each.run.name, STATE_WORDS[each.state], str(each.turns)),
            *(gate.badge for gate in each.gates.values()),
            *(each.scopes.gated["give_up_rate"].summary, str(len(each.findings))),
            each.verdict_text,
        ]
        for each in assessments
    ]
    return Table(header, rows)


def _why(account: "Account", title: Words) -> Document:
    from hakotui.report.why import why_document

    return why_document(account, title)


def _details(assessment: Assessment, account: "Account | None", *, strict: bool) -> Document:
    about = listed([STATE_WORDS[assessment.state], assessment.scope_text])
    yield Heading(msg("{run}  {about}", run=assessment.run.name, about=about), 1)
    yield Prose(
        msg("{verdict}: {why}", verdict=assessment.verdict_text, why=assessment.explanation),
        refusal(assessment, strict=strict),
        assessment.mend,
    )
    if account:
        yield from _why(account, msg("Why"))
    elif assessment.run.worlds and assessment.scopes.gated.tally.turns:
        yield Prose(
            msg(
                "These figures are the GM's own word. "
                "--audit shows what it let through, and why turns were blocked."
            )
        )
    gates, advises = assessment.gates.values(), advises_sessions(assessment, account)
    header: list[Words] = ["", msg("value"), msg("counts"), msg("95% interval"), msg("target"), ""]
    yield Table(header, [row for gate in gates for row in _gate_rows(gate, advises=advises)])
    yield Prose(*(gate.note for gate in gates))
    yield scope_table(msg("condition"), assessment.scopes.by_condition)
    for finding in assessment.findings:
        yield Heading(f"! {finding.code}: {finding.count}")
        yield Prose(sentences([finding.message, finding.mend]))
        yield Bullets(_first_and_last(finding.details))


def _gate_rows(gate: Gate, *, advises: bool) -> list[list[Words]]:
    marks = listed([*gate.marks, msg("does not block a release") if gate.quiet else None])
    rows: list[list[Words]] = [[gate.title, gate.badge, "", "", "", marks]]
    for each in gate.criteria:
        name = f"  {each.symbol} {each.rule.metric}"
        rows.append([name, *criterion_figures(each), criterion_remark(each, advises=advises)])
    return rows


def _first_and_last(details: Sequence[Words]) -> Sequence[Words]:
    """The last few too, since the end of a runner's stderr is what says why it died."""
    half = _DETAILS_SHOWN // 2
    if len(details) <= _DETAILS_SHOWN + 1:
        return details
    left_out = msg("… {count:,} more", count=len(details) - 2 * half)
    return [*details[:half], left_out, *details[-half:]]
