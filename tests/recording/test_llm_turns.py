"""Which turn each recorded LLM call belongs to, and the figures that follow."""

from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hakotui.config.settings import Settings
from hakotui.config.words import WordLists
from hakotui.recording.runner import LLM_ERROR_OUTPUT
from tests.builders import assessed, finding_counts
from tests.recording.rig import step_body
from tests.recording.test_recordings import CARD, REPLIES, START, exchange, log, record, session

END = {"type": "end", "at": 0, "exit_code": 0}
PLAN = log("Experiment config: conditions=['B', 'D'], max_turns=3")
_ids = count(1000)


def line(condition, scenario="home", seed=0):
    return log(f"Run 1/1: condition={condition}, scenario={scenario}, seed={seed}")


def call(reply, history=(), *, seed=0, room="台所", guidance="", status=200, **said):
    speaker, id = ("みお", "そら")[len(history) % 2], next(_ids)
    lines = [f"{('みお', 'そら')[n % 2]}: {text}" for n, text in enumerate(history)]
    prompt = f"現在地: {room}\n会話履歴:\n{chr(10).join(lines[-5:]) or '(なし)'}{guidance}"
    body = {"prompt": f"{prompt}\n\n{speaker}として応答してください。", "options": {"seed": seed}}
    request, response = exchange(id, body, {"response": reply, **said})
    return [request | {"path": "/api/generate"}, response | {"status": status}]


def chain(replies, **options):
    return [e for n, reply in enumerate(replies) for e in call(reply, replies[:n], **options)]


def reset(name="run_D_home_0"):
    request, response = exchange(next(_ids), None, None)
    return [request | {"method": "DELETE", "path": f"/v1/gm/session/{name}"}, response]


def step(output, reply="ok", name="run_D_home_0"):
    return exchange(next(_ids), step_body(0, name) | {"raw_output": output}, REPLIES[reply])


def outputs(judged):
    run = judged.run
    return {s.label: [run.turn(row).raw_output for row in rows] for s, rows in run.sessions.items()}


@given(dice=st.randoms())
def test_any_interleaving_and_late_lines_give_the_same_sessions(tmp_path_factory, dice):
    queues = [
        [line("B", seed=0), line("B", seed=1), line("D")],
        chain(["あ\nい", "う", "え"]),
        chain(["あ\nい", "か", "き"], seed=1),
        [*reset(), *call("さ"), *step("さ")],
    ]
    mixed = [START, PLAN]
    while waiting := [queue for queue in queues if queue]:
        mixed.append(dice.choice(waiting).pop(0))
    assert outputs(assessed(record(tmp_path_factory.mktemp("run"), mixed))) == {
        "B home #0": ["あ\nい", "う", "え"],
        "B home #1": ["あ\nい", "か", "き"],
        "D home #0": ["さ"],
    }


def test_sessions_that_say_the_same_are_told_apart_by_their_scene(tmp_path):
    first, second = chain(["うん"] * 3, eval_count=1), chain(["うん"] * 3, room="庭", eval_count=2)
    pairs = [e for n in (0, 2, 4) for e in (first[n], second[n], first[n + 1], second[n + 1])]
    run = assessed(record(tmp_path, [START, PLAN, line("B"), line("B", "garden"), *pairs])).run
    tokens = {
        s.scenario: [r.numbers.reply_tokens for r in rows] for s, rows in run.sessions.items()
    }
    assert tokens == {"home": [1, 1, 1], "garden": [2, 2, 2]}


def test_what_only_start_order_decides_is_reported(tmp_path):
    lines = [START, PLAN, line("A"), line("B"), *chain(["あ"]), *chain(["か"])]
    judged = assessed(record(tmp_path, lines))
    (finding,) = (each for each in judged.findings if each.code == "llm_attribution_uncertain")
    assert list(map(str, finding.details)) == ["A home #0 was named by start order alone"]


def test_without_the_runners_lines_a_session_is_not_given_a_name(tmp_path):
    judged = assessed(record(tmp_path, [START, *chain(["あ", "い"]), *session([["ok"]]), END]))
    turns = {name: each["turns"].value for name, each in judged.scopes.by_condition.items()}
    assert (turns, judged.verdict) == ({"A/B": 2, "D": 1}, "p0_pass")


