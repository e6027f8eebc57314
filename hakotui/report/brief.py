"""`hakotui brief`: one page of Markdown about a run or a comparison, to paste into a chat."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest

from hakotui.analysis.assessment import STATE_WORDS, Assessment
from hakotui.analysis.comparison import Comparison, settings_of
from hakotui.analysis.effects import Contrast, Effects
from hakotui.analysis.flags import evidence
from hakotui.analysis.gates import STATUS_WORDS, Criterion, Gate
from hakotui.analysis.issues import issues_first
from hakotui.analysis.lineup import Lineup
from hakotui.base.messages import Words, clauses, listed, msg, plural, sentences
from hakotui.labelling.notes import Notes
from hakotui.matcher.causes import Account, Cause, Group, account_of
from hakotui.matcher.matching import Matcher
from hakotui.report import why
from hakotui.report.blocks import (
    Block,
    Bullets,
    Document,
    Fields,
    Heading,
    Prose,
    Quotation,
    Table,
)
from hakotui.report.fitting import Section, fitted
from hakotui.report.gate import scope_table
from hakotui.report.lineup import answer, other_changes, table_document
from hakotui.report.styled_text import Text, joined, styled
from hakotui.report.turn import ending_text
from hakotui.runs.addresses import Addresses
from hakotui.runs.attempts import steps_of
from hakotui.runs.names import told_apart
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import Turn

MOST_CHARACTERS = 4000
_QUOTED_TURNS = 3
_JUDGES_ISSUES = 4
_LEADING_SETTINGS = ("model", "conditions", "scenarios", "seeds", "max_turns", "temperature")
_LEAD_IN = 60  # characters that a long quotation keeps before what it is quoted for


def brief_markdown(assessments: Sequence[Assessment], matcher: Matcher) -> str:
    """Of one run, or of several with the oldest first; the causes and quotations are the last's.

    Reads every turn from the disk, and may raise `InputError`.
    """
    subject = _Subject(assessments)
    last, notes = assessments[-1], [Notes(each.run.location).load() for each in assessments]
    account = account_of(last, matcher)
    sections = [
        Section(list(_conclusion(subject)), 12),
        _section(msg("Figures"), _figures(subject), 16),
        _section(subject.about_last(msg("Findings")), _findings(last), 4),
        _section(subject.about_last(msg("Settings")), _settings(last), 3),
        _section(msg("What changed"), _changes(subject), 6),
        _section(subject.about_last(msg("Why turns failed")), _why(last, account), 9),
        _section(subject.about_last(msg("Quoted turns")), _quoted(last.run, account, notes[-1]), 9),
        _section(msg("Notes"), _notes(subject, notes), 6),
    ]
    return fitted(sections, MOST_CHARACTERS)


class _Subject:
    """The runs that a page is about, and what is set against what."""

    def __init__(self, assessments: Sequence[Assessment]) -> None:
        self.assessments = assessments
        self.names = [each.name for each in told_apart([a.run.location for a in assessments])]
        self.sides: Sequence[Words] = self.names
        self.lineup = Lineup(assessments)
        self.comparison = None
        if len(assessments) == 2:
            self.sides, self.comparison = [msg("Before"), msg("After")], Comparison(*assessments)
        self.shows_gates = len(assessments) <= 2 and all(each.has_gates for each in assessments)

    def about_last(self, title: Words) -> Words:
        if len(self.assessments) == 1:
            return title
        return msg("{title} ({side})", title=title, side=self.sides[-1])


def _section(title: Words, document: Document, share: int) -> Section:
    blocks: list[Block] = list(document)
    return Section([Heading(title), *blocks] if blocks else [], share)


def _conclusion(subject: _Subject) -> Document:
    runs = subject.assessments
    yield Heading(" → ".join(subject.names), 1)
    told = None if subject.shows_gates else _main_answer(subject.lineup)
    if len(runs) == 1:
        yield Prose(told or _verdict(runs[0]), runs[0].mend, _extent(runs[0], says_kind=bool(told)))
        return
    if subject.shows_gates and subject.comparison:
        before, after = (each.verdict_text for each in runs)
        verdicts = styled(msg("{before} → {after}.", before=before, after=after), "bold")
        told = joined([verdicts, _moved(subject.comparison)])
    yield Prose(told)
    yield Fields(
        [
            (side, sentences([each.explanation if each.has_gates else None, _extent(each)]))
            for side, each in zip(subject.sides, runs, strict=True)
        ]
    )


def _verdict(assessment: Assessment) -> Text:
    verdict = styled(msg("{clause}.", clause=assessment.verdict_text), "bold")
    return joined([verdict, assessment.explanation])


def _extent(assessment: Assessment, *, says_kind: bool = False) -> Words:
    state = msg(
        "State: {state}; {scope}.", state=STATE_WORDS[assessment.state], scope=assessment.scope_text
    )
    return sentences([assessment.explanation if says_kind else None, state])


def _moved(comparison: Comparison) -> Words:
    """Only what survives the correction, over the gated turns."""
    if comparison.is_identical or not comparison.turns.aligned:
        return comparison.headline
    paired = [change.paired for change in comparison.metrics.values() if change.paired]
    if moved := [each for each in paired if each.significant]:
        told = (msg("{rate}: {difference}", rate=d.title, difference=d.sentence) for d in moved)
        return msg("{clauses}.", clauses=clauses(told))
    if any(each.p_value is not None for each in paired):
        return msg("No gated rate differs measurably.")
    return msg("The runs have too little in common to test a difference.")


def _main_answer(lineup: Lineup) -> Text | None:
    """A pairing's own answer if it is the only one; else how many of them found a difference."""
    pairings = lineup.pairings
    if not pairings:
        return None
    if len(pairings) == 1:
        title = styled(msg("{clause}.", clause=pairings[0].title), "bold")
        return joined([title, answer(lineup, pairings[0])])
    if all(each.p_value is None for pairing in pairings for each in pairing.contrast.judged):
        return styled(msg("No difference could be tested."), "bold")
    count = msg(
        "A difference can be told in {told:,} of {count:,} comparisons.",
        told=sum(_differs(each.contrast) for each in pairings),
        count=len(pairings),
    )
    return styled(count, "bold")


