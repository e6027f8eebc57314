"""`python -m benchmarks [NAME...]`. Exits 1 if a target is missed."""

import os
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import (
    audit,
    footprint,
    gate,
    long_session,
    matcher,
    ort_cues,
    ort_imports,
    ort_judge,
    ort_scoring,
    proxy,
    replay,
    screen,
    search,
)
from benchmarks.data import Data

# A command's peak memory is never reported below this process's own, so the benchmarks that load
# a model or a dictionary here come last.
BENCHMARKS = {
    each.__name__: each
    for each in (
        *(gate.gate, gate.many_runs, gate.real_results, ort_imports.ort_imports),
        *(screen.first_screen, screen.appended_turn, screen.stepping, long_session.long_session),
        *(search.search, screen.new_run, footprint.idle, footprint.memory),
        *(audit.audit_on_screen, replay.replay),
        *(proxy.proxy, ort_judge.judge, matcher.matcher, ort_cues.cues, ort_scoring.ort_scoring),
        audit.held_out_actions,
    )
}


def main(names: list[str]) -> int:
    if unknown := set(names) - BENCHMARKS.keys():
        sys.exit(f"no benchmark {', '.join(unknown)}; choose from {', '.join(BENCHMARKS)}")
    with tempfile.TemporaryDirectory(prefix="hakotui-bench-") as folder:
        os.environ |= {"XDG_CONFIG_HOME": folder, "XDG_DATA_HOME": folder, "LC_ALL": "C.UTF-8"}
        data = Data(Path(folder))
        held: list[bool] = []
        for name in names or BENCHMARKS:
            began = time.monotonic()
            held += BENCHMARKS[name](data)
            print(f"     ({name} took {time.monotonic() - began:.0f} s)", flush=True)
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
