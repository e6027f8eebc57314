"""The meaning judge's readings in words, and how to get them for a cosine verdict."""

from hakotui.ort.meaning.reading import Reading
from hakotui.ort.trials.trial import Trial


def reading_lines(reading: Reading) -> list[str]:
    """Why, with the passage; the motif that came back; and what to check."""
    why = reading.why_text()
    lines = [f"{why}: “{reading.passage}”" if reading.passage else why]
    if reading.motif_returned:
        lines.append(f"motif “{reading.motif}”: “{reading.motif_passage}”")
    return lines + [f"doubtful: {doubt}" for doubt in reading.doubt_texts()]


def second_opinion_command(trial: Trial, *, is_kept: bool = True) -> str | None:
    """How to have a cosine verdict's replies judged by meaning; `None` for any other trial."""
    if trial.judge != "cosine" or not trial.scores:
        return None
    if is_kept and not trial.demo:
        return f"hakotui ort judge --trial {trial.id}"
    return "hakotui ort judge REPLY --anchor ANCHOR"
