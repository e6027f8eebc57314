import pytest

from hakotui.config.settings import Settings
from hakotui.demo.running import running_demo
from hakotui.demo.simulation import Plan, simulate
from hakotui.demo.traffic import traffic_of
from hakotui.recording.events import FILE_NAME, FORMAT, Start, encode_event
from tests.builders import append_turns, assessed, counts, finding_counts

PLAN = Plan("exp", 3, conditions="ABCD", seeds=1, max_turns=6, miss_chance=0.5, stubbornness=0.6)


def write_recording(folder, events):
    folder.mkdir(exist_ok=True)
    start = Start(at=0, format=FORMAT, mode="wrap", settings={"experiment_id": "exp"})
    (folder / FILE_NAME).write_bytes(b"".join(map(encode_event, [start, *events])))
    return folder


def test_the_demo_opens_on_four_conditions_with_progress_and_a_provisional_pass():
    with running_demo(7, 60) as results:
        live = assessed(next(results.glob("*demo_live*")), Settings())
    assert (str(live.verdict_text), live.scopes.conditions) == ("P0 PASS (provisional)", [*"ABCD"])
    assert 1 < live.run.status.progress.session < live.run.status.progress.sessions
    assert "llm_attribution_uncertain" not in finding_counts(live)


@pytest.mark.parametrize("metric", ["give_up_rate", "silent_correction_rate", "heavy_repair_rate"])
def test_the_traffic_rebuilds_to_the_simulated_turns(tmp_path, metric):
    recorded = assessed(write_recording(tmp_path / "recorded", traffic_of(PLAN)))
    logged = assessed(append_turns(tmp_path / "logged", simulate(PLAN)))
    assert (recorded.state, recorded.turns) == ("complete", logged.turns)
    assert counts(recorded, metric) == counts(logged, metric)
