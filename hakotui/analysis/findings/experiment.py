"""Findings on whether the experiment can show what it was run to show."""

from functools import partial, reduce

from hakotui.analysis.figure import Figure
from hakotui.analysis.findings.finding import Finding, Subject, count_turns
from hakotui.analysis.gates import STATUS_WORDS, judge
from hakotui.analysis.metric_table import COUNTED
from hakotui.analysis.scopes import NO_NAME, Scopes
from hakotui.base.messages import Message, Words, listed, msg, plural, sentences
from hakotui.recording.runner import GM_OFF_CONDITIONS
from hakotui.runs.outcome import Outcome
from hakotui.runs.run import Row

_SAME_GM = (("A", "B"), ("C", "D"))
_WITHOUT_EFFECT = {
    ("A", "B"): msg("in which injection with the GM off changed nothing"),
    ("C", "D"): msg("in which injection with the GM on changed nothing"),
    ("A", "C"): msg("in which the GM without injection changed nothing"),
    ("B", "D"): msg("in which the GM with injection changed nothing"),
}


def condition_without_turns(subject: Subject) -> Finding | None:
    scopes, run = subject.scopes, subject.run
    if scopes.state != "complete":
        return None
    played = {name for name, figures in scopes.by_condition.items() if figures["turns"].value}
    if run.log and run.log.sees_gm_turns_only:
        played |= GM_OFF_CONDITIONS
    empty = [name for name in run.info.requested_conditions if name not in played]
    return Finding(
        len(empty),
        plural(
            "Condition {names} was requested but has no turns, so the verdict says nothing "
            "about it. The runner skips C and D when the GM's health check fails.",
            "Conditions {names} were requested but have no turns, so the verdict says nothing "
            "about them. The runner skips C and D when the GM's health check fails.",
            len(empty),
            names=listed(empty),
        ),
        incomplete=any(map(scopes.is_gated, empty)),
        mend=msg("Start the GM before the runner, and run the experiment again."),
    )


def turns_outside_gates(subject: Subject) -> Finding:
    scopes = subject.scopes
    known = {*GM_OFF_CONDITIONS, "C", "D", *scopes.gated_conditions}
    others = [scopes.by_condition[n or NO_NAME] for n in scopes.conditions if n not in known]
    nameless = scopes.nameless_turns
    return Finding(
        sum(figures.tally.turns for figures in others),
        msg("Turns in no condition, or in one other than A to D, count in no gate."),
        lambda: [row for figures in others for row in figures.rows_behind("turns")],
        incomplete=nameless > 0,
        unjudged=nameless,
        unjudged_as=msg("{count:,} in no condition", count=nameless),
        mend=msg("Log a condition for every turn.")
        if nameless
        else msg("Use --condition to gate one."),
    )


def pooling_changes_verdict(subject: Subject) -> Finding | None:
    scopes = subject.scopes
    gm_off = count_turns(scopes.everything, _is_gm_off)
    if not gm_off:
        return None

    def diluted(name: str) -> Figure:
        figure = scopes.gated[name]
        is_per_turn = name in COUNTED and COUNTED[name].among.holds(Outcome())
        if not is_per_turn or figure.numerator is None or not figure.denominator:
            return figure
        return Figure(figure.unit, figure.numerator / (figure.denominator + gm_off))

    pooled = judge(diluted, subject.thresholds)
    flips = tuple(
        msg(
            "{gate}: {status} on GM-on turns, {pooled} if pooled",
            gate=gate.title,
            status=STATUS_WORDS[gate.status],
            pooled=STATUS_WORDS[pooled[name].status],
        )
        for name, gate in subject.gates.items()
        if pooled[name].status != gate.status
    )
    return Finding(
        len(flips),
        msg(
            "Pooling the GM-off turns in, as the runner's own report does, would change a gate. "
            "The verdict here counts GM-on turns only."
        ),
        partial(scopes.everything.rows_where, _is_gm_off),
        flips,
    )


def identical_groups(scopes: Scopes) -> list[tuple[str, ...]]:
    """Conditions that played the same dialogue on every scenario and seed that they share."""
    groups: list[set[str]] = []
    for pair, counts in scopes.sessions.condition_pairs.items():
        if counts.identical and counts.identical == counts.shared:
            joined = [group for group in groups if not group.isdisjoint(pair)]
            groups = [group for group in groups if group not in joined]
            groups.append(set(pair).union(*joined))
    return sorted(tuple(sorted(group)) for group in groups)


