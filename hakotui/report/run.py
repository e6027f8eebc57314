"""`REPORT.md`: a run's gates, findings, metrics, flags, examples, tags and notes."""

from collections.abc import Sequence

from hakotui.analysis.assessment import STATE_WORDS, Assessment
from hakotui.analysis.effects import Effects
from hakotui.analysis.figure import Cause, Figure
from hakotui.analysis.gates import STATUS_WORDS, Criterion
from hakotui.analysis.issues import GROUPING_TITLES, ISSUE_TITLES, ISSUES, RetryGrouper
from hakotui.analysis.lineup import Lineup
from hakotui.analysis.metric_table import BREAKDOWNS
from hakotui.analysis.scopes import shown_name
from hakotui.base.messages import Words, listed, msg, sentences
from hakotui.labelling.notes import Notes
from hakotui.matcher.causes import Account
from hakotui.report.blocks import Document, Heading, Prose, Table
from hakotui.report.effects import effects_document
from hakotui.report.gate import (
    advises_sessions,
    criterion_figures,
    criterion_remark,
    legend,
    scope_table,
)
from hakotui.report.labels import correction_blocks
from hakotui.report.lineup import table_document
from hakotui.report.styled_text import Text, joined, styled
from hakotui.report.turn import turn_document
from hakotui.report.why import why_document
from hakotui.runs.addresses import Addresses
from hakotui.runs.flags import rate_name
from hakotui.runs.run import Row, Run

_EXAMPLES_PER_ISSUE = 3
_TURNS_NAMED = 20
_NEVER_MEASURED = (Cause.NOT_LOGGED, Cause.NO_WORLD_DELTA, Cause.GM_OFF)


def run_document(assessment: Assessment, notes: Notes, account: Account | None = None) -> Document:
    """Reads the turns that it quotes from the disk."""
    yield Heading(assessment.run.name, 1)
    verdict = styled(msg("{clause}.", clause=assessment.verdict_text), "bold")
    yield Prose(joined([verdict, assessment.explanation]))
    yield Prose(assessment.mend)
    state = STATE_WORDS[assessment.state]
    yield Prose(msg("State: {state}; {scope}.", state=state, scope=assessment.scope_text))
    if account:
        yield from why_document(account, msg("Why"))
    if assessment.has_gates:
        yield from _gates(assessment, advises=advises_sessions(assessment, account))
    else:
        yield from _compared(assessment, msg("Scores"))
    yield from _findings(assessment)
    yield from _metrics(assessment)
    yield from _flags(assessment)
    if assessment.has_gates and len(assessment.scopes.by_condition) > 1:
        yield from _compared(assessment, msg("Conditions compared"))
    yield from _retries(assessment)
    yield from _examples(assessment, notes)
    yield from _tags(assessment.run, notes)
    yield from _notes(assessment.run, notes)
    settings = [
        [name, styled(value, "code") if "://" in value else value]
        for name, value in assessment.run.info.settings.items()
    ]
    yield from _titled(msg("Settings"), Table([msg("Setting"), msg("Value")], settings))


def _titled(title: Words, table: Table, level: int = 2) -> Document:
    """Nothing for a table with no rows."""
    if table.rows:
        yield Heading(title, level)
        yield table.without_empty_columns()


def _compared(assessment: Assessment, title: Words) -> Document:
    """A dialogue log of one condition has its scores, and nothing to set them against."""
    if len(assessment.scopes.by_condition) > 1:
        yield from effects_document(assessment, Effects(assessment.scopes), title)
    elif (lineup := Lineup([assessment])).members:
        yield Heading(title)
        yield from table_document(lineup)


def _notes(run: Run, notes: Notes) -> Document:
    """A note stays even if the run no longer has its turn."""
    addresses = Addresses(run)
    names = {session.id: addresses.of_session(session) for session in run.sessions}
    rows = [
        [f"{names.get(session, session)}:{number}", text]
        for (session, number), text in notes.texts.items()
    ]
    yield from _titled(msg("Notes"), Table([msg("Where"), msg("Note")], rows))


def _gates(assessment: Assessment, *, advises: bool) -> Document:
    yield Heading(msg("Gates"))
    yield Prose(legend([assessment]))
    header = [
        *(msg("Criterion"), msg("Value"), msg("Counts"), msg("95% interval"), msg("Target")),
        *(msg("Status"), msg("Remark")),
    ]
    for gate in assessment.gates.values():
        yield Heading(msg("{gate}: {badge}", gate=gate.title, badge=gate.badge), 3)
        unlogged = [each for each in gate.criteria if each.figure.cause in _NEVER_MEASURED]
        rows = [_criterion_row(c, advises=advises) for c in gate.criteria if c not in unlogged]
        yield Table(header, rows).without_empty_columns()
        if names := listed(each.rule.metric for each in unlogged if each.rule.decides):
            yield Prose(msg("The log cannot give {metrics}.", metrics=names))
        yield Prose(gate.note)


def _criterion_row(criterion: Criterion, *, advises: bool) -> list[Words]:
    status = (
        STATUS_WORDS[criterion.status]
        if criterion.status and criterion.rule.decides
        else msg("shown beside")
    )
    return [
        criterion.rule.metric,
        *criterion_figures(criterion),
        status,
        criterion_remark(criterion, advises=advises),
    ]


