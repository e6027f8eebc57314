"""How a judge did on labelled replies, as a document."""

from hakotui.analysis.figure import Figure
from hakotui.base.messages import Words, msg, msg_in
from hakotui.language.terminal import one_line
from hakotui.ort.labelled import Measurement, Outcome
from hakotui.report.blocks import Document, Prose, Table

_EXCERPT = 60  # characters


def measurement_report(measured: Measurement) -> Document:
    total = measured.total
    yield Prose(
        one_line(msg("judge: {judge}", judge=measured.judge)),
        msg(
            "decided wrongly: {rate}, 95% interval {interval}",
            rate=total["wrong"].summary,
            interval=total["wrong"].interval_text,
        ),
        msg(
            "undecided: {rate}, 95% interval {interval}",
            rate=total["undecided"].summary,
            interval=total["undecided"].interval_text,
        ),
    )
    groups: list[tuple[Words, dict[Outcome, Figure]]] = [
        *measured.by_label.items(),
        (msg_in("labelled cases", "all"), total),
    ]
    yield Table(
        [msg("label"), msg("decided rightly"), msg("decided wrongly"), msg("undecided")],
        [[label, *(figure.summary for figure in rates.values())] for label, rates in groups],
        right_from=1,
    )
    yield Table(
        [msg("line"), msg("label"), msg("passage that was decided wrongly")],
        [
            (str(case.line or "–"), case.label, one_line(each.passage or case.text)[:_EXCERPT])
            for each in measured.cases
            if each.outcome == "wrong" and (case := each.case)
        ],
    )
