"""Checks on whether a run's figures can be trusted."""

from collections.abc import Callable, Iterator
from functools import partial

from hakotui.config.settings import Thresholds
from hakotui.metrics.figure import Figure
from hakotui.metrics.finding import Finding
from hakotui.metrics.gates import Gate, judge
from hakotui.metrics.recorded import cannot_pass, in_recording
from hakotui.metrics.scopes import NO_NAME, Scopes
from hakotui.metrics.table import METRICS
from hakotui.runs.outcome import Outcome
from hakotui.runs.turn import GM_OFF_CONDITIONS, RETRY_BUDGET


def _steps_contradict(turn: Outcome) -> bool:
    logged, implied = turn.logged_repair_steps, turn.implied_repair_steps
    return logged is not None and implied is not None and min(logged, 3) != implied  # 3 is 3+


_TURN_CHECKS: dict[str, tuple[Callable[[Outcome], object], str]] = {
    "give_up_card_without_retry": (
        lambda turn: turn.give_up_card and not turn.retried and not turn.give_up,
        "The GM put a GIVE_UP card on turns that were never retried. Any retry that gets the card "
        "is logged as a give-up, so this run's give-ups are suspect.",
    ),
    "give_up_before_budget": (
        lambda turn: turn.give_up and turn.retry_steps in range(RETRY_BUDGET),
        f"Turns gave up after fewer than {RETRY_BUDGET} retries, so give_up_rate may be too high "
        "and retry_success_rate too low.",
    ),
    "allowed_while_blocked": (
        lambda turn: turn.still_blocked and turn.allowed and not turn.give_up,
        "Turns ended still blocked (told to retry), yet were allowed and not given up. They count "
        "as retry successes, and in neither give-ups nor denials.",
    ),
    "retries_past_budget": (
        lambda turn: max(turn.retry_steps or 0, (turn.generation_calls or 1) - 1) > RETRY_BUDGET,
        f"Turns were retried more than {RETRY_BUDGET} times, so give_up_rate may be too low.",
    ),
    "repair_steps_contradict_method": (
        _steps_contradict,
        "The logged repair steps do not fit the repair method. Gate-Resilience counts the larger.",
    ),
    "silent_correction_contradicted": (
        lambda turn: turn.silent_contradicted,
        "Turns logged as silent corrections apologise, gave up, or changed no action, so "
        "Gate-3B's silent_correction_rate is too high.",
    ),
    "llm_fallback_turns": (
        lambda turn: turn.llm_fallback,
        "The LLM call failed and the runner logged its fixed apology as a turn. These turns "
        "cannot fail, so they flatter every rate.",
    ),
}


def find_all(scopes: Scopes, gates: dict[str, Gate], thresholds: Thresholds) -> list[Finding]:
    findings = (
        cannot_pass(scopes, thresholds),
        *in_recording(scopes),
        *_in_files(scopes),
        *_in_turns(scopes),
        *_between_files(scopes),
        *_in_conditions(scopes),
        _pooling(scopes, gates, thresholds),
        _partly_logged(scopes, gates),
    )
    return [finding for finding in findings if finding.count]


def _in_turns(scopes: Scopes) -> Iterator[Finding]:
    everything = scopes.everything
    for code, (test, message) in _TURN_CHECKS.items():
        count = sum(turns for outcome, turns in everything.tally.outcomes.items() if test(outcome))
        yield Finding(code, count, message, partial(everything.rows_where, test))


def _in_files(scopes: Scopes) -> Iterator[Finding]:
    run = scopes.run
    yield Finding(
        "unreadable_file",
        run.unreadable.count,
        "A file could not be read, so the verdict is incomplete.",
        details=tuple(place.brief for place in run.unreadable.places),
        incomplete=True,
    )
    yield Finding(
        "damaged_records",
        sum(file.damage.count for file in run.files),
        "Damaged records were skipped, so the verdict is incomplete.",
        details=tuple(place.brief for file in run.files for place in file.damage.places),
        incomplete=True,
    )
    unfinished = set(run.unfinished)
    if run.log and run.log.unfinished and scopes.state not in ("live", "waiting"):
        unfinished.add(run.log.path.name)
    yield Finding(
        "unfinished_file",
        len(unfinished),
        "A file is not finished yet, or was cut short, so the verdict is incomplete.",
        details=tuple(f"{name} stops in the middle" for name in sorted(unfinished)),
        incomplete=True,
    )
    yield Finding(
        "repeated_turns",
        len(run.repeated),
        "The same session and turn number is logged more than once. Every copy is counted, so the "
        "rates may be off.",
        partial(list, run.repeated),
    )
    yield Finding(
        "dirty_gm_version",
        int(run.info.gm_dirty),
        "The GM ran with uncommitted changes, so the verdict is not that of any commit.",
    )


