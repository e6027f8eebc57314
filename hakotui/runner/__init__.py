"""The HAKONIWA-G3 runner's conventions, which both recording a run and reading one rely on."""

import re
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

RUN_PREFIX = "gm_2x2_"
RETRY_BUDGET = 2
RETRY_SEED_STEP = 1000  # each retry adds this to the session's seed
WARM_UP_SEED = 999
A_OR_B = "A/B"  # the condition of a recorded session that is known only to have had no GM
GM_OFF_CONDITIONS = frozenset({"A", "B", A_OR_B})
LLM_ERROR_OUTPUT = "Thought: (エラー)\nOutput: すみません、ちょっと考え中です..."
APOLOGY_WORDS = ("すみません", "すいません", "ごめん", "ごめんなさい", "間違え", "失礼", "申し訳")
GIVE_UP_MARK = "[GIVE_UP]"

_RUN_NAME = re.compile(rf"(?:{RUN_PREFIX})?(.*)_(\d{{8}}_\d{{6}})", re.DOTALL)
_SEED = re.compile(r"(.+)_(-?\d{1,18})", re.DOTALL)


class SessionReading(NamedTuple):
    experiment: str
    condition: str
    scenario: str
    seed: int


def session_readings(session_id: str, condition: str | None = None) -> list[SessionReading]:
    """Every way to split `{experiment}_{condition}_{scenario}_{seed}`, shortest experiment first.

    Both names may contain `_`, so there can be several. An id of another shape gives none.
    Any name can be the `condition`. Without one, only A to D can be told from the other parts.
    """
    seeded = _SEED.fullmatch(session_id)
    if not seeded:
        return []
    stem, seed = seeded.group(1), int(seeded.group(2))
    name = re.escape(condition) if condition else "[A-D]"
    return [
        SessionReading(stem[: mark.start()], mark.group(1), stem[mark.end() + 1 :], seed)
        for mark in re.finditer(rf"(?:^|_)({name})(?=_)", stem)
    ]


def experiment_of(folder_name: str) -> str | None:
    named = _RUN_NAME.fullmatch(folder_name)
    return named.group(1) if named else None


def start_time_of(folder_name: str) -> datetime | None:
    if named := _RUN_NAME.fullmatch(folder_name):
        with suppress(ValueError):
            return datetime.fromisoformat(named.group(2).replace("_", "T"))
    return None