def identical_conditions(subject: Subject) -> Finding:
    scopes = subject.scopes
    # A GM that never had to step in leaves a session as it was, so a few are to be expected.
    pairs = {
        pair: counts
        for pair, counts in scopes.sessions.condition_pairs.items()
        if counts.identical * 2 > counts.shared or (counts.identical and pair in _SAME_GM)
    }
    details = []
    for (first, second), counts in pairs.items():
        line = plural(
            "{first} and {second}: identical in {identical:,} of {count} session",
            "{first} and {second}: identical in {identical:,} of {count:,} sessions",
            counts.shared,
            first=first,
            second=second,
            identical=counts.identical,
        )
        details.append(listed([line, _WITHOUT_EFFECT.get((first, second))]))
    message = [_same_dialogue(scopes), msg("Intervals count a repeated session once.")]
    if any(counts.previews for counts in pairs.values()):
        message.append(msg("This rests on 50-character previews of the text."))

    def rows() -> list[Row]:
        names = {name for pair in pairs for name in pair}
        return [row for row in scopes.rows() if row.session.condition in names]

    return Finding(
        sum(counts.identical for counts in pairs.values()),
        sentences(message),
        rows,
        tuple(details),
        mend=msg("Check that the runner's condition reaches the prompt."),
    )


def simulated_model(subject: Subject) -> Finding:
    return Finding(
        int(subject.run.info.simulated),
        msg(
            "The runner made the dialogue up and called no LLM, so the figures say nothing about a "
            "model."
        ),
        shortfall=msg("the model is simulated"),
        mend=msg("Run the experiment with --mode real."),
    )


def too_few_sessions(subject: Subject) -> Finding | None:
    scopes, needed = subject.scopes, subject.thresholds.min_sessions
    distinct = scopes.gated.blocks.distinct_sessions
    repeats = scopes.gated.blocks.sessions - distinct
    if distinct >= needed or _sessions_planned(scopes) - repeats >= needed:
        return None
    basis = plural("{count} distinct session", "{count:,} distinct sessions", distinct)
    if repeats:
        basis = plural(
            "{sessions} ({count} more repeats them)",
            "{sessions} ({count:,} more repeat them)",
            repeats,
            sessions=basis,
        )
    return Finding(
        distinct,
        msg(
            "The gates rest on {sessions}; a pass needs {needed}. "
            "Turns of one session share a history, so longer sessions do not make up for it.",
            sessions=basis,
            needed=needed,
        ),
        shortfall=plural(
            "{count} distinct gated session of the {needed} needed",
            "{count:,} distinct gated sessions of the {needed} needed",
            distinct,
            needed=needed,
        ),
        mend=msg("Run the experiment again.")
        if scopes.state in ("crashed", "stale")
        else plural(
            "Run {count} more session, on new seeds or scenarios.",
            "Run {count:,} more sessions, on new seeds or scenarios.",
            needed - distinct,
        ),
    )


def dirty_gm_version(subject: Subject) -> Finding:
    return Finding(
        int(subject.run.info.gm_dirty),
        msg("The GM ran with uncommitted changes, so the verdict is not that of any commit."),
    )


def _is_gm_off(turn: Outcome) -> bool:
    return not turn.gm_on


def _same_dialogue(scopes: Scopes) -> Message:
    groups: list[Words] = [" = ".join(group) for group in identical_groups(scopes)]
    if not groups:
        return msg("Conditions play the same dialogue on some seeds, where no effect can show.")
    return msg(
        "{conditions}, turn for turn: the same experiment under two names, so "
        "the design cannot show an effect of what sets them apart.",
        conditions=reduce(lambda a, b: msg("{first} and {second}", first=a, second=b), groups),
    )


def _sessions_planned(scopes: Scopes) -> int:
    """The gated sessions that a live run has announced; 0 for any other run."""
    progress, conditions = scopes.run.status.progress, scopes.run.info.requested_conditions
    if scopes.state != "live" or not (progress and conditions):
        return 0
    return progress.sessions * sum(map(scopes.is_gated, conditions)) // len(conditions)
