"""Time of one match in a 100-object world: `python -m benchmarks.matcher`."""

import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable
from itertools import product

from hakotui.config.settings import Settings
from hakotui.matcher import baseline, lexical
from hakotui.matcher.matching import Matcher, Operation
from hakotui.matcher.result import Objects

_STARTS = ("卓上", "携帯", "業務用", "赤い", "ガラス", "旅行", "電動", "古い", "玄関の", "予備の")
_THINGS = ("ランプ", "時計", "ブラシ", "扇風機", "バケツ", "地図", "ラジオ", "花瓶", "ポット", "傘")
_ABSENT = ("羊羹", "スリッパ", "はがき", "望遠鏡", "candle", "ラジオ体操の本")
_LEADS = ("", "棚の上の", "ため息をついて、", "窓を開けてから", "埃をかぶった", "そっと")
_WHO = ("みおの", "そらが使っていた", "あの", "机から", "")
TARGET_MS = 2


def _times(work: Callable[[str], object], phrases: Iterable[str]) -> list[float]:
    times = []
    for phrase in phrases:
        began = time.perf_counter()
        work(phrase)
        times.append((time.perf_counter() - began) * 1000)
    return sorted(times)


def main() -> None:
    world = Objects.named(map("".join, product(_STARTS, _THINGS)))
    # Every phrase is new, so no cached answer is timed.
    phrases = list(map("".join, product(_LEADS, _WHO, (*world.names[::3], *_THINGS, *_ABSENT))))
    random.Random(0).shuffle(phrases)
    first, ranked, audited = phrases[:1], phrases[1::2], phrases[2::2]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_DATA_HOME"] = folder
        matcher = Matcher(Settings(), "benchmark")

        def match(phrase: str) -> object:
            return matcher.match(Operation(phrase, world, "default", 0.7))

        print(f"first match, with dictionary and index: {_times(match, first)[0]:.0f} ms")
        rows = {
            "plain ratio": _times(lambda phrase: baseline.rank(phrase, world), ranked),
            "default": _times(lambda phrase: lexical.rank(phrase, world), ranked),
            "default, mentions and audit": _times(match, audited),
        }
    print(f"{len(world.names)} objects, {len(ranked)} new phrases a row, target {TARGET_MS} ms")
    plain = statistics.median(rows["plain ratio"])
    for name, times in rows.items():
        median, p95 = statistics.median(times), times[int(len(times) * 0.95)]
        print(f"{name:<28} median {median:.3f} ms  p95 {p95:.3f} ms  {median / plain:.1f}× plain")


if __name__ == "__main__":
    main()
