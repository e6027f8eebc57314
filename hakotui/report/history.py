"""`hakotui history` for people, and the sentences that its screen shares."""

from collections.abc import Sequence

from hakotui.analysis.difference import Difference
from hakotui.analysis.figure import Figure
from hakotui.analysis.history import FEWEST_BLOCKS, Entry, Mark, Point, Step, changes_in
from hakotui.analysis.history_groups import GROUPINGS, Pool, worst_first
from hakotui.analysis.metric_kinds import Metric
from hakotui.analysis.scopes import shown_name
from hakotui.base.messages import Message, Words, clauses, listed, msg, plural, sentences
from hakotui.report.blocks import Document, Heading, Prose, Table
from hakotui.report.styled_text import Text, joined


def history_document(
    points: Sequence[Point],
    of_runs: Sequence[Metric],
    of_logs: Sequence[Metric],
    *,
    any_change: bool,
) -> Document:
    """A table of the runs and one of the logs, each with its own metrics.

    With `any_change`, changes of the rates that have no column are listed too.
    """
    yield _table([each for each in points if each.entry.run.has_gates], of_runs)
    yield _table([each for each in points if not each.entry.run.has_gates], of_logs)
    yield Heading(msg("Changes"))
    names = {metric.name for metric in (*of_runs, *of_logs)}
    changes = [each for each in changes_in(points) if any_change or each[1].metric in names]
    for step in dict.fromkeys(step for step, _ in changes):
        moves = [change_sentence(step, moved) for own, moved in changes if own is step]
        yield Prose(*moves, also_changed_sentence(step))
    if changes:
        return
    if compared := sum(bool(point.step and point.step.judged) for point in points):
        yield Prose(
            plural("None in {count} comparison.", "None in {count:,} comparisons.", compared)
        )
    else:
        yield Prose(
            msg(
                "No two runs share a model, scenarios, length and {blocks} scenario-seed pairs.",
                blocks=FEWEST_BLOCKS,
            )
        )


def _table(points: Sequence[Point], metrics: Sequence[Metric]) -> Table:
    titles = [metric.title for metric in metrics]
    rows: list[list[Text]] = [
        [
            *(str(point.number), short_name(point.entry), f"{point.entry.started:%m-%d %H:%M}"),
            point.entry.model or "–",
            *(_with_interval(point.entry.figure(metric.name)) for metric in metrics),
            _notes(point),
        ]
        for point in points
    ]
    return Table(["#", msg("Run"), msg("Started"), msg("Model"), *titles, msg("Notes")], rows)


def groups_document(grouping: str, pools: Sequence[Pool], metrics: Sequence[Metric]) -> Document:
    """Worst first by the first of `metrics`."""
    by = GROUPINGS[grouping].title
    if not pools:
        yield Prose(
            msg(
                "Nothing to group by {grouping}: no run that is shown has a gated session.",
                grouping=by,
            )
        )
        return
    titles = [metric.title for metric in metrics]
    rows: list[list[Text]] = [
        [
            shown_name(pool.name),
            *(_with_interval(pool.figure(metric.name)) for metric in metrics),
            pool_size(pool),
        ]
        for pool in worst_first(pools, metrics[0].name)
    ]
    yield Prose(
        msg(
            "By {grouping}, worst {metric} first. A repeated session counts once.",
            grouping=by,
            metric=titles[0],
        )
    )
    yield Table(["", *titles, ""], rows)


def short_name(entry: Entry) -> str:
    """Logs differ by the dates in their names. A condition is named where a log has several."""
    name = entry.short_name
    has_several = entry.condition and len(entry.assessment.scopes.conditions) > 1
    return f"{name} · {entry.condition}" if has_several else name


def has_risen(difference: Difference) -> bool:
    return (difference.delta or 0) > 0


def where_it_moved(step: Step, difference: Difference) -> Message:
    """`fell at retest`."""
    run = _marked_name(step.after)
    return msg("rose at {run}", run=run) if has_risen(difference) else msg("fell at {run}", run=run)