def _findings(assessment: Assessment) -> Document:
    yield Heading(msg("Findings"))
    table: list[list[Text]] = []
    for finding in assessment.findings:
        where = joined([*finding.details, _places(assessment.run, finding.rows())], "\n")
        meaning = sentences([finding.message, finding.mend])
        table.append([finding.code, str(finding.count), meaning, where])
    header = [msg("Code"), msg("Count"), msg("What it means"), msg("Where")]
    yield Table(header, table) if table else Prose(msg("None."))


def _places(run: Run, rows: Sequence[Row]) -> Words:
    """As `hakotui show` takes them."""
    places: list[Words] = [*map(Addresses(run).of, rows[:_TURNS_NAMED])]
    if len(rows) > _TURNS_NAMED:
        places.append(msg("and {count:,} more", count=len(rows) - _TURNS_NAMED))
    return listed(places)


def _flags(assessment: Assessment) -> Document:
    run, gated = assessment.run, assessment.scopes.gated
    marked: dict[str, list[Row]] = {name: [] for name in run.flags}
    for row in run.in_reading_order():
        for name in run.flags_of(row):
            marked[name].append(row)
    table: list[list[Text]] = [
        [
            name,
            run.flags[name].meaning,
            _with_interval(gated[rate_name(name)]) if rate_name(name) in gated.metrics else "",
            str(len(rows)),
            _places(run, rows),
        ]
        for name, rows in marked.items()
    ]
    yield Heading(msg("Flags"))
    rate = msg("Rate (gated)") if assessment.has_gates else msg("Rate")
    header = [msg("Flag"), msg("What it means"), rate, msg("Marked (all turns)")]
    yield Table([*header, msg("Where")], table).without_empty_columns()
    for name in gated.metrics.flag_rates:
        yield from correction_blocks(name, gated[name])


def _tags(run: Run, notes: Notes) -> Document:
    tagged: dict[str, list[Row]] = {}
    for row in run.in_reading_order():
        for tag in notes.tags_of(row):
            tagged.setdefault(tag, []).append(row)
    table = [[tag, str(len(rows)), _places(run, rows)] for tag, rows in sorted(tagged.items())]
    yield from _titled(msg("Tags"), Table([msg("Tag"), msg("Turns"), msg("Where")], table))


def _metrics(assessment: Assessment) -> Document:
    gated, by_condition = assessment.scopes.gated, assessment.scopes.by_condition
    titles: list[Words] = [*map(shown_name, by_condition)]
    scopes = [*by_condition.values()]
    if len(assessment.scopes.gated_conditions) != 1 or not scopes:  # else a condition repeats it
        titles, scopes = (
            [msg("Gated") if assessment.has_gates else msg("All"), *titles],
            [gated, *scopes],
        )
    measured = [
        name
        for name in gated.metrics
        if gated[name].cause not in _NEVER_MEASURED
        or any(each[name].value is not None and not each[name].gm_off for each in scopes)
    ]
    rows: list[list[Text]] = [
        [name, *(_with_interval(each[name]) for each in scopes), gated[name].note or ""]
        for name in measured
    ]
    remark = msg("Remark (gated)") if assessment.has_gates else msg("Remark")
    header = [msg("Metric"), *titles, remark]
    yield from _titled(msg("Metrics"), Table(header, rows))
    rows = []
    for name in BREAKDOWNS:
        counts = [each.breakdown(name) for each in scopes]
        for label in sorted({label for each in counts for label in each}):
            rows.append([name, shown_name(label), *(str(each.get(label, "")) for each in counts)])
    header = [msg("Breakdown"), msg("Value"), *titles]
    yield from _titled(msg("Breakdowns"), Table(header, rows), 3)
    yield from _titled(
        msg("Scenarios"), scope_table(msg("Scenario"), assessment.scopes.by_scenario), 3
    )


def _with_interval(figure: Figure) -> Text:
    if not figure.interval or figure.gm_off:
        return figure.summary
    return joined([figure.summary, msg("95%: {interval}", interval=figure.interval_text)], "\n")


def _retries(assessment: Assessment) -> Document:
    rows = [
        [
            GROUPING_TITLES[by],
            value,
            str(len(turns)),
            str(sum(bool(row.outcome.give_up) for row in turns)),
        ]
        for by, groups in RetryGrouper(assessment.run).groups(assessment.scopes.rows()).items()
        for value, turns in groups.items()
    ]
    header: list[Words] = [msg("By"), msg("Value"), msg("Retried"), "GIVE_UP"]
    yield from _titled(msg("Retries"), Table(header, rows))


def _examples(assessment: Assessment, notes: Notes) -> Document:
    run, shown = assessment.run, set[int]()
    yield Heading(msg("Examples"))
    ordered = run.in_reading_order()
    for issue, applies in ISSUES.items():
        rows = [row for row in ordered if applies(row.outcome)]
        if examples := [row for row in rows if id(row) not in shown][:_EXAMPLES_PER_ISSUE]:
            title = msg(
                "{issue} ({shown} of {total:,})",
                issue=ISSUE_TITLES[issue],
                shown=len(examples),
                total=len(rows),
            )
            yield Heading(title, 3)
            for row in examples:
                yield from turn_document(run, row, notes.annotation(row), in_report=True)
            shown.update(map(id, examples))
    if not shown:
        yield Prose(msg("No turn has an issue."))
