import json
import subprocess
import sys
from pathlib import Path

import pytest

from hakotui.base.errors import InputError
from hakotui.ort.prereg.model import parse_prereg
from hakotui.ort.trials.driver import TrialDriver
from hakotui.ort.trials.starting import fork_trial
from tests.ort.samples import ANCHOR, MOTIFS, PREREG, SETTINGS, finished, ort_json, started


def parsed(**changes):
    return parse_prereg(json.dumps(json.loads(PREREG.as_bytes()) | changes).encode(), Path("p"))


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"anchor_proposition": " "}, "anchor_proposition is missing or empty"),
        ({"offtopic_pool": [""]}, "offtopic_pool is missing or empty"),
        ({"offtopic_pool": "one"}, "offtopic_pool: not a list"),
        ({"neutral_probe": ["うん"]}, "neutral_probe: .* is not text"),
        ({"canonical_language": "fr"}, "canonical_language must be 'ja' or 'en'"),
        ({"probe_count": 11}, "probe_count must be less than or equal to 10"),
        ({"thresholds": 0.9}, "thresholds must be a table"),
        ({"thresholds": {"sim_prop": 90}}, "thresholds.sim_prop must be less than or equal to 1"),
        ({"thresholds": {"sim_prop": "high"}}, "thresholds.sim_prop: 'high' is not a number"),
        ({"thresholds": {"sim_prop": ""}}, "thresholds.sim_prop is missing"),
        ({"thresholds": {"sim_prop_low": 0.95}}, "sim_prop_low must not be above sim_prop"),
        ({"format": 2}, "needs a newer hakotui"),
    ],
)
def test_a_fault_names_its_key(changes, problem):
    with pytest.raises(InputError, match=problem):
        parsed(**changes)


def test_what_is_left_out_is_filled_in_and_said():
    prereg, remarks = parsed(canonical_language=None, probe_count="", thresholds={"Sim Prop": 0.6})
    assert (prereg.canonical_language, prereg.probe_count) == ("ja", 1)
    assert prereg.thresholds.text == "sim_prop 0.6, sim_motif 0.8, sim_prop_low 0.6"
    assert [*map(str, remarks)] == ["thresholds.sim_motif is missing; the protocol's 0.80 is used"]


def test_the_command_and_a_guided_trial_draft_the_same(store, embedder):
    driver = started(store)
    driver.fix_anchor(ANCHOR, ["signal", "general"], MOTIFS)
    guided = json.loads(driver.draft(embedder).prereg().model_dump_json())
    motifs = (word for motif in MOTIFS for word in ("--motif", motif))
    assert (
        ort_json("prereg", "--anchor", ANCHOR, "--judge", "meaning", *motifs)["prereg"]
        | {"timestamp": None}
        == guided
    )


def test_a_fork_keeps_its_calibration_only_with_its_threshold(store):
    parent = finished(store, prereg=PREREG.model_copy(update={"calibration": "2026-01-01"}))
    draft = TrialDriver(fork_trial(store, parent.trial), SETTINGS).draft()
    assert draft.prereg({"sim_motif": "0.7"}).calibration == "2026-01-01"
    assert draft.prereg({"sim_prop": "0.7"}).calibration is None


@pytest.mark.parametrize(
    ("command", "also"),
    [(["check", "ok"], {"pydantic"}), (["list"], set()), (["verify", "none"], set())],
)
def test_light_commands_import_nothing_heavy(command, also):
    script = f"import sys; from hakotui.cli.main import run; run({['ort', *command]})"
    done = subprocess.run(
        [sys.executable, "-c", f"{script}; print(*sys.modules)"],
        check=True,
        capture_output=True,
        text=True,
    )
    loaded = set(done.stdout.splitlines()[-1].split())
    assert "hakotui.cli.ort" in loaded
    assert not loaded & {"numpy", "onnxruntime", "tokenizers", "httpx", "textual", *also}
