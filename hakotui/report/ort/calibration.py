"""A calibration as a document, with its histograms."""

from collections import Counter
from statistics import fmean

from hakotui.base.messages import Words, listed, msg
from hakotui.language.terminal import one_line
from hakotui.ort.calibration import LABELS, Calibration, Cut, spread
from hakotui.report.blocks import Document, Prose, Table
from hakotui.report.styled_text import Text, styled

_BINS, _BAR = 10, 16


def calibration_report(calibration: Calibration) -> Document:
    yield Prose(msg("embedder: {embedder}", embedder=calibration.embedder))
    yield _histograms({key: xs for key, xs in calibration.scores.items() if key in LABELS})
    if specified := calibration.mean_plus_2sd:
        yield Prose(
            msg("unrelated mean + 2σ: {threshold:.3f}", threshold=specified.threshold),
            _mistakes(specified, calibration),
        )
    best, basis = calibration.recommended, calibration.basis
    yield Prose(
        msg("recommended: {threshold:.3f}, which {basis}", threshold=best.threshold, basis=basis),
        _mistakes(best, calibration),
        msg("thresholds: {thresholds}", thresholds=calibration.thresholds.text),
    )


def _histograms(scores: dict[str, list[float]]) -> Table:
    bins = [Counter(min(max(int(x * _BINS), 0), _BINS - 1) for x in xs) for xs in scores.values()]
    rows: list[list[Words]] = []
    for index in reversed(range(_BINS)):
        span = f"{index / _BINS:.1f}–{(index + 1) / _BINS:.1f}" if index else "< 0.1"
        rows.append([span, *(_bar(counts[index], max(counts.values())) for counts in bins)])
    means = (f"{fmean(xs):.3f} ± {spread(xs):.3f}" for xs in scores.values())
    return Table(["sim_prop", *scores], [*rows, [msg("mean ± σ"), *means]])


def _bar(count: int, most: int) -> str:
    return f"{'█' * max(count * min(most, _BAR) // most, 1)} {count}" if count else ""


def _mistakes(cut: Cut, calibration: Calibration) -> Text:
    """How many pairs of each label the threshold gets wrong."""
    parts = []
    for label, values in calibration.scores.items():
        reached, total = cut.reached[label], len(values)
        parts.append(
            msg(
                "misses {count} of {total} {label}", count=total - reached, total=total, label=label
            )
            if label == "paraphrase"
            else msg(
                "passes {count} of {total} {label}",
                count=reached,
                total=total,
                label=one_line(label),
            )
        )
    return [("  ", ""), *styled(listed(parts), "")]
