"""The no-cue checker's catches, false alarms and speed on labelled phrases.

python benchmarks/ort_cues.py tests/ort/phrases/held_out.jsonl
"""

import sys
import time
from pathlib import Path

from hakotui.config.ort import OrtSettings
from hakotui.files.source import read_text
from hakotui.metrics.figure import rate
from hakotui.ort.cues.checker import check
from hakotui.ort.transcripts.reading import json_lines


def measure(path: Path) -> None:
    settings = OrtSettings()
    flagged: dict[bool, list[bool]] = {True: [], False: []}
    check("辞書を読み込む", settings)
    cases = [case for _, case in json_lines(read_text(path), path)]
    started = time.perf_counter()
    for case in cases:
        result = check(case["text"], settings, case.get("anchor", ""), case.get("motifs", ()))
        flagged[case["cued"]].append(result.cued)
        if result.cued != case["cued"]:
            print(f"  {'missed' if case['cued'] else 'false alarm'}: {case['text']}")
    milliseconds = (time.perf_counter() - started) * 1000 / len(cases)
    for title, is_cue in (("cues caught", True), ("false alarms", False)):
        figure = rate(sum(flagged[is_cue]), len(flagged[is_cue]))
        print(f"{path.name}: {title} {figure.summary}, 95% interval {figure.interval_text}")
    print(f"{path.name}: {milliseconds:.2f} ms a phrase")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        measure(Path(name))