def change_sentence(step: Step, difference: Difference) -> Words:
    size: Words
    if difference.unit == "rate":
        size = msg("{difference} points", difference=difference.text)
    elif difference.unit == "score":
        size = difference.text
    else:
        size = msg("{difference} a turn", difference=difference.text)
    facts = {
        "rate": difference.title,
        "run": _marked_name(step.after),
        "size": size,
        "before": short_name(step.before),
        "blocks": difference.blocks_text,
    }
    if has_risen(difference):
        parts = [
            msg(
                "{rate} rose at {run}: {size} against {before}; scenario-seed pairs: {blocks}.",
                **facts,
            )
        ]
    else:
        parts = [
            msg(
                "{rate} fell at {run}: {size} against {before}; scenario-seed pairs: {blocks}.",
                **facts,
            )
        ]
    judged = (step.before.assessment, step.after.assessment)
    if any(each.provisional or each.incomplete for each in judged):
        parts.append(msg("One of the runs is not whole."))
    return sentences(parts)


def also_changed_sentence(step: Step) -> Words:
    if known := clauses(each.text for each in step.also_changed if each.is_known):
        parts = [msg("Also changed: {changes}.", changes=known)]
    else:
        parts = [msg("No logged setting changed.")]
    if one_sided := listed(each.name for each in step.also_changed if not each.is_known):
        parts.append(msg("Logged by only one of the two: {settings}.", settings=one_sided))
    if step.before.has_uncommitted_code or step.after.has_uncommitted_code:
        parts.append(msg("Uncommitted code may differ."))
    if step.after.run.has_gates and not (step.before.gm_version or step.after.gm_version):
        parts.append(msg("Neither logged the GM's version."))
    return sentences(parts)


def step_summary(point: Point) -> Words:
    """What moved at a run, over all rates, in a few words."""
    step = point.step
    if step is None or not step.judged:
        return msg("not compared")
    moved = (
        msg("{rate} rose", rate=each.title)
        if has_risen(each)
        else msg("{rate} fell", rate=each.title)
        for each in step.moved.values()
    )
    return listed(moved) or msg("nothing moved")


def why_not_compared(point: Point) -> Message:
    if point.step:
        return msg(
            "No rate was measured both here and in {run}.", run=short_name(point.step.before)
        )
    if Mark.TINY in point.entry.marks:
        return msg(
            "Not compared: that takes {needed} scenario-seed pairs, and it has {blocks}.",
            needed=FEWEST_BLOCKS,
            blocks=len(point.entry.blocks),
        )
    return msg(
        "Not compared: no earlier run has its model, scenarios and turns per session, and "
        "{needed} of its scenario-seed pairs.",
        needed=FEWEST_BLOCKS,
    )


def pool_size(pool: Pool) -> Message:
    runs = plural("{count} run", "{count:,} runs", len({each.run for each in pool.entries}))
    if simulated := sum(Mark.SIMULATED in entry.marks for entry in pool.entries):
        runs = msg("{runs} ({simulated:,} simulated)", runs=runs, simulated=simulated)
    return plural(
        "{runs}, {distinct:,} of {count} session distinct",
        "{runs}, {distinct:,} of {count:,} sessions distinct",
        len(pool.members),
        runs=runs,
        distinct=len(pool.distinct),
    )


def _marked_name(entry: Entry) -> Words:
    name = short_name(entry)
    return msg("{run} (simulated)", run=name) if Mark.SIMULATED in entry.marks else name


def _with_interval(figure: Figure) -> Text:
    basis = figure.basis.words if figure.basis else ""
    return joined([figure.text, figure.interval_text or basis], "  ")


def _notes(point: Point) -> Words:
    moved = step_summary(point) if point.step and point.step.judged else None
    return clauses([*point.entry.caveat_words, moved, *(each.text for each in point.switched)])