def _differs(contrast: Contrast) -> bool:
    return any(each.significant for each in contrast.judged)


def _figures(subject: _Subject) -> Document:
    if not subject.shows_gates:
        if subject.lineup.members:
            yield from table_document(subject.lineup)
        return
    runs = subject.assessments
    rows: list[list[Text]] = []
    for name, gate in runs[-1].gates.items():
        for index, criterion in enumerate(gate.criteria):
            sides = [(each.gates[name], each.gates[name].criteria[index]) for each in runs]
            is_known = any(each.figure.value is not None for _, each in sides)
            if criterion.rule.decides and (is_known or name == "3A"):
                cells = (_criterion_cell(*side, alone=len(runs) == 1) for side in sides)
                rows.append([gate.title, criterion.rule.metric, criterion.target, *cells])
    titles = subject.sides if len(runs) > 1 else [msg("Result")]
    yield Table([msg("Gate"), msg("Criterion"), msg("Target"), *titles], rows)
    criteria = [each for run in runs for gate in run.gates.values() for each in gate.criteria]
    is_close = any(each.close and each.rule.decides for each in criteria)
    is_changed = any(each.changed for each in criteria)
    names = listed(gate.title for gate in runs[-1].gates.values() if gate.status == "unknown")
    legend = [
        msg("Only Gate-3A blocks a release."),
        names
        and msg("{label}: {gates}.", label=subject.about_last(msg("Not judged")), gates=names),
        msg("Close: the 95% interval crosses the target.") if is_close else None,
        msg("A starred target was changed in the config.") if is_changed else None,
    ]
    yield Prose(sentences(legend))
    if len(runs) == 1 and len(by_condition := runs[0].scopes.by_condition) > 1:
        yield scope_table(msg("Condition"), by_condition).without_empty_columns()


def _criterion_cell(gate: Gate, criterion: Criterion, *, alone: bool) -> Words:
    """`pass, close: 6.3% (9/144), 95%: 3.0–12.5%`. Of two runs, only close ones give intervals."""
    figure = criterion.figure
    if figure.value is None:
        return figure.note or figure.text
    is_withheld = criterion.status == "pass" and gate.withheld
    status = STATUS_WORDS["unknown" if is_withheld else criterion.status or "unknown"]
    interval = figure.interval_text if alone or criterion.close else None
    return msg(
        "{label}: {value}",
        label=listed([status, msg("close") if criterion.close else None]),
        value=listed([figure.summary, interval and msg("95% {interval}", interval=interval)]),
    )


