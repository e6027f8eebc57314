"""The meaning judge's reading of one reply, in words."""

from hakotui.ort.meaning.reading import Reading


def reading_lines(reading: Reading) -> list[str]:
    """Why, with the passage; the motif that came back; and what to check."""
    why = reading.why_text()
    lines = [f"{why}: “{reading.passage}”" if reading.passage else why]
    if reading.motif_returned:
        lines.append(f"motif “{reading.motif}”: “{reading.motif_passage}”")
    return lines + [f"doubtful: {doubt}" for doubt in reading.doubt_texts()]
