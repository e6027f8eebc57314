"""Whether a motif (モチーフ) came back. It is found the same way under every judge that reads."""

from collections.abc import Sequence
from dataclasses import replace

from hakotui.models.interfaces import Embedder
from hakotui.ort.anchor import is_one_word
from hakotui.ort.meaning.reading import MOTIF_DOUBT, Reading
from hakotui.ort.meaning.wording import motif_in


def with_motif(
    reading: Reading,
    sentences: Sequence[str],
    motifs: Sequence[str],
    threshold: float,
    embedder: Embedder,
) -> Reading:
    """`reading`, with the motif that `sentences` hold word for word or reworded, if any."""
    found = motif_in(sentences, motifs) or _reworded(sentences, motifs, threshold, embedder)
    if not found:
        return reading
    motif, sentence = found
    doubts = (MOTIF_DOUBT,) if is_one_word(motif) and not reading.returned else ()
    reading = replace(reading, motif_returned=True, motif=motif, motif_passage=sentence)
    return replace(reading, doubts=reading.doubts + doubts)


def _reworded(
    sentences: Sequence[str], motifs: Sequence[str], threshold: float, embedder: Embedder
) -> tuple[str, str] | None:
    """By the protocol's cosine. A one-word motif would score high against anything short."""
    phrases = [motif for motif in motifs if not is_one_word(motif)]
    if not (phrases and sentences):
        return None
    cosines = embedder.embed(phrases) @ embedder.embed(sentences).T
    row, column = divmod(int(cosines.argmax()), len(sentences))
    return (phrases[row], sentences[column]) if cosines.max() >= threshold else None