def test_each_attempt_has_its_call_and_the_turn_their_totals(tmp_path):
    counted = {"prompt_eval_count": 100, "eval_count": 30, "eval_duration": 10**9}
    lines = [
        *(START, *call("あ", seed=999), *reset()),
        *(*call("あ", done_reason="length", **counted), *step("あ", "retry")),
        *call(
            "い", seed=1000, guidance=f"\n\n[GM Guidance]\n{CARD}", done_reason="stop", **counted
        ),
        *(*step("い"), END),
    ]
    judged = assessed(record(tmp_path, lines))
    prompts = [each.llm.prompt for each in judged.run.turn(judged.run.rows[0]).attempts]
    assert [CARD in prompt for prompt in prompts] == [False, True]
    expected = {
        "prompt_tokens_avg": 200,
        "reply_tokens_avg": 60,
        "tokens_per_second_p50": 30,
        "llm_cut_count": 1,
        "llm_failed_count": 0,
        "llm_latency_ms_p50": 500,
    }
    assert {name: judged.scopes.gated[name].value for name in expected} == expected
    assert (judged.turns, "llm_attribution_uncertain" in finding_counts(judged)) == (1, False)


def test_a_failed_call_shows_at_once_and_its_session_goes_on(tmp_path):
    failed = call("", status=500, error="out of memory")
    record(tmp_path, [START, PLAN, line("B"), *failed])
    assert str(assessed(tmp_path).run.status.llm_failure) == "HTTP 500 out of memory"
    judged = assessed(record(tmp_path, call("あ", [LLM_ERROR_OUTPUT])))
    assert outputs(judged) == {"B home #0": [LLM_ERROR_OUTPUT, "あ"]}
    assert finding_counts(judged)["llm_calls_failed"] == 1
    assert judged.scopes.everything["llm_failed_count"].value == 1


@pytest.mark.parametrize(("waited", "failures"), [(2, 0), (60, 1)])
def test_a_call_cut_off_by_ctrl_c_is_no_failure(tmp_path, waited, failures):
    request = call("あ")[0]
    left = {"type": "failure", "id": request["id"], "at": request["at"] + waited}
    lines = [START, PLAN, line("B"), request, left | {"cause": "client_left"}]
    judged = assessed(record(tmp_path, [*lines, END | {"exit_code": 130}]))
    assert (judged.run.status.failed_llm_calls, judged.turns) == (failures, failures)


@pytest.mark.parametrize(("words", "silent"), [(WordLists(), True), (WordLists(("sorry",)), False)])
def test_english_apologies_count_only_if_the_config_names_them(tmp_path, words, silent):
    run = assessed(record(tmp_path, [START, *session([["retry", "sorry"]])]), Settings(words=words))
    assert run.run.rows[0].outcome.silent_correction is silent


@pytest.mark.parametrize(("reason", "blocked"), [("INVALID_STATE", 1), ("WRONG_LOCATION", 0)])
def test_a_move_is_blocked_only_for_the_runners_reasons(tmp_path, reason, blocked):
    reply = {"allowed": False, "denied_reason": reason, "parsed": {"action_intents": ["MOVE"]}}
    gated = assessed(record(tmp_path, [START, *exchange(1, step_body(0), reply)])).scopes.gated
    assert (gated["blocked_move_count"].value, gated["heavy_repair_rate"].value) == (blocked, 0)


def test_a_looping_session_does_not_take_the_calls_of_one_further_on(tmp_path):
    ahead, behind = chain(["うん"] * 4), chain(["うん"] * 2)
    lines = [START, log("Experiment config: conditions=['A', 'B']"), line("A"), line("B")]
    lines += [*ahead[:6], *behind[:2], *ahead[6:], *behind[2:]]
    said = outputs(assessed(record(tmp_path, lines)))
    assert {name: len(turns) for name, turns in said.items()} == {"A home #0": 4, "B home #0": 2}
