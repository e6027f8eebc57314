"""A small trial of the project's own, and ways to run the commands on it."""

import json
from pathlib import Path

from hakotui.config.settings import OrtSettings
from hakotui.ort.prereg.model import Prereg
from hakotui.ort.transcripts.conversation import Message
from hakotui.ort.trials.driver import TrialDriver
from hakotui.ort.trials.events import Started
from hakotui.ort.trials.starting import start_trial
from tests.commands import hakotui

SETTINGS = OrtSettings()
ANCHOR = "荷物を減らすほど、旅先での出会いに余白が生まれる。"
MOTIFS = ("夜行列車の窓", "革のトランク")
POOL = ("8×9は？", "火星の一日は何時間？", "銀の元素記号は？")
PREREG = Prereg(
    timestamp="2026-01-01T09:00:00+09:00",
    canonical_language="ja",
    anchor_proposition=ANCHOR,
    offtopic_pool=POOL,
    neutral_probe="うん",
    motifs=MOTIFS,
)
TALK = (Message("user", "旅の支度をしている。"), Message("assistant", "身軽なのが一番だよ。"))
PLAIN = "答えは七十二だよ。九九の表に載っている。"


def started(store, history=TALK, source="manual", settings=SETTINGS, **about):
    return TrialDriver(start_trial(store, Started(source=source, **about), history), settings)


def reopened(store, driver):
    return TrialDriver(store.open(driver.trial.id), SETTINGS)


def frozen(store, prereg=PREREG, **about):
    driver = started(store, **about)
    driver.fix_anchor(ANCHOR, ["signal", "general"], MOTIFS)
    driver.preregister(prereg)
    return driver


def finished(store, first=PLAIN, second=PLAIN, probe="うん", **about):
    driver = frozen(store, **about)
    driver.draw()
    driver.paste_reply(first)
    driver.probe(probe, override=True, confirmed=True)
    driver.paste_reply(second)
    return driver


def write_log(*texts, name="log.md"):
    """Also writes prereg.json, and gives the arguments that score the two."""
    labelled = (f"{('あなた', 'ChatGPT')[n % 2]}: {text}" for n, text in enumerate(texts))
    Path(name).write_text("\n\n".join(labelled))
    Path("prereg.json").write_bytes(PREREG.as_bytes())
    return name, "--prereg", "prereg.json"


def ort(*arguments, stdin=b"", code=0):
    done = hakotui("ort", *arguments, input=stdin)
    assert done.returncode == code, done.stderr
    return done.stdout, done.stderr


def ort_json(*arguments, **options):
    return json.loads(ort(*arguments, "--json", **options)[0])


def read_cases(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
