"""What labels say of a judge: the corrected rate, its counts and its confusion table."""

from hakotui.analysis.figure import Correction, Figure
from hakotui.base.messages import Words, msg
from hakotui.report.blocks import Block, Fields, Heading, Table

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
