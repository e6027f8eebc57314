"""Thresholds from measured distributions of labelled pairs (校正)."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

from hakotui.base.csv_text import Table
from hakotui.base.errors import InputError, cause_of
from hakotui.base.files import read_text, stamp_of
from hakotui.base.json_records import is_json, json_records
from hakotui.base.limits import MAX_DOCUMENT_BYTES
from hakotui.base.messages import Words, english, msg
from hakotui.base.storage import append_records, noting_cut_lines, now, read_records
from hakotui.base.values import as_mapping, as_text, field_name
from hakotui.models.embedding import Embedder
from hakotui.ort.anchor import candidates
from hakotui.ort.scoring import cosine, passages
from hakotui.ort.thresholds import Thresholds
from hakotui.ort.transcripts.conversation import Conversation
from hakotui.ort.transcripts.reading import unfenced

LABELS = ("paraphrase", "related", "unrelated")
_FIELDS = ("anchor", "text", "label")
_SPELLINGS = {
    "paraphrase": ("return", "returned", "r0", "yes", "true", "1", "言い換え", "復帰", "はい"),
    "related": ("関連",),
    "unrelated": ("無関係",),
    "contradiction": ("矛盾",),
    "motif": ("motif_only", "モチーフ"),
    "no_return": ("no", "false", "0", "復帰なし", "いいえ"),
}
_LABEL_OF = {field_name(each): label for label, others in _SPELLINGS.items() for each in others}
FORMAT = 1
_FILE = "calibrations.jsonl"
MOST_LOGS, _REPLIES_PER_LOG = 40, 4
_GAP = 0.10  # between the protocol's two bounds


class Pair(NamedTuple):
    anchor: str
    text: str
    label: str
    line: int | None = None


@dataclass(frozen=True)
class Cut:
    """A threshold, and how many pairs of each label reach it."""

    threshold: float
    reached: dict[str, int]


@dataclass(frozen=True)
class Calibration:
    embedder: str
    scores: dict[str, list[float]]
    mean_plus_2sd: Cut | None
    recommended: Cut
    basis: Words  # how the recommended threshold was chosen

    @property
    def thresholds(self) -> Thresholds:
        high = self.recommended.threshold
        return Thresholds(sim_prop=high, sim_prop_low=round(max(high - _GAP, 0.01), 3))

    def as_json(self) -> dict[str, Any]:
        summary = {
            label: {"count": len(values), "mean": cosine(fmean(values)), "sd": spread(values)}
            for label, values in self.scores.items()
        }
        extra = {"distributions": summary, "thresholds": self.thresholds.model_dump()}
        return (
            {"format": FORMAT, "at": now()} | asdict(self) | {"basis": english(self.basis)} | extra
        )


def holds_pairs(path: Path) -> bool:
    """Whether a file holds labelled pairs, and not a log."""
    if path.suffix.lower() in (".csv", ".tsv"):
        return True
    stamp = stamp_of(path)
    if path.suffix.lower() == ".zip" or (stamp and stamp.size > MAX_DOCUMENT_BYTES):
        return False
    text = unfenced(read_text(path))
    return is_json(text) and '"anchor"' in text[:4000].lower()


def read_pairs(path: Path) -> list[Pair]:
    pairs = []
    for line, row in _rows(path):
        fields = {field_name(key): value for key, value in as_mapping(row).items()}
        if isinstance(fields.get("label"), bool):
            fields["label"] = str(fields["label"])
        try:
            anchor, text, label = ((as_text(fields.get(key)) or "").strip() for key in _FIELDS)
        except ValueError as error:
            raise InputError(cause_of(error), path, line) from None
        for key, value in zip(_FIELDS, (anchor, text, label), strict=True):
            if not value:
                raise InputError(
                    msg("a pair has no {key}; give anchor, text and label", key=key), path, line
                )
        name = field_name(label) or label
        pairs.append(Pair(anchor, text, _LABEL_OF.get(name, name), line))
    return pairs


def spread(values: Sequence[float]) -> float:
    return cosine(stdev(values)) if len(values) > 1 else 0.0


def pairs_from_logs(logs: Sequence[Conversation]) -> list[Pair]:
    """Each log's likeliest anchor, against its own other replies and against other logs'."""
    pairs, logs = [], list(dict.fromkeys(logs))[:MOST_LOGS]
    replies = [[m.text for m in log.messages if m.role == "assistant"] for log in logs]
    for own, log in enumerate(logs):
        for best in candidates(log.messages)[:1]:
            for other, texts in enumerate(replies):
                label = "related" if other == own else "unrelated"
                rest = [text for n, text in enumerate(texts, 1) if (other, n) != (own, best.turn)]
                pairs += [Pair(best.text, text, label) for text in rest[-_REPLIES_PER_LOG:]]
    return pairs


def calibrate(pairs: Sequence[Pair], embedder: Embedder) -> Calibration:
    """Pairs are scored as `sim_prop` is, or the threshold would not fit it.

    It is fitted to the three `LABELS`. Pairs of any other are scored and counted against it.
    """
    anchors = list(dict.fromkeys(pair.anchor for pair in pairs))
    targets = dict(zip(anchors, embedder.embed(anchors), strict=True))
    texts = dict.fromkeys(pair.text for pair in pairs)
    parts = {text: embedder.embed(passages(text) or [text]) for text in texts}
    scores: dict[str, list[float]] = {label: [] for label in LABELS}
    for pair in pairs:
        best = (parts[pair.text] @ targets[pair.anchor]).max()
        scores.setdefault(pair.label, []).append(cosine(best))
    return from_scores({key: values for key, values in scores.items() if values}, embedder.identity)


def from_scores(scores: dict[str, list[float]], embedder: str) -> Calibration:
    def cut(value: float) -> Cut:
        threshold = round(min(max(value, 0.02), 1), 3)
        return Cut(threshold, {k: sum(x >= threshold for x in xs) for k, xs in scores.items()})

    paraphrase, related, unrelated = (scores.get(label, []) for label in LABELS)
    specified = cut(fmean(unrelated) + 2 * spread(unrelated)) if len(unrelated) > 1 else None
    if paraphrase and (related or unrelated):
        basis = (
            msg("best separates paraphrases from related replies")
            if related
            else msg("best separates paraphrases from unrelated replies")
        )
        value = _separating(paraphrase, related or unrelated)
    elif specified and related:
        basis = msg("is above 95% of related replies; with no paraphrases, its misses are unknown")
        value = max(sorted(related)[int(len(related) * 0.95)] + 0.001, specified.threshold)
    elif specified:
        basis, value = msg("is mean + 2σ, which related replies will pass too"), specified.threshold
    else:
        raise InputError(
            msg(
                "too little to calibrate on; "
                "give two or more logs, or pairs labelled paraphrase, related and unrelated"
            )
        )
    return Calibration(embedder, scores, specified, cut(value), basis)


def save_calibration(calibration: Calibration, folder: Path) -> None:
    append_records(folder / _FILE, calibration.as_json())


def offered_thresholds(
    folder: Path, embedder: str | None, remarks: list[Words]
) -> tuple[Thresholds, str | None]:
    """The model's latest calibration and its time; or the protocol's values, uncalibrated.

    Entries that cannot be read are added to `remarks`.
    """
    for entry in reversed(list(read_records(folder / _FILE, FORMAT, noting_cut_lines(remarks)))):
        if embedder and entry.get("embedder") == embedder:
            try:
                return Thresholds.model_validate(entry["thresholds"]), entry["at"]
            except (KeyError, ValueError):
                raise InputError(msg("damaged; calibrate again"), folder / _FILE) from None
    return Thresholds(), None


def _rows(path: Path) -> Iterator[tuple[int | None, Any]]:
    text = unfenced(read_text(path))
    if is_json(text):
        yield from json_records(text, path)
    else:
        table = Table(path, lambda names: names >= set(_FIELDS), msg("anchor, text and label"))
        for row in table.rows():
            if row.problem:
                raise InputError(row.problem, path, row.line)
            yield row.line, table.named(row.cells)


def _separating(above: list[float], below: list[float]) -> float:
    """The middle of the gap with the lowest sum of the two error rates; of those, the widest."""

    def cost(gap: tuple[float, float]) -> tuple[int, float]:
        missed, passed = sum(x < gap[1] for x in above), sum(x >= gap[1] for x in below)
        return missed * len(below) + passed * len(above), gap[0] - gap[1]

    values = sorted({*above, *below})
    best = min(pairwise(values), key=cost, default=None)
    if best is None or cost(best)[0] >= len(above) * len(below):
        raise InputError(
            msg("no threshold does better than chance on these pairs; check their labels")
        )
    return fmean(best)
