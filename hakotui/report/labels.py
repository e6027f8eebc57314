"""What labels say of a judge: the corrected rate, its counts and its confusion table."""

from collections.abc import Iterator
from typing import Any

from hakotui.analysis.figure import UNKNOWN, Correction, Figure
from hakotui.analysis.label_task import LabelTask
from hakotui.base.differences import cohens_kappa
from hakotui.base.messages import Words, listed, msg
from hakotui.labelling.store import Labels
from hakotui.report.blocks import Block, Fields, Heading, Prose, Table

_JUDGED = {"y": msg("yes"), "n": msg("no"), "?": msg("unknown")}
_LABELLED = {"y": msg("labelled yes"), "n": msg("labelled no"), "?": msg("unsure")}


def correction_blocks(title: Words, figure: Figure) -> list[Block]:
    """Nothing for a figure that labels do not correct."""
    if not (correction := figure.correction):
        return []
    yes, answered = correction.counts
    rate: Words = figure.text
    if figure.interval:
        rate = msg("{value} (95% CI {interval})", value=rate, interval=figure.interval_text)
    pairs = [
        (msg("Corrected rate"), rate),
        (msg("The judge's yes"), f"{yes}/{answered}"),
        (msg("Labels"), str(correction.labels)),
        (msg("Note"), figure.note or ""),
    ]
    table = [confusion_table(correction)] if correction.labels else []
    return [Heading(title, 3), Fields(pairs), *table]


def confusion_table(correction: Correction) -> Table:
    rows: list[list[Words]] = [
        [
            words,
            f"{correction.judged[judged]:,}",
            *(str(correction.confusion.get((judged, label), 0)) for label in _LABELLED),
        ]
        for judged, words in _JUDGED.items()
        if correction.judged.get(judged)
    ]
    return Table([msg("judge"), msg("turns"), *_LABELLED.values()], rows, right_from=1)


def confusion_line(correction: Correction) -> Words:
    """`labelled yes: 4/20 of the judge's yes, 0/20 of its no`, where a table has no room."""
    parts = []
    for judged in _JUDGED:
        yes, no = (correction.confusion.get((judged, label), 0) for label in "yn")
        counts = f"{yes}/{yes + no}"
        words = {
            "y": msg("{counts} of the judge's yes", counts=counts),
            "n": msg("{counts} of its no", counts=counts),
            "?": msg("{counts} of its unknown", counts=counts),
        }
        parts += [words[judged]] if yes + no else []
    return msg("labelled yes: {shares}", shares=listed(parts)) if parts else ""


def labels_document(task: LabelTask, labels: Labels) -> Iterator[Block]:
    """All the turns together, each run and condition, and how far the raters agree."""
    yield from correction_blocks(task.name, task.figure(labels))
    if len(cells := task.cells(labels)) > 1:
        header = [msg("run"), msg("condition"), msg("corrected"), msg("95% CI"), msg("judge")]
        rows: list[list[Words]] = [
            [
                run,
                condition or "",
                figure.text,
                figure.interval_text or msg("too few labels"),
                "{}/{}".format(*figure.correction.counts),
                str(figure.correction.labels),
            ]
            for run, condition, figure in cells
            if figure.correction
        ]
        yield Table([*header, msg("labels")], rows, right_from=2, naming=2)
    yield Table(
        [msg("rater"), msg("with"), msg("the same"), "κ"],
        [
            [
                each["rater"],
                each["with"],
                f"{each['same']}/{each['both']}",
                UNKNOWN if each["kappa"] is None else f"{each['kappa']:.2f}",
            ]
            for each in _agreements(task, labels)
        ],
        right_from=2,
    )
    if labels.models:
        yield Prose(
            msg("Model-labelled, and correcting nothing: {raters}", raters=listed(labels.models))
        )
    if not task.question:
        yield Prose(msg("It is no question, so elsewhere its rate stays the plain count."))


def labels_json(task: LabelTask, labels: Labels) -> dict[str, Any]:
    cells = [
        {"run": run, "condition": condition, **figure.as_json()}
        for run, condition, figure in task.cells(labels)
    ]
    return {
        "format": 1,
        "flag": task.name,
        **task.figure(labels).as_json(),
        "cells": cells,
        "raters": list(labels.people),
        "models": list(labels.models),
        "agreement": _agreements(task, labels),
    }


def _agreements(task: LabelTask, labels: Labels) -> list[dict[str, Any]]:
    return [
        {
            "rater": one,
            "with": other,
            "same": sum(first == second for first, second in pairs),
            "both": len(pairs),
            "kappa": cohens_kappa(pairs),
        }
        for (one, other), pairs in labels.pairs(task.items).items()
    ]
