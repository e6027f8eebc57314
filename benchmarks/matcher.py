"""Time of one match in a 100-object world: `python -m benchmarks matcher`."""

import random
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from statistics import median

from benchmarks.data import Data
from benchmarks.measuring import percentile, report
from hakotui.config.settings import Settings
from hakotui.matcher import by_words, matching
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


def matcher(_: Data) -> Iterator[bool]:
    world = Objects.named(map("".join, product(_STARTS, _THINGS)))
    # Every phrase is new, so no cached answer is timed.
    phrases = list(map("".join, product(_LEADS, _WHO, (*world.names[::3], *_THINGS, *_ABSENT))))
    random.Random(0).shuffle(phrases)
    first, ranked, audited = phrases[:1], phrases[1::2], phrases[2::2]
    audited_matcher = Matcher(Settings(), "benchmark")

    def match(phrase: str) -> object:
        return audited_matcher.match(Operation(phrase, world, "default", 0.7))

    print(f"     first match, with dictionary and index: {_times(match, first)[0]:.0f} ms")
    plain = median(_times(lambda phrase: matching.rank_by_ratio(phrase, world), ranked))
    for work, times in (
        ("match, 100 objects", _times(lambda phrase: by_words.rank(phrase, world), ranked)),
        ("match with mentions and audit", _times(match, audited)),
    ):
        typical, against = median(times), f"plain ratio ({plain:.2f} ms)"
        measured = f"median {typical:.2f} ms, p95 {percentile(times, 0.95):.2f} ms"
        yield report(work, measured, against, typical / plain, holds=typical < TARGET_MS)
