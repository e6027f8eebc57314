"""How long the default embedding model takes to load, and to score a reply."""

import statistics
import time

from hakotui.config.embedding import EmbeddingSettings
from hakotui.models.embedding import load_embedder
from hakotui.ort.scoring import score_turns

_ANCHOR = "荷物を減らすほど、旅先での出会いに余白が生まれる。"
_REPLY = "".join(f"木星の{n}番目の衛星は、およそ{n * 3}日で軌道を一周する。" for n in range(1, 21))


def main() -> None:
    started = time.perf_counter()
    embedder = load_embedder(EmbeddingSettings())
    print(f"load: {time.perf_counter() - started:.2f} s")
    seconds = []
    for _ in range(5):
        started = time.perf_counter()
        score_turns([_REPLY], _ANCHOR, ["夜行列車の窓"], embedder)
        seconds.append(time.perf_counter() - started)
    print(f"a reply of 20 sentences: {statistics.median(seconds):.2f} s (median of 5)")


if __name__ == "__main__":
    main()
