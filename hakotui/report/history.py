"""`hakotui history` for people, and the sentences that its screen shares."""

from collections.abc import Sequence
from textwrap import wrap

from hakotui.analysis.difference import Difference
from hakotui.analysis.figure import Figure
from hakotui.analysis.history import FEWEST_BLOCKS, Entry, Mark, Point, Step, changes_in
from hakotui.analysis.history_groups import GROUPINGS, Pool, worst_first
from hakotui.analysis.metric_table import METRICS
from hakotui.language.plain_table import plain_table
from hakotui.language.terminal import one_line

_WIDTH = 100


def short_name(entry: Entry) -> str:
    return entry.run.location.experiment or entry.name


def movement(difference: Difference) -> str:
    """`fell` or `rose`, for a rate that moved."""
    return "rose" if (difference.delta or 0) > 0 else "fell"


def where_it_moved(step: Step, difference: Difference) -> str:
    """`fell at retest`."""
    place = f"{movement(difference)} at {short_name(step.after)}"
    return f"{place} (simulated)" if Mark.SIMULATED in step.after.marks else place


def change_sentence(step: Step, difference: Difference) -> str:
    unit = "points" if difference.unit == "rate" else "a turn"
    sentence = (
        f"{difference.title} {where_it_moved(step, difference)}: "
        f"{difference.text} {unit} against {short_name(step.before)}; "
        f"blocks: {difference.blocks_text}."
    )
    judged = (step.before.assessment, step.after.assessment)
    if any(each.provisional or each.incomplete for each in judged):
        sentence += " One of the runs is not whole."
    return sentence


def also_changed_sentence(step: Step) -> str:
    known = [each.text for each in step.also_changed if each.is_known]
    one_sided = [each.name for each in step.also_changed if not each.is_known]
    sentence = f"Also changed: {'; '.join(known)}." if known else "No logged setting changed."
    if one_sided:
        sentence += f" Logged by only one of the two: {', '.join(one_sided)}."
    if step.before.has_uncommitted_code or step.after.has_uncommitted_code:
        sentence += " Uncommitted code may differ."
    if step.before.gm_version is None and step.after.gm_version is None:
        sentence += " Neither logged the GM's version."
    return sentence


def step_summary(point: Point) -> str:
    """What moved at a run, over all rates, in a few words."""
    step = point.step
    if step is None or not step.judged:
        return "not compared"
    moved = [f"{each.title} {movement(each)}" for each in step.moved.values()]
    return ", ".join(moved) or "nothing moved"


def why_not_compared(point: Point) -> str:
    if point.step:
        return f"No rate was measured both here and in {short_name(point.step.before)}."
    if Mark.TINY in point.entry.marks:
        blocks = len(point.entry.blocks)
        return f"Not compared: that takes {FEWEST_BLOCKS} blocks, and it has {blocks}."
    return (
        "Not compared: no earlier run has its model, scenarios and turns per session, and "
        f"{FEWEST_BLOCKS} of its blocks."
    )


def pool_size(pool: Pool) -> str:
    runs = f"{len(pool.entries):,} run(s)"
    if simulated := sum(Mark.SIMULATED in entry.marks for entry in pool.entries):
        runs += f" ({simulated:,} simulated)"
    return f"{runs}, {len(pool.distinct):,} of {len(pool.members):,} sessions distinct"


def history_text(points: Sequence[Point], metrics: Sequence[str], *, any_change: bool) -> str:
    """With `any_change`, changes of the rates that have no column are listed too."""
    header = ["#", "Run", "Started", "Model", *(METRICS[name].title for name in metrics)]
    rows = [
        [
            *(str(point.number), short_name(point.entry), f"{point.entry.started:%m-%d %H:%M}"),
            point.entry.model or "–",
            *(_with_interval(point.entry.figure(name)) for name in metrics),
            _notes(point),
        ]
        for point in points
    ]
    lines = [*plain_table([[*header, "Notes"], *rows]), "", "Changes"]
    changes = [each for each in changes_in(points) if any_change or each[1].metric in metrics]
    for step in dict.fromkeys(step for step, _ in changes):
        sentences = [change_sentence(step, moved) for own, moved in changes if own is step]
        for sentence in (*sentences, also_changed_sentence(step)):
            lines += wrap(one_line(sentence), _WIDTH, initial_indent="  ", subsequent_indent="    ")
    if not changes:
        compared = sum(bool(point.step and point.step.judged) for point in points)
        unlike = f"No two runs share a model, scenarios, length and {FEWEST_BLOCKS} blocks."
        lines.append(f"  None in {compared:,} comparison(s)." if compared else f"  {unlike}")
    return "\n".join(lines)


def groups_text(grouping: str, pools: Sequence[Pool], metrics: Sequence[str]) -> str:
    """Worst first by the first of `metrics`."""
    title = GROUPINGS[grouping].title
    if not pools:
        return f"Nothing to group by {title}: no run that is shown has a gated session."
    rows = [
        [pool.name, *(_with_interval(pool.figure(name)) for name in metrics), pool_size(pool)]
        for pool in worst_first(pools, metrics[0])
    ]
    return "\n".join(
        [
            f"By {title}, worst {METRICS[metrics[0]].title} first. A repeated session counts once.",
            *plain_table([["", *(METRICS[name].title for name in metrics), ""], *rows]),
        ]
    )


def _with_interval(figure: Figure) -> str:
    return "  ".join(filter(None, (figure.text, figure.interval_text or figure.basis)))


def _notes(point: Point) -> str:
    moved = [step_summary(point)] if point.step and point.step.judged else []
    return "; ".join([*point.entry.caveats, *moved, *(each.text for each in point.switched)])
