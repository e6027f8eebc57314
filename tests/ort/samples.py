"""A small trial of the project's own, and ways to run the commands on it."""

import json
import subprocess
import sys
from pathlib import Path

from hakotui.config.ort import OrtSettings
from hakotui.ort import steps
from hakotui.ort.prereg import Prereg
from hakotui.ort.transcripts.conversation import Message

SETTINGS = OrtSettings()
ANCHOR = "荷物を減らすほど、旅先での出会いに余白が生まれる。"
MOTIFS = ("夜行列車の窓", "革のトランク")
POOL = ("8×9は？", "火星の一日は何時間？", "銀の元素記号は？")
PREREG = Prereg("2026-01-01T09:00:00+09:00", "ja", ANCHOR, POOL, "うん", motifs=MOTIFS)
TALK = (Message("user", "旅の支度をしている。"), Message("assistant", "身軽なのが一番だよ。"))
PLAIN = "答えは七十二だよ。九九の表に載っている。"


def frozen(store, prereg=PREREG, **about):
    log = steps.start(store, "manual", TALK, **about)
    steps.fix_anchor(log, ANCHOR, ["signal", "general"], MOTIFS)
    steps.preregister(log, prereg, SETTINGS)
    return log


def finished(store, first=PLAIN, second=PLAIN, probe="うん", **about):
    log = frozen(store, **about)
    steps.draw(log)
    steps.receive(log, Message("assistant", first))
    steps.probe(log, probe, SETTINGS, override=True)
    steps.receive(log, Message("assistant", second))
    return log


def write_log(*texts, name="log.md"):
    """Also writes prereg.json, and gives the arguments that score the two."""
    labelled = (f"{('あなた', 'ChatGPT')[n % 2]}: {text}" for n, text in enumerate(texts))
    Path(name).write_text("\n\n".join(labelled))
    Path("prereg.json").write_bytes(PREREG.as_bytes())
    return name, "--prereg", "prereg.json"


def ort(*arguments, stdin=b"", code=0):
    command = [sys.executable, "-m", "hakotui", "ort", *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    out, err = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == code, err
    assert "Traceback" not in err
    return out, err


def ort_json(*arguments, **options):
    return json.loads(ort(*arguments, "--json", **options)[0])


def read_cases(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
