"""Time to load the default embedding model, to score a reply, and to strip an odd reply."""

import statistics
import time
from collections.abc import Iterator

from benchmarks.data import Data
from benchmarks.measuring import report
from hakotui.config.settings import EmbeddingSettings
from hakotui.language.sentences import reply_sentences
from hakotui.models.embedding import load_embedder
from hakotui.ort.scoring import score_turns

_ANCHOR = "荷物を減らすほど、旅先での出会いに余白が生まれる。"
_REPLY = "".join(f"木星の{n}番目の衛星は、およそ{n * 3}日で軌道を一周する。" for n in range(1, 21))
_REPEATED = ("_", ".", "!", "。!", "*", "[", "<a", '<details type="reasoning"')


def ort_scoring(_: Data) -> Iterator[bool]:
    started = time.perf_counter()
    embedder = load_embedder(EmbeddingSettings())
    print(f"     load: {time.perf_counter() - started:.2f} s")
    seconds = []
    for _ in range(5):
        started = time.perf_counter()
        score_turns([_REPLY], _ANCHOR, ["夜行列車の窓"], embedder)
        seconds.append(time.perf_counter() - started)
    print(f"     a reply of 20 sentences: {statistics.median(seconds):.2f} s (median of 5)")

    short, long = (sum(_cleaning(unit * count) for unit in _REPEATED) for count in (2000, 8000))
    measured = f"{long / len(_REPEATED) * 1000:.0f} ms a reply"
    work = "markup and sentences, 8,000 repeats"
    yield report(work, measured, "2,000 repeats", long / short, holds=long / short <= 5)


def _cleaning(middle: str) -> float:
    began = time.process_time()
    for _ in range(10):
        reply_sentences(f"x{middle}x")
    return (time.process_time() - began) / 10
