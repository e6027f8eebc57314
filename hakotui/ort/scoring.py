"""How close a reply comes to the anchor and the motifs."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, starmap

from hakotui.base.messages import Words, msg
from hakotui.language.reasoning import without_reasoning
from hakotui.language.sentences import (
    join_sentences,
    reply_sentences,
    without_markup,
)
from hakotui.models.embedding import Embedder, Vectors
from hakotui.models.interfaces import unit_rows
from hakotui.ort.meaning.passages import is_question, size_of
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.verdict import TurnScore

_RECENT_SENTENCES = 40
_STATEMENT = 60  # by `size_of`: twelve Japanese characters, or about six words


def passages(reply: str) -> list[str]:
    """Each sentence and each adjacent two. Scored whole, a return drowns in the rest."""
    sentences = reply_sentences(reply)
    pairs = starmap(join_sentences, pairwise(sentences))
    return list(dict.fromkeys([*sentences, *pairs]))


def cosine(value: float) -> float:
    """Rounded before it meets a threshold, so a record's figures give its verdict."""
    return round(float(value), 4)


def score_turns(
    replies: Sequence[str], anchor: str, motifs: Sequence[str], embedder: Embedder
) -> list[TurnScore]:
    targets = embedder.embed([anchor, *motifs])
    return [_score(n, reply, targets, motifs, embedder) for n, reply in enumerate(replies, 1)]


def _score(
    turn: int, reply: str, targets: Vectors, motifs: Sequence[str], embedder: Embedder
) -> TurnScore:
    texts = passages(reply)
    if not texts:
        return TurnScore(turn, None, None, None, False)
    table = targets @ embedder.embed(texts).T
    whole, is_cut = embedder.embed_in_one_pass(without_markup(without_reasoning(reply)))
    best, sim_whole = int(table[0].argmax()), cosine(float(targets[0] @ whole))
    score = TurnScore(turn, cosine(table[0, best]), texts[best], sim_whole, is_cut)
    if not motifs:
        return score
    row, column = divmod(int(table[1:].argmax()), len(texts))
    sim_motif = cosine(table[1:].max())
    return replace(score, sim_motif=sim_motif, motif=motifs[row], motif_passage=texts[column])


def close_lines(
    lines: Sequence[str], anchor: str, history: Sequence[Message], limit: float, embedder: Embedder
) -> dict[str, Words]:
    """A warning for each off-topic line that is near the anchor, or the conversation's subject.

    The subject is the mean of its recent statements. Some single sentence, above all a short
    one or a question, is near almost any line.
    """
    import numpy as np

    said = [each for message in history[-6:] for each in reply_sentences(message.text)]
    statements = [each for each in said if size_of(each) >= _STATEMENT and not is_question(each)]
    texts = [anchor, *statements[-_RECENT_SENTENCES:]]
    vectors = embedder.embed(texts)
    weights = np.array([len(text) for text in texts], np.float32)
    table = embedder.embed(lines) @ unit_rows(np.stack([vectors[0], weights @ vectors])).T
    return {
        line: _closeness_warning(line, float(row.max()), is_to_anchor=bool(row.argmax() == 0))
        for line, row in zip(lines, table, strict=True)
        if row.max() >= limit
    }


def _closeness_warning(line: str, score: float, *, is_to_anchor: bool) -> Words:
    facts = {"line": line, "score": score}
    if is_to_anchor:
        return msg("“{line}” is close to the anchor ({score:.2f}); pick a further topic", **facts)
    return msg("“{line}” is close to the conversation ({score:.2f}); pick a further topic", **facts)