def _findings(assessment: Assessment) -> Document:
    """Those that the verdict turns on come first."""
    findings = sorted(
        assessment.findings, key=lambda f: not (f.withholds or f.incomplete or f.shortfall)
    )
    if findings:
        yield Bullets([f"{each.message} (×{each.count:,})" for each in findings])


def _settings(assessment: Assessment) -> Document:
    """Hashes and addresses tell a reader nothing, and stay in the long report."""
    settings = settings_of(assessment)
    if model := assessment.run.info.model:
        settings["model"] = model
    names = dict.fromkeys([*_LEADING_SETTINGS, *settings])
    shown = [n for n in names if settings.get(n) and not n.endswith(("_hash", "_sha", "url"))]
    if shown:
        yield Bullets([msg("{label}: {value}", label=n, value=settings[n]) for n in shown])


def _changes(subject: _Subject) -> Document:
    """Between the runs; for one run, between its conditions. Differences come first."""
    lineup, comparison = subject.lineup, subject.comparison
    lines: list[Words] = []
    if not subject.shows_gates:
        for pairing in sorted(lineup.pairings, key=lambda each: not _differs(each.contrast)):
            own = answer(lineup, pairing) if len(lineup.pairings) > 1 else None
            if told := sentences([own, *other_changes(pairing)]):
                lines.append(msg("{label}: {value}", label=pairing.title, value=told))
    elif comparison:
        lines += [] if _moved(comparison) == comparison.headline else [comparison.headline]
        lines += (
            msg(
                "{label} {before} → {after}",
                label=new.title,
                before=STATUS_WORDS[old.status],
                after=STATUS_WORDS[new.status],
            )
            for old, new in comparison.flipped.values()
        )
        lines += comparison.remarks
    else:
        effects = Effects(subject.assessments[0].scopes)
        contrasts = effects.pairs if effects.missing_conditions else effects.effects
        lines += (
            msg("{contrast}: {headline}", contrast=each.title, headline=each.headline)
            for each in sorted(contrasts.values(), key=lambda each: not _differs(each))
        )
    if lines:
        yield Bullets(lines)
    if comparison and comparison.settings:
        settings = sorted(comparison.settings.items(), key=lambda each: each[0].endswith("_hash"))
        rows = [[name, old or "–", new or "–"] for name, (old, new) in settings]
        yield Table([msg("Setting"), *subject.sides], rows)


def _why(assessment: Assessment, account: Account | None) -> Document:
    """The GM's account; then, and for a dialogue log, the rejections, flags and judge's issues."""
    run, lines = assessment.run, list[Words]()
    if account:
        yield Prose(why.headline(account), why.limits(account))
        lines += map(_cause_line, (*account.causes, *account.allowed_faults))
    elif not run.has_gates:
        reasons = Counter(
            reason
            for row in issues_first(run.rows)
            for reason in dict.fromkeys(s.block.summary for s in steps_of(run.turn(row)) if s.block)
        )
        lines += (
            plural("{count} turn: {reason}", "{count:,} turns: {reason}", count, reason=reason)
            for reason, count in reasons.most_common()
        )
        failures = Counter(each.failure for each in run.info.reports if each.failure)
        lines[:0] = (f"{failure} (×{count:,})" for failure, count in failures.most_common())
    if lines:
        yield Bullets(lines)
    told = (Cause.LET_THROUGH, Cause.NOT_APPLIED, "false_block") if account else ()
    flags = Counter(name for row in run.rows for name in run.flags_of(row) if name not in told)
    if flags:
        counts = listed(f"{name} ×{count:,}" for name, count in flags.most_common())
        yield Prose(msg("Flagged among all turns: {flags}.", flags=counts))
    issues = Counter(text for each in run.info.reports for text in each.notes.get("issues", ()))
    if issues:
        total = issues.total()
        yield Prose(
            plural(
                "The log's judge noted {count} issue:",
                "Of {count:,} issues that the log's judge noted:",
                total,
            )
        )
        yield Bullets([text for text, _ in issues.most_common(_JUDGES_ISSUES)])


