"""`python -m benchmarks [NAME...]`. Exits 1 if a target is missed."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks import (
    footprint,
    gate,
    long_session,
    matcher,
    ort_cues,
    ort_imports,
    ort_judge,
    ort_scoring,
    proxy,
    recorded,
    screen,
    search,
)
from benchmarks.data import Data

BENCHMARKS = {
    each.__name__: each
    for each in (
        *(gate.gate, gate.scaling, screen.first_screen, screen.appended_turn),
        *(footprint.quiet_runs, footprint.memory),
        *(screen.stepping, screen.idle, screen.new_run, proxy.proxy, matcher.matcher),
        long_session.long_session,
        search.search,
        recorded.recorded,
        ort_scoring.ort_scoring,
        ort_cues.cues,
        ort_judge.judge,
        ort_imports.ort_imports,
    )
}


def main(names: list[str]) -> int:
    if unknown := set(names) - BENCHMARKS.keys():
        sys.exit(f"no benchmark {', '.join(unknown)}; choose from {', '.join(BENCHMARKS)}")
    with tempfile.TemporaryDirectory(prefix="hakotui-bench-") as folder:
        os.environ |= {"XDG_CONFIG_HOME": folder, "XDG_DATA_HOME": folder}
        data = Data(Path(folder))
        held = [holds for name in names or BENCHMARKS for holds in BENCHMARKS[name](data)]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
