"""A calibration as plain text, with its histograms."""

from collections import Counter
from statistics import fmean

from hakotui.language.plain_table import plain_table
from hakotui.language.terminal import one_line
from hakotui.ort.calibration import Calibration, Cut, spread

_BINS, _BAR = 10, 16


def calibration_text(calibration: Calibration) -> str:
    scores = calibration.scores
    bins = [Counter(min(max(int(x * _BINS), 0), _BINS - 1) for x in xs) for xs in scores.values()]
    rows = [["sim_prop", *scores]]
    for index in reversed(range(_BINS)):
        span = f"{index / _BINS:.1f}–{(index + 1) / _BINS:.1f}" if index else "< 0.1"
        rows.append([span, *(_bar(counts[index], max(counts.values())) for counts in bins)])
    rows.append(["mean ± σ", *(f"{fmean(xs):.3f} ± {spread(xs):.3f}" for xs in scores.values())])
    lines = [one_line(f"embedder: {calibration.embedder}"), "", *plain_table(rows), ""]
    if specified := calibration.mean_plus_2sd:
        lines += [
            f"unrelated mean + 2σ: {specified.threshold:.3f}",
            _errors(specified, calibration),
        ]
    lines += [
        f"recommended: {calibration.recommended.threshold:.3f}, which {calibration.basis}",
        _errors(calibration.recommended, calibration),
        f"thresholds: {calibration.thresholds.text}",
    ]
    return "\n".join(lines)


def _bar(count: int, most: int) -> str:
    return f"{'█' * max(count * min(most, _BAR) // most, 1)} {count}" if count else ""


def _errors(cut: Cut, calibration: Calibration) -> str:
    parts = []
    for label, values in calibration.scores.items():
        reached, total = cut.reached[label], len(values)
        wrong = f"misses {total - reached}" if label == "paraphrase" else f"passes {reached}"
        parts.append(f"{wrong} of {total} {label}")
    return "  " + ", ".join(parts)
