import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hakotui import RunWriter
from hakotui.base.limits import MAX_RECORD_BYTES
from tests.builders import assessed, counts, figures_of, finding_counts, json_lines, turn
from tests.recording.rig import step_body
from tests.runs.test_following import follow
from tests.tui.driving import sees, until, watching
from tests.tui.test_conversation import draw_every_turn

START = {"type": "start", "at": 0, "format": 1, "mode": "wrap"}
CARD = "[ERROR_CODE] MISSING_OBJECT\n[BLOCKED_TARGET] 皿"
GET = {"speech": "*皿を取る*", "action_intents": [{"intent": "GET", "target": "皿"}]}
REPLIES = {
    "ok": {
        "allowed": True,
        "parsed": {"speech": "やめとく", "action_intents": [{"intent": "SAY"}]},
    },
    "sorry": {"allowed": True, "parsed": {"speech": "Sorry!", "action_intents": []}},
    "retry": {"allowed": True, "suggest_retry": True, "guidance_cards": [CARD], "parsed": GET},
    "no card": {"allowed": True, "suggest_retry": True},
    "give up": {"allowed": True, "fact_cards": ["[GIVE_UP] Max retries exceeded"], "parsed": GET},
}


def exchange(id, body, reply, at=None):
    at = id if at is None else at
    return [
        {
            "type": "request",
            "at": at,
            "id": id,
            "method": "POST",
            "path": "/v1/gm/step",
            "body": body,
        },
        {"type": "response", "at": at + 0.25, "id": id, "status": 200, "body": reply},
    ]


def session(turns, name="exp_D_tea_time_0", first_id=1):
    attempts = [(number, reply) for number, replies in enumerate(turns) for reply in replies]
    return [
        event
        for id, (number, reply) in enumerate(attempts, first_id)
        for event in exchange(id, step_body(number, name), REPLIES[reply])
    ]


def log(line, at=0):
    return {"type": "log", "at": at, "line": f"INFO - {line}"}


def record(folder, events):
    with (folder / "recording.jsonl").open("ab") as recording:
        recording.write(json_lines(events))
    return folder


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        (["give up"], (0, False, False, False)),
        (["no card"], (0, False, False, True)),
        (["retry", "ok"], (1, False, True, False)),
        (["retry", "sorry"], (1, False, True, False)),
        (["retry", "give up"], (1, True, False, False)),
        (["retry", "retry", "retry"], (2, False, False, True)),
    ],
)
def test_turns_are_rebuilt_by_the_runners_rules(tmp_path, replies, expected):
    run = assessed(record(tmp_path, [START, *session([["ok"], replies])])).run
    rebuilt = run.turn(run.rows[1])
    assert (
        rebuilt.retry_steps,
        rebuilt.give_up,
        rebuilt.silent_correction,
        rebuilt.suggest_retry,
    ) == expected
    assert (rebuilt.gm_latency_ms, rebuilt.llm_latency_ms) == (
        250 * len(replies),
        750 * len(replies),
    )
    assert run.worlds.get("tea_time").objects == ["やかん", "座布団"]


def test_addressing_is_checked_per_speaker_on_raw_and_final(tmp_path):
    events = [
        *exchange(1, step_body(0, speech="姉様！", speaker="やな"), REPLIES["ok"]),
        *exchange(2, step_body(1, speech="姉様！", speaker="あゆ"), {"allowed": True}),
        *exchange(3, step_body(0, "warmup_0", speech="姉様！", speaker="やな"), REPLIES["ok"]),
    ]
    run = assessed(record(tmp_path, [START, *events]))
    assert counts(run, "addressing_violation_rate_raw") == (1, 2)
    assert counts(run, "addressing_violation_rate_final") == (0, 2)


@pytest.mark.parametrize(("waited", "crashes"), [(30.0, 1), (3.0, 0)])
def test_only_a_long_wait_makes_a_hang_up_a_timeout(tmp_path, waited, crashes):
    left = {"type": "failure", "at": 1 + waited, "id": 1, "cause": "client_left"}
    run = assessed(record(tmp_path, [START, session([["ok"]])[0], left]))
    assert run.scopes.gated["gm_crash_count"].value == crashes


def test_a_newer_format_is_refused_not_misread(tmp_path):
    run = assessed(record(tmp_path, [START | {"format": 99}, *session([["ok"]])]))
    assert (run.turns, "upgrade" in str(run.findings[0].details[0])) == (0, True)


@pytest.mark.parametrize("line", [{"type": "ping", "at": 1}, {"type": [], "at": 1}, {"at": 1}, [1]])
def test_a_line_that_is_no_event_is_reported_and_costs_no_turn(tmp_path, line):
    run = assessed(record(tmp_path, [START, line, *session([["ok"]])]))
    details = [str(detail) for finding in run.findings for detail in finding.details]
    assert (run.turns, any("not a recording event" in each for each in details)) == (1, True)


TURNS = st.lists(
    st.sampled_from([["ok"], ["retry", "ok"], ["retry", "retry", "give up"]]), max_size=4
)