def _between_files(scopes: Scopes) -> Iterator[Finding]:
    run = scopes.run
    if run.log is None:
        return
    log, details = run.log.path.name, []
    for condition, totals in run.info.totals.items():
        if run.log is run.recording and condition in GM_OFF_CONDITIONS:
            continue
        outcomes = scopes.by_condition[condition or NO_NAME].tally.outcomes.items()
        steps = [turn.retry_steps * n for turn, n in outcomes if turn.retry_steps is not None]
        for what, reported, counted in (
            ("turns", totals.turns, sum(n for _, n in outcomes)),
            ("denials", totals.denied, sum(n for turn, n in outcomes if turn.allowed is False)),
            ("retries", totals.retries if steps else None, sum(steps)),
        ):
            if reported not in (None, counted):
                details.append(
                    f"{condition}: {reported} {what} in results.json, {counted} in {log}"
                )
    for side in run.sides:
        if side.unjoined > 0:
            details.append(f"{side.unjoined} turn(s) of {side.file.path.name} are not in {log}")
    if run.contradicted:
        details.append(f"{len(run.contradicted)} turn(s) have another outcome in {log}")
    yield Finding(
        "totals_disagree",
        len(details),
        f"The run's files disagree. The figures follow {log}, which may be the wrong one.",
        partial(list, run.contradicted),
        tuple(details),
        incomplete=scopes.missing_turns > 0,
    )


def _in_conditions(scopes: Scopes) -> Iterator[Finding]:
    played = {name for name, figures in scopes.by_condition.items() if figures["turns"].value}
    if scopes.run.log is scopes.run.recording is not None:
        played |= GM_OFF_CONDITIONS  # they never call the GM, so no recording has them
    empty = [name for name in scopes.run.info.requested_conditions if name not in played]
    yield Finding(
        "condition_without_turns",
        len(empty) if scopes.state == "complete" else 0,
        f"Condition {', '.join(empty)} was requested but has no turns, so the verdict says nothing "
        "about it. The runner skips C and D when the GM's health check fails.",
    )
    known = {*GM_OFF_CONDITIONS, "C", "D", *scopes.gated_conditions}
    others = [scopes.by_condition[n or NO_NAME] for n in scopes.conditions if n not in known]
    yield Finding(
        "turns_outside_gates",
        sum(figures.tally.turns for figures in others),
        "Turns in a condition other than A to D count in no gate. Use --condition to gate one.",
        lambda: [row for figures in others for row in figures.rows_behind("turns")],
    )


def _pooling(scopes: Scopes, gates: dict[str, Gate], thresholds: Thresholds) -> Finding:
    outcomes = scopes.everything.tally.outcomes
    gm_off = sum(turns for outcome, turns in outcomes.items() if not outcome.gm_on)

    def diluted(name: str) -> Figure:
        figure = scopes.gated[name]
        is_per_turn = name in METRICS and METRICS[name].among(Outcome())
        if not is_per_turn or figure.numerator is None or not figure.denominator:
            return figure
        return Figure(figure.unit, figure.numerator / (figure.denominator + gm_off))

    pooled = judge(diluted, thresholds) if gm_off else gates
    flips = tuple(
        f"{gate.title}: {gate.status} on GM-on turns, {pooled[name].status} if pooled"
        for name, gate in gates.items()
        if pooled[name].status != gate.status
    )
    return Finding(
        "pooling_changes_verdict",
        len(flips),
        "Pooling the GM-off turns in, as the runner's own report does, would change a gate. The "
        "verdict here counts GM-on turns only.",
        partial(scopes.everything.rows_where, lambda turn: not turn.gm_on),
        flips,
    )


def _partly_logged(scopes: Scopes, gates: dict[str, Gate]) -> Finding:
    deciding = {c.rule.metric for gate in gates.values() for c in gate.criteria if c.rule.decides}
    names = sorted(name for name in deciding & METRICS.keys() if scopes.gated[name].unlogged)

    def lacks_one(turn: Outcome) -> bool:
        metrics = (METRICS[name] for name in names)
        return any(m.among(turn) is not False and m.amount(turn) is None for m in metrics)

    return Finding(
        "partly_logged",
        sum(turns for outcome, turns in scopes.gated.tally.outcomes.items() if lacks_one(outcome)),
        "Some turns lack a field that others have. They are left out of that figure, so the "
        "verdict is incomplete.",
        partial(scopes.gated.rows_where, lacks_one),
        tuple(f"{name}: {scopes.gated[name].note}" for name in names),
        incomplete=True,
    )
