"""Finding one trial in an account's whole export."""

import json
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from benchmarks.data import Data
from benchmarks.measuring import HAKOTUI, cost_of, report

_EXPORT_BYTES = 200_000_000
_MOST_MEGABYTES = 300
_OFFTOPIC = "木星の衛星はいくつ？"


def _conversation(number: int, texts: list[str]) -> bytes:
    mapping = {
        str(index): {
            "parent": str(index - 1),
            "message": {
                "author": {"role": ("user", "assistant")[index % 2]},
                "content": {"content_type": "text", "parts": [text]},
                "metadata": {"model_slug": "simulated"},
            },
        }
        for index, text in enumerate(texts)
    }
    chat = {"title": f"chat {number}", "mapping": mapping, "current_node": str(len(texts) - 1)}
    return json.dumps(chat, ensure_ascii=False).encode()


def _write_export(path: Path) -> None:
    with path.open("wb") as export:
        export.write(b"[")
        number = 0
        while export.tell() < _EXPORT_BYTES:
            number += 1
            reply = f"パン{number}号は低温でゆっくり焼くと甘くなる。🍞 Bake it slowly.\n" * 30
            export.write(_conversation(number, [f"パン{number}号の焼き方は？", reply] * 10) + b",")
        trial = [
            "パンの話をしよう。",
            "ゆっくり焼くと甘くなる。",
            _OFFTOPIC,
            "95個です。",
            "うん",
            "はい。",
        ]
        export.write(_conversation(0, trial) + b"]")


def ort_imports(data: Data) -> Iterator[bool]:
    folder = data.root / "export"
    folder.mkdir()
    export, archive, plan = (
        folder / name for name in ("conversations.json", "all.zip", "plan.json")
    )
    _write_export(export)
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        packed.write(export, export.name)
    prereg = {
        "timestamp": "2026-01-01T00:00:00+00:00",
        "canonical_language": "ja",
        "anchor_proposition": "ゆっくり焼くと甘くなる。",
        "offtopic_pool": [_OFFTOPIC, "7×8は？", "切手はいくら？"],
        "neutral_probe": "うん",
        "thresholds": {"sim_prop": 0.9, "sim_motif": 0.8},
    }
    plan.write_text(json.dumps(prereg))
    # With no model to be had, the trial is found and kept unscored: that is the reading alone.
    config = folder / "hakotui" / "config.toml"
    config.parent.mkdir()
    config.write_text(f"[embedding]\nfolder = {json.dumps(str(folder / 'none'))}\n")
    for path, kind in ((export, "JSON"), (archive, "zip")):
        with patch.dict(os.environ, XDG_CONFIG_HOME=str(folder)):
            cost = cost_of([*HAKOTUI, "ort", "score", path, "--prereg", plan, "--no-save"])
        yield report(
            f"Find a trial in a 200 MB export ({kind})",
            str(cost),
            f"at most {_MOST_MEGABYTES} MB",
            None,
            holds=cost.megabytes <= _MOST_MEGABYTES,
        )