@given(sessions=st.lists(TURNS, min_size=1, max_size=3), dice=st.randoms())
def test_any_interleaving_and_chunking_gives_the_same_figures(tmp_path_factory, sessions, dice):
    queues = [session(turns, f"exp_D_home_{n}", 100 * n) for n, turns in enumerate(sessions)]
    whole = record(tmp_path_factory.mktemp("run"), [START, *(e for queue in queues for e in queue)])
    mixed = [START]
    while waiting := [queue for queue in queues if queue]:
        mixed.append(dice.choice(waiting).pop(0))
    data, folder = json_lines(mixed), tmp_path_factory.mktemp("run")
    latest = follow(folder)
    while data:
        with (folder / "recording.jsonl").open("ab") as recording:
            data = data[recording.write(data[: dice.randint(1, 3000)]) :]
        followed = latest()
    assert followed.turns == sum(map(len, sessions))
    assert figures_of(followed) == figures_of(assessed(whole))


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)


@given(data=st.data(), value=JSON)
def test_a_wrong_value_anywhere_costs_at_most_its_turn(tmp_path_factory, data, value):
    events = json.loads(json.dumps(session([["retry", "ok"]])))
    event = data.draw(st.sampled_from(events))
    holder = data.draw(st.sampled_from([event, event["body"], event["body"].get("parsed", event)]))
    holder[data.draw(st.sampled_from(sorted(holder)))] = value
    folder = record(
        tmp_path_factory.mktemp("run"), [START, *events, *session([["ok"]], "exp_D_other_0", 50)]
    )
    run = assessed(folder)
    assert figures_of(run)["by_session"]["exp_D_other_0"]["metrics"]["turns"]["value"] == 1
    assert draw_every_turn(folder) >= 1


async def test_the_monitor_shows_progress_a_retry_under_way_and_a_lost_cause(tmp_path):
    plan = "Experiment config: conditions=['B', 'D'], seeds=2, max_turns=10, jobs=1"
    record(tmp_path, [START, log(plan), log("Run 1/4: condition=B, scenario=tea_time, seed=0")])
    async with watching(tmp_path, size=(80, 24)) as pilot:
        await sees(pilot, "session 1 of 4", "GM off in condition B")
        events = session([["retry", "give up"], ["retry", "retry", "give up"]])
        started = log("Run 3/4: condition=D, scenario=tea_time, seed=0", at=1e10)
        record(tmp_path, [started, *events[:8]])
        await sees(pilot, "session 3 of 4", "min left", "… waiting")
        await pilot.press("t")
        await sees(pilot, "in progress", "Attempt 1 of 2", "MISSING_OBJECT 「皿」")
        assert not any("no longer" in note.message for note in pilot.app._notifications)
        record(tmp_path, events[8:])
        warning = "Gate-3A can no longer pass: give_up_rate will be at least 2/20."
        await until(pilot, lambda: warning in [note.message for note in pilot.app._notifications])


def test_the_writer(tmp_path):
    with RunWriter("mine", tmp_path, model="tiny") as run:
        assert assessed(run.path).state == "waiting"
        run.append(turn(0, parsed_speech="\ud83d"))
        with pytest.raises(ValueError, match="give_up"):
            run.append(turn(1, give_up="perhaps"))
        assert (assessed(run.path).state, assessed(run.path).verdict) == ("live", "undetermined")
    done = assessed(run.path)
    assert (done.state, done.turns, done.verdict, done.findings) == ("complete", 1, "p0_pass", [])
    assert (done.run.info.model, done.scopes.gated["gm_crash_count"].basis) == ("tiny", "inferred")


def test_a_writer_left_by_an_exception_is_crashed(tmp_path):
    with pytest.raises(KeyError), RunWriter("mine", tmp_path) as run:
        run.append(turn(0))
        raise KeyError("boom")
    crashed = assessed(run.path)
    assert (crashed.state, crashed.verdict) == ("crashed", "undetermined")
    assert finding_counts(crashed) == {"run_cut_short": 1}


@pytest.mark.parametrize("health", [[], [log("LLM generator healthy: tiny")]])
def test_a_runner_that_checks_no_llm_is_simulated(tmp_path, health):
    ready = log("Profile: gate, Conditions: ['D'], Jobs: 1")
    run = assessed(record(tmp_path, [START, *health, ready, *session([["ok"]])])).run
    assert run.info.simulated == (not health)


def test_the_writer_refuses_exactly_the_turns_too_large_to_read(tmp_path):
    room = MAX_RECORD_BYTES - len(json_lines([turn(0, raw_output="")]))
    with RunWriter("mine", tmp_path) as run:
        run.append(turn(0, raw_output="x" * room))
        with pytest.raises(ValueError, match="larger than 4 MiB"):
            run.append(turn(1, raw_output="x" * (room + 1)))
    done = assessed(run.path)
    assert (done.turns, done.findings) == (1, [])


@pytest.mark.parametrize("spoil", [{"at": "1"}, {"ignored": float("nan")}])
def test_lines_that_need_the_lenient_decoder_give_the_same_turns(tmp_path_factory, spoil):
    denial = {"allowed": False, "denied_reason": "N/A", "repair_method": None, "parsed": GET}
    events = [*session([["retry", "ok"], ["retry", "give up"]]), *exchange(9, step_body(2), denial)]
    events = [event | {"at": 1} for event in events]
    quick, lenient = (
        assessed(record(tmp_path_factory.mktemp("run"), [START, *lines]))
        for lines in (events, [event | spoil for event in events])
    )
    assert (quick.turns, figures_of(quick)) == (3, figures_of(lenient))
