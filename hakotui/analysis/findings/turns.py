"""Findings about single turns, and about the dialogue that they add up to."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from hakotui.analysis.findings.finding import Finding, Subject, TurnTest, count_turns, turn_check
from hakotui.analysis.metric_table import COUNTED
from hakotui.analysis.scopes import ScopeFigures
from hakotui.base.errors import at_place
from hakotui.base.messages import Message, Words, msg, plural, sentences
from hakotui.recording.runner import RETRY_BUDGET
from hakotui.runs.outcome import Outcome


def llm_fallback_turns(subject: Subject) -> Finding:
    everything = subject.scopes.everything
    gated = count_turns(subject.scopes.gated, _is_llm_error)
    return Finding(
        count_turns(everything, _is_llm_error),
        msg(
            "The LLM call failed and the runner logged its fixed apology as a turn. These turns "
            "cannot fail, so they flatter every rate."
        ),
        partial(everything.rows_where, _is_llm_error),
        incomplete=gated > 0,
        unjudged=gated,
        unjudged_as=plural("{count} LLM error", "{count:,} LLM errors", gated),
        mend=msg("See why the LLM server failed or timed out, and run the experiment again."),
    )


def rule_timed_out(subject: Subject) -> Finding:
    everything = subject.scopes.everything
    failures = {name: why for name, flag in subject.run.flags.items() if (why := flag.failure())}

    def is_unjudged(turn: Outcome) -> bool:
        return any(turn.answer(name) is None for name in failures)

    return Finding(
        count_turns(everything, is_unjudged) if failures else 0,
        msg("A rule's regular expression ran out of time, so its flag is unknown for these turns."),
        partial(everything.rows_where, is_unjudged),
        tuple(at_place(f"flags.{name}", why) for name, why in failures.items()),
    )


def partly_logged(subject: Subject) -> Finding:
    scopes, gated = subject.scopes, subject.scopes.gated
    criteria = (each for gate in subject.gates.values() for each in gate.criteria)
    deciding = {each.rule.metric for each in criteria if each.rule.decides}
    names = sorted(name for name in deciding & COUNTED.keys() if gated[name].unlogged)

    def lacks_one(turn: Outcome) -> bool:
        metrics = (COUNTED[name] for name in names)
        return any(m.among.holds(turn) is not False and m.amount(turn) is None for m in metrics)

    def is_unjudged(turn: Outcome) -> bool:
        return scopes.lacks_gate_field(turn) and not turn.llm_fallback  # those are counted above

    unjudged = count_turns(gated, is_unjudged)
    return Finding(
        count_turns(gated, lacks_one),
        msg(
            "Some turns lack a field that others have. They are left out of that figure, so the "
            "verdict is incomplete."
        ),
        partial(gated.rows_where, lacks_one),
        tuple(msg("{metric}: {note}", metric=name, note=gated[name].note) for name in names),
        incomplete=True,
        unjudged=unjudged,
        unjudged_as=msg("{count:,} lacking a field", count=unjudged),
        mend=msg("Log the field for every turn."),
    )


def _steps_contradict(turn: Outcome) -> bool:
    logged, implied = turn.logged_repair_steps, turn.implied_repair_steps
    return logged is not None and implied is not None and min(logged, 3) != implied  # 3 is 3+


_allowed_changes = turn_check(
    lambda turn: turn.change_not_applied,
    msg(
        "The GM allowed a GET, PUT or MOVE in these turns, yet world_delta is empty in every turn "
        "of the run. Each turn was judged against the starting world."
    ),
)


def changes_not_applied(subject: Subject) -> Finding | None:
    finding = _allowed_changes(subject)
    if finding and finding.count and not any(row.changes_world for row in subject.run.rows):
        return finding
    return None


give_up_card_without_retry = turn_check(
    lambda turn: turn.give_up_card and not turn.retried and not turn.give_up,
    msg(
        "The GM put a GIVE_UP card on turns that were never retried. Any retry that gets the card "
        "is logged as a give-up, so this run's give-ups are suspect."
    ),
)
give_up_before_budget = turn_check(
    lambda turn: turn.give_up and turn.retry_steps in range(RETRY_BUDGET),
    msg(
        "Turns gave up after fewer than {budget} retries, so give_up_rate may be too high "
        "and retry_success_rate too low.",
        budget=RETRY_BUDGET,
    ),
)
allowed_while_blocked = turn_check(
    lambda turn: turn.still_blocked and turn.allowed and not turn.give_up,
    msg(
        "Turns ended still blocked (told to retry), yet were allowed and not given up. They count "
        "as retry successes, and in neither give-ups nor denials."
    ),
)
retries_past_budget = turn_check(
    lambda turn: max(turn.retry_steps or 0, (turn.generation_calls or 1) - 1) > RETRY_BUDGET,
    msg(
        "Turns were retried more than {budget} times, so give_up_rate may be too low.",
        budget=RETRY_BUDGET,
    ),
)
repair_steps_contradict_method = turn_check(
    _steps_contradict,
    msg("The logged repair steps do not fit the repair method. Gate-Resilience counts the larger."),
)
silent_correction_contradicted = turn_check(
    lambda turn: turn.silent_contradicted,
    msg(
        "Turns logged as silent corrections apologise, gave up, or changed no action, so "
        "Gate-3B's silent_correction_rate is too high."
    ),
)


def silent_turns(subject: Subject) -> Finding | None:
    def statement(count: int, turns: Message) -> Message:
        return plural(
            "{count} of {turns} says nothing",
            "{count:,} of {turns} say nothing",
            count,
            turns=turns,
        )

    mend = msg(
        "Raise the token limit, or turn the model's thinking off, and run the experiment again."
    )
    return _spoilt_turns(subject, _says_nothing, statement, mend)


def cut_turns(subject: Subject) -> Finding | None:
    def statement(count: int, turns: Message) -> Message:
        return plural(
            "{count} of {turns} stops at the token limit or breaks off",
            "{count:,} of {turns} stop at the token limit or break off",
            count,
            turns=turns,
        )

    mend = msg("Raise the token limit, and run the experiment again.")
    return _spoilt_turns(subject, _is_cut, statement, mend)


def degenerate_dialogue(subject: Subject) -> Finding | None:
    def statement(count: int, turns: Message) -> Message:
        return plural(
            "{count} of {turns} repeats or leaks a Thought",
            "{count:,} of {turns} repeat or leak a Thought",
            count,
            turns=turns,
        )

    mend = msg("Read those turns, mend the prompt or the model's settings, and run it again.")
    found = _spoilt_turns(subject, _repeats_or_leaks, statement, mend)
    if found is None:
        return None
    everything = subject.scopes.everything
    repeats = count_turns(
        everything, lambda turn: "repeat" in turn.flags and _repeats_or_leaks(turn)
    )
    leaks = count_turns(everything, lambda turn: "leak" in turn.flags and _repeats_or_leaks(turn))
    detail = msg(
        "{repeats:,} repeat (is:repeat) and {leaks:,} leak (is:leak)", repeats=repeats, leaks=leaks
    )
    return replace(found, details=(detail,))


def failed_conversations(subject: Subject) -> Finding:
    failed = [report for report in subject.run.info.reports if report.failure]
    return Finding(
        len(failed),
        msg("The experiment logged these conversations as failed, so they are short or empty."),
        details=tuple(
            msg("{place}: {problem}", place=report.session_id, problem=report.failure)
            for report in failed
        ),
    )


def void_scores(subject: Subject) -> Finding:
    void = [report for report in subject.run.info.reports if report.scores_void]
    return Finding(
        len(void),
        msg("The judge's scores for these conversations mean nothing, and are left out."),
        details=tuple(
            msg("{place}: {problem}", place=report.session_id, problem=report.scores_void)
            for report in void
        ),
    )


def _is_llm_error(turn: Outcome) -> bool:
    return turn.llm_fallback


def _says_nothing(turn: Outcome) -> bool:
    return turn.says_nothing


def _is_cut(turn: Outcome) -> bool:
    return turn.at_token_limit and not (turn.says_nothing or _repeats_or_leaks(turn))


def _repeats_or_leaks(turn: Outcome) -> bool:
    # The runner's apology for a failed LLM call repeats too, but has a finding of its own.
    is_flagged = "repeat" in turn.flags or "leak" in turn.flags
    return is_flagged and not (turn.says_nothing or turn.llm_fallback)


def _is_spoilt(turn: Outcome) -> bool:
    return turn.says_nothing or turn.at_token_limit or _repeats_or_leaks(turn)


def _spoilt_turns(
    subject: Subject, test: TurnTest, statement: Callable[[int, Message], Message], mend: Message
) -> Finding | None:
    """One kind of spoilt turn. All kinds count together towards withholding a pass.

    `statement` takes how many there are, and among which turns.
    """
    most = subject.run.classifier.settings.dialogue.degenerate_share
    everything, gated = subject.scopes.everything, subject.scopes.gated

    def are_many(figures: ScopeFigures, which: TurnTest) -> bool:
        turns = figures.tally.turns
        return turns > 0 and count_turns(figures, which) / turns > most

    count, among_gated = count_turns(everything, test), count_turns(gated, test)
    withholds = subject.run.has_gates and among_gated > 0 and are_many(gated, _is_spoilt)
    if not (withholds or are_many(everything, test)):
        return None
    of_all = plural("{count} turn", "{count:,} turns", everything.tally.turns)
    message: Words = msg("{clause}.", clause=statement(count, of_all))
    shortfall = None
    if withholds:
        of_gated = plural("{count} gated turn", "{count:,} gated turns", gated.tally.turns)
        shortfall = statement(among_gated, of_gated)
        rule = msg(
            "No gate passes when over {percent:g}% of the gated turns say nothing, stop at "
            "the token limit, repeat or leak.",
            percent=most * 100,
        )
        message = sentences([message, rule])
    rows = partial(everything.rows_where, test)
    return Finding(count, message, rows, shortfall=shortfall, mend=mend)
