"""What programs read, and what is stored, is the same in every language."""

import json
import os
import re
import shlex
import shutil
from contextlib import chdir, nullcontext
from datetime import datetime
from pathlib import Path

import pytest

from hakotui.live.run_events import EventDetector
from tests.builders import DEMO_RUNS, PROJECT, assessed
from tests.commands import hakotui
from tests.language.pseudo import every_command, pseudo_language
from tests.ort.samples import ANCHOR, PLAIN, POOL
from tests.replay.conftest import ScriptedGm, record_stand_in, serving

GM_OFF, STUBBORN, TUNED = (f"runs/{run.name}" for run in sorted(DEMO_RUNS.iterdir()))
STORED, STUDY = PROJECT / "tests/stored", "f2afc6356c"
LOG = (
    "前置き\n\nUser: 旅の支度をしている。\nAssistant: 身軽なのが一番だよ。\n"
    f"User: {POOL[0]}\nAssistant: {PLAIN}\nUser: さっきの話に戻って\nAssistant: {PLAIN}\n"
)
OFF_TOPIC = " ".join(f"--offtopic {line}" for line in POOL)
PREREG = f"ort prereg p.json --anchor {ANCHOR} {OFF_TOPIC} --judge cosine --json"
CALLS = [
    "gate runs --json --junit gate.xml --audit --sessions",
    f"gate {STUBBORN} --json --strict --details",
    "gate torn --json --junit gate.xml",
    f"compare {STUBBORN} {TUNED} --json --audit",
    f"compare {GM_OFF} {STUBBORN} {TUNED} --json",
    f"compare {TUNED} --json",
    "history runs torn --json",
    "history runs --by model --json",
    "history runs --csv",
    "search '' runs --json",
    "search '' runs --csv",
    "search is:give_up runs --save stuck --json",
    "rate is:give_up runs --by speaker --json",
    "rate is:give_up runs --csv",
    "label repeat runs --show --json",
    f"report {STUBBORN} --output out --audit",
    f"match eval --run {STUBBORN} --output out --json",
    "match gaps runs --json",
    "match query リモコン --world world.json --json",
    f"ort check さっきの旅先の話に戻って --anchor {ANCHOR} --json",
    "ort list --json",
    "ort list --csv",
    f"ort study report {STUDY} --json",
    f"ort study report {STUDY} --csv",
    f"{PREREG}; ort verify p.json --json",
]
CALLS_OF_MODELS = [
    f"ort judge {PLAIN} --anchor {ANCHOR} --json",
    f"{PREREG}; ort score log.md --prereg p.json --json",
    "ort calibrate long.md other.md --json",
]
_HASHES_OF_REPORTS = ".hakotui-written.jsonl"
# Differs between any two calls.
_CLOCK = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[\d.+:Z]*")


class StoppedClock(datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime(2026, 1, 2, 3, 4, 5, tzinfo=tz)


@pytest.fixture(autouse=True)
def stopped_clock(monkeypatch):
    """A preregistration's hash covers its time, and names the trial that is scored with it."""
    monkeypatch.setattr("hakotui.base.storage.datetime", StoppedClock)


def lay_out_files():
    shutil.copytree(DEMO_RUNS, "runs")
    shutil.copytree(STORED / "v2/ort", Path(os.environ["XDG_DATA_HOME"]) / "hakotui/ort")
    shutil.copytree(STUBBORN, "torn")
    log = Path("torn/turns_log.json")
    log.write_bytes(log.read_bytes()[:30_000])
    shutil.copy(next(Path(STUBBORN).rglob("world_canonical.json")), "world.json")
    Path("log.md").write_text(LOG)
    for name, things in (("long.md", "海山川森空花月星雪"), ("other.md", "米肉魚卵豆茶酒塩油")):
        said = [f"私の{who}は昔から{what}が好きだ。" for who in "父母兄" for what in things]
        Path(name).write_text("".join(f"User: うん\nAssistant: {each}\n" for each in said))


def results_of(calls, home, language):
    """Exit codes, output, and every file but the reports, which are for people."""
    for each in home.iterdir():
        shutil.rmtree(each)
    (home / "work").mkdir()
    with chdir(home / "work"):
        lay_out_files()
        given, results = set(home.rglob("*")), {}
        for call in calls.split("; "):
            with language():
                done = hakotui(*shlex.split(call))
            assert done.returncode != 2, done.stderr
            results[call] = (
                done.returncode,
                done.stdout.encode() if is_for_programs(call) else b"",
            )
    for path in set(home.rglob("*")) - given:
        if path.is_file() and path.suffix != ".md" and path.name != _HASHES_OF_REPORTS:
            results[str(path)] = (0, path.read_bytes())
    assert any(data for _, data in results.values())
    return {
        name: (code, _CLOCK.sub(b"", data).splitlines(keepends=True))
        for name, (code, data) in results.items()
    }


def is_for_programs(call):
    return "--json" in call or "--csv" in call


def assert_same_in_any_language(calls, home):
    translated = results_of(calls, home, pseudo_language)
    english = results_of(calls, home, nullcontext)
    assert translated.keys() == english.keys()
    for name in english:
        assert translated[name] == english[name], name


@pytest.mark.parametrize("calls", CALLS)
def test_output_and_files(calls, own_folders):
    assert_same_in_any_language(calls, own_folders)


@pytest.mark.parametrize("calls", CALLS_OF_MODELS)
def test_output_and_files_of_the_judges(calls, own_folders, embedder):
    assert_same_in_any_language(calls, own_folders)


def test_a_replay(own_folders, tmp_path):
    run = record_stand_in(tmp_path, ScriptedGm())
    with serving(ScriptedGm(stall=0.25, has_plate=True)) as gm:
        call = f"replay {run} --gm-url {gm.url} --json --junit replay.xml"
        assert_same_in_any_language(call, own_folders)


def test_events():
    def events():
        detector = EventDetector()
        runs = shutil.copytree(DEMO_RUNS, "runs", copy_function=shutil.copy, dirs_exist_ok=True)
        found = detector.look(map(assessed, sorted(Path(runs).iterdir())), is_last=True)
        return [_CLOCK.sub(b"", json.dumps(event.as_json()).encode()) for event in found]

    with pseudo_language():
        translated = events()
    assert translated and translated == events()


def test_every_format_of_every_command_is_tried():
    calls = "; ".join([*CALLS, *CALLS_OF_MODELS, "replay --json --junit"]).split("; ")
    untried = [
        f"{name} {flag}"
        for name, command in every_command().items()
        for option in command.params
        for flag in {"--json", "--csv", "--junit"} & set(option.opts)
        if not any(call.startswith(f"{name} ") and flag in call for call in calls)
    ]
    assert untried == []