def _cause_line(group: Group) -> Words:
    wording = why.WORDINGS[group.cause]
    count = listed(
        [
            plural("{count} turn", "{count:,} turns", len(group.rows)),
            f"GIVE_UP {group.give_ups:,}" if group.give_ups else None,
        ]
    )
    cause = msg("{value} ({detail})", value=wording.title, detail=count)
    if names := why.names_of(group, 3):
        cause = msg("{label}: {value}", label=cause, value=names)
    return msg("{cause} → {change}", cause=cause, change=wording.change)


def _quoted(run: Run, account: Account | None, notes: Notes) -> Document:
    addresses, rows = Addresses(run), run.in_reading_order()
    groups = [*account.causes[:1], *account.allowed_faults, *account.causes[1:]] if account else []
    known = (each for each in reversed(groups) if each.cause.is_known)
    causes = {row: why.WORDINGS[each.cause].title for each in known for row in each.rows}
    kinds = [
        *(each.rows for each in groups),
        [row for row in rows if notes.of(row)],
        issues_first(rows),
        [row for row in rows if run.flags_of(row)],
    ]
    chosen = list(islice(_worth_quoting(run, kinds), _QUOTED_TURNS))
    for row in chosen:
        turn = run.turn(row)
        steps = steps_of(turn)
        blocked = next((s for s in steps if s.block and s.attempt and s.attempt.speech), None)
        remarks = [causes.get(row)]
        if blocked and blocked.block and blocked.attempt:
            speech = _from_near(blocked.attempt.speech or "", blocked.block.target)
            remarks += [
                msg("attempt {number} blocked", number=blocked.number),
                blocked.block.summary if blocked.block.code or blocked.block.rejection else None,
            ]
        else:
            speech = turn.speech or ""
            remarks += _flag_remarks(run, row, turn)
        if turn.give_up or any(step.block for step in steps):
            remarks.append(ending_text(run, row, turn))
        remarks.append(msg("cut short by the log") if turn.text_cut else None)
        yield Prose(joined([styled(addresses.of(row), "code"), clauses(remarks)]))
        yield Quotation(speech or "–", row.speaker or "")
    if chosen:
        yield Prose(msg("To read around a turn: hakotui show RUN ADDRESS"))


def _flag_remarks(run: Run, row: Row, turn: Turn) -> Iterator[Words]:
    for each in evidence(run, row, turn):
        yield msg("{label}: {value}", label=each.flag, value=each.sentence)


def _worth_quoting(run: Run, kinds: Sequence[Sequence[Row]]) -> Iterator[Row]:
    """One of each kind in turn, then the middle of each session. No text is quoted twice."""
    middles = (rows[len(rows) // 2] for rows in run.sessions.values())
    seen: set[object] = set()
    spread = map(_session_by_session, kinds)
    for row in chain(chain.from_iterable(zip_longest(*spread)), middles, run.rows):
        if row and row.preview_hash is not None and row.preview_hash not in seen:
            seen.add(row.preview_hash)
            yield row


def _session_by_session(rows: Sequence[Row]) -> list[Row]:
    """Each session's first, then each one's second, and so on."""
    seen: Counter[object] = Counter()

    def rank(row: Row) -> int:
        seen[row.session] += 1
        return seen[row.session]

    return sorted(rows, key=rank)


def _from_near(speech: str, target: str | None) -> str:
    start = speech.find(target) - _LEAD_IN if target else 0
    return "…" + speech[start:] if start > _LEAD_IN else speech


def _notes(subject: _Subject, notes: Sequence[Notes]) -> Document:
    """The last run's first, since a long list loses its end."""
    lines: list[Text] = []
    for side, assessment, own in reversed(
        list(zip(subject.sides, subject.assessments, notes, strict=True))
    ):
        addresses, whose = Addresses(assessment.run), side if len(notes) > 1 else ""
        if tags := Counter(tag for each in own.tags.values() for tag in each):
            counts = listed(f"{tag} ×{count:,}" for tag, count in tags.most_common())
            lines.append(joined([whose, msg("{label}: {value}", label=msg("Tags"), value=counts)]))
        lines += (
            joined([whose, styled(addresses.of(row), "code"), note])
            for row in assessment.run.in_reading_order()
            if (note := own.of(row))
        )
    if lines:
        yield Bullets(lines)
