import json
import shutil
import socket
from xml.etree import ElementTree

import pytest

from hakotui.config.settings import Settings
from hakotui.recording.runner import guided_prompt
from hakotui.replay.engine import replay
from hakotui.replay.replies import differences, fields_by_part
from hakotui.replay.script import script_of
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.reader import read_run
from tests.builders import WORLD, gave_up, move, turn, write_json
from tests.commands import hakotui
from tests.recording.scripts import answer
from tests.replay.conftest import ScriptedGm, gm_turns, record_stand_in


def replayed(run, gm, *more):
    done = hakotui("replay", run, "--gm-url", gm.url, "--json", *more)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def bodies(server):
    return [json.loads(body) for method, _, _, body in server.requests if method == "POST"]


def place(record):
    return record["session_id"], record["turn_number"]


def test_the_same_gm_changes_nothing_and_the_run_and_its_sessions_stay_untouched(recorded, serve):
    def files():
        return {path: path.read_bytes() for path in recorded.parent.rglob("*") if path.is_file()}

    before, script = files(), ScriptedGm()
    code, found = replayed(recorded, gm := serve(script))
    attempts = sum(each["total_generation_calls"] for each in gm_turns(recorded))
    assert (code, found["steps"], found["changed"], found["retries"]) == (0, attempts, 0, None)
    assert attempts > len(gm_turns(recorded))
    assert not any(b"try_" in body or "try_" in path for _, path, _, body in gm.requests)
    assert len({body["session_id"] for body in bodies(gm)}) == 8
    assert not script.sessions  # each was deleted afterwards
    assert files() == before


def test_a_new_stall_score_changes_only_that_part(recorded, serve, tmp_path):
    code, found = replayed(recorded, serve(ScriptedGm(stall=0.25)), "--junit", tmp_path / "j.xml")
    assert (code, found["changed"], found["newly_allowed"]) == (1, found["steps"], 0)
    for change in found["changes"]:
        assert (change["parts"], change["fields"]) == (["stall"], {"stall_score": [0.1, 0.25]})
    cases = ElementTree.parse(tmp_path / "j.xml").findall(".//testcase")
    failed = {each.get("name"): each[0].text for each in cases if len(each)}
    assert list(failed) == ["Replay: stall"]
    assert "stall_score 0.1 -> 0.25" in failed["Replay: stall"]


def test_an_object_that_now_exists_frees_its_turns(recorded, serve):
    code, found = replayed(recorded, serve(ScriptedGm(has_plate=True)))
    blocked = {place(each) for each in gm_turns(recorded) if each["retry_steps"]}
    assert {place(each) for each in found["changes"]} == blocked
    assert (code, found["newly_allowed"], found["newly_blocked"]) == (1, len(blocked), 0)
    assert {part for each in found["changes"] for part in each["parts"]} == {"preflight"}


def test_a_query_sends_the_steps_before_its_turns_and_compares_only_those(recorded, serve):
    gm = serve(ScriptedGm(stall=0.3))
    _, found = replayed(recorded, gm, "--query", "condition:D scenario:garden seed:1 turn:3")
    assert {place(each) for each in found["changes"]} == {("try_D_garden_1", 3)}
    assert found["changes"][0]["fields"].keys() == {"stall_score"}  # not its count of steps
    assert sorted({body["turn_number"] for body in bodies(gm)}) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("fail", "problem"),
    [
        (lambda handler: handler.reply({"detail": "boom"}, 500), "HTTP 500 boom"),
        (lambda handler: None, "the GM dropped the connection"),
        (lambda handler: handler.reply(b"<html>"), "the reply is not JSON with `allowed`"),
    ],
)
def test_a_gm_that_fails_on_a_step_is_a_change(recorded, serve, fail, problem):
    script = ScriptedGm()

    def failing(handler, data):
        is_last = data and json.loads(data)["turn_number"] == 6
        return fail(handler) if is_last else script(handler, data)

    code, found = replayed(recorded, serve(failing))
    assert (code, found["fails"], found["not_sent"]) == (1, 8, 0)
    assert found["changes"][0]["fields"] == {"failure": [None, problem]}


def test_a_gm_that_cannot_be_reached_is_named(recorded, serve, tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        done = hakotui("replay", recorded, "--gm-url", url, "--junit", tmp_path / "j.xml")
    assert done.returncode == 3
    assert f"{url}: cannot connect" in done.stderr
    assert "No reply changed" not in done.stdout
    assert ElementTree.parse(tmp_path / "j.xml").getroot().get("errors") == "1"
    code, found = replayed(recorded, serve(lambda handler, _: handler.reply({}, 404)))
    assert (code, found["changed"]) == (3, 0)
    assert "is this the GM's address?" in found["problems"][0]


def test_wrong_calls_are_refused_before_anything_is_sent(recorded, serve):
    gm = serve(ScriptedGm())
    for more, cause in [
        (["--junit", recorded / "j.xml"], "stays untouched"),
        (["--seeds", "2"], "need --llm-url"),
        (["--query", "存在しない言葉"], "no turn that the GM judged matches"),
        (["--llm-url", ""], "not a server's address"),
    ]:
        done = hakotui("replay", recorded, "--gm-url", gm.url, *more)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert not gm.requests


def test_the_engine_takes_a_gm_without_a_socket(recorded):
    script = script_of(read_run(RunLocation(recorded), Settings(), {}, {}))
    seen = []
    result = replay(script, ScriptedGm(stall=0.9), on_progress=seen.append)
    assert len(result.changes) == script.steps == seen[-1].done == seen[-1].total


def said(speech, intent="SAY"):
    output = f"Thought: のどが渇いた。\nOutput: {speech}"
    return {"raw_output": output, "parsed_speech": speech, "action_intents": [intent]}


@pytest.fixture
def logged(tmp_path):
    """With no recording, and so no stall score and no middle attempts."""
    run, card = tmp_path / "gm_2x2_exp_20260101_000000", "[GIVE_UP] Max retries exceeded"
    records = [
        turn(0, **said("*やかんを取る*"), preflight_triggered=False),
        gave_up(1, **said("*皿を取る*", "GET"), fact_cards=[card], raw_speech="*皿を取る*"),
    ]
    write_json(run / "turns_log.json", records)
    write_json(run / "artifacts/exp_D_tea_time_0/world_canonical.json", WORLD)
    return run


def test_a_log_is_compared_only_on_what_it_kept(logged, serve):
    code, found = replayed(logged, serve(ScriptedGm(stall=0.9)))
    assert (code, found["source"], found["steps"], found["changed"]) == (0, "log", 2, 0)
    assert "only each turn's last attempt" in found["notes"][0]


def test_verdicts_that_turn_move_the_audits_counts(logged, serve):
    gm = serve(ScriptedGm(has_plate=True, blocks=["やかん"]))
    _, found = replayed(logged, gm)
    turned = [(each["turn_number"], each["attempt"], each["verdict"]) for each in found["changes"]]
    assert turned == [(0, 1, "newly_blocked"), (1, 3, "newly_allowed")]
    assert found["audit"]["let_through"] == {"before": 0, "after": 1, "turns": 2}  # the plate
    # The kettle is at hand. The plate's blocked attempts were not sent, so its turn is unknown.
    assert found["audit"]["false_block"] == {"before": 0, "after": 1, "turns": 1}
    printed = hakotui("replay", logged, "--gm-url", gm.url).stdout
    assert printed.index("1 turn newly allowed, 1 newly blocked") < printed.index("0 → 1 of 2")


def test_a_logs_world_is_rebuilt_turn_by_turn(logged, serve):
    records = [turn(0, **said("行こう"), world_delta=move("みお", "居間")), turn(1, **said("うん"))]
    write_json(logged / "turns_log.json", [*records, turn(2)])
    _, found = replayed(logged, gm := serve(ScriptedGm()))
    rooms = [body["world_state"]["characters"]["みお"]["location"] for body in bodies(gm)]
    assert rooms == ["台所", "居間"]
    assert (found["not_sent"], found["changes"][0]["parts"]) == (1, ["judge"])


def test_a_log_without_a_world_or_prompts_says_what_it_lacks(logged, serve):
    gm = serve(ScriptedGm())
    done = hakotui("replay", logged, "--gm-url", gm.url, "--llm-url", gm.url)
    assert (done.returncode, "kept no prompts" in done.stderr) == (2, True)
    (logged / "artifacts/exp_D_tea_time_0/world_canonical.json").unlink()
    done = hakotui("replay", logged, "--gm-url", gm.url)
    assert (done.returncode, "--scenarios" in done.stderr, gm.requests) == (2, True, [])


@pytest.mark.parametrize(
    ("new", "parts"),
    [
        ({"fact_cards": [], "hard_deny": None, "latency_ms": 3, "repair_method": "NONE"}, []),
        ({"parsed": {"speech": "x"}, "repaired": True}, ["parser"]),
        ({"allowed": False, "fact_cards": ["FACT: 皿は存在しない。"]}, ["judge"]),
        ({"stall_score": 0.8, "fact_cards": ["FACT: 話題を変える"]}, ["stall"]),
        ({"fact_cards": ["[GIVE_UP] Max retries exceeded"]}, ["preflight"]),
        ({"normalized_action": {"verb": "get", "apply_success": True}}, ["parser", "judge"]),
        ({"mood": "calm"}, ["other"]),
    ],
)
def test_each_field_belongs_to_a_part(new, parts):
    old = {"allowed": True}
    assert list(fields_by_part(differences(old, old | new))) == parts


def test_guidance_goes_between_the_history_and_the_rest_of_the_template():
    start, end = "会話履歴:\nみお: やあ", "\n\n## 会話履歴\n\n\nそらとして応答してください。"
    assert guided_prompt(start + end, ["a", "b"]) == f"{start}\n\n[GM Guidance]\na\nb{end}"
    assert guided_prompt("another program's prompt", ["a"]) is None


def test_new_guidance_plays_out_as_the_runner_plays_it(recorded, serve, tmp_path):
    first_retried = {}
    for each in gm_turns(record_stand_in(tmp_path, ScriptedGm(hint="別の物を"))):
        if each["retry_steps"]:
            first_retried.setdefault(each["session_id"], each)
    gm, llm = serve(ScriptedGm(hint="別の物を")), serve(answer)
    _, found = replayed(recorded, gm, "--llm-url", llm.url, "--seeds", "3")
    played = {place(each): each for each in found["retries"]["turns"]}
    assert len(first_retried) > 2
    for real in first_retried.values():
        mine = played[place(real)]["after"][0]
        assert mine == {name: real[name] for name in mine}
        assert mine != played[place(real)]["before"]
    before, after = (found["retries"][side]["retry_success_rate"] for side in ("before", "after"))
    assert after["denominator"] == 3 * before["denominator"] == 3 * len(played)
    seeds = {body["options"]["seed"] // 1000 for body in bodies(llm)}
    assert {1, 101, 201} <= seeds <= {1, 2, 101, 102, 201, 202}


def test_unchanged_guidance_gives_the_recorded_rates(recorded, serve):
    llm = serve(answer)
    code, found = replayed(recorded, serve(ScriptedGm()), "--llm-url", llm.url)
    retries, logged = found["retries"], gm_turns(recorded)
    assert code == 0
    assert retries["before"] == retries["after"]
    assert {each["delta"] for each in retries["paired"].values()} == {0}
    silent = retries["before"]["silent_correction_rate"]
    assert silent["numerator"] == sum(each["silent_correction"] for each in logged) > 0
    assert silent["denominator"] == len(logged)
    assert len(bodies(llm)) * 2 == sum(each["retry_steps"] for each in logged)  # C repeats D


def test_more_seeds_of_the_same_answer_narrow_no_interval(recorded, serve):
    stubborn = serve(
        lambda handler, _: handler.reply({"response": "Thought: \nOutput: *皿を取る*"})
    )
    gm = serve(ScriptedGm())
    one, five = (
        replayed(recorded, gm, "--llm-url", stubborn.url, "--seeds", n)[1]["retries"]
        for n in (1, 5)
    )
    assert one["after"]["retry_success_rate"]["value"] == 0
    assert one["paired"] == five["paired"]
    assert one["after"]["give_up_rate"]["interval"] == five["after"]["give_up_rate"]["interval"]


def test_a_failed_llm_call_is_no_retry_success(recorded, serve):
    llm = serve(lambda handler, _: handler.reply({"error": "out of memory"}, 500))
    code, found = replayed(recorded, serve(ScriptedGm()), "--llm-url", llm.url)
    assert (code, len(bodies(llm))) == (3, 3)
    assert all(each["value"] is None for each in found["retries"]["after"].values())
    assert "out of memory" in found["problems"][0]


@pytest.mark.parametrize("loaded", ["tiny:latest", "other:7b"])
def test_ollama_is_never_made_to_reload(recorded, serve, loaded):
    def ollama(handler, data):
        if handler.path == "/api/ps":
            return handler.reply({"models": [{"name": loaded, "context_length": 16384}]})
        return answer(handler, data)

    code, _ = replayed(recorded, serve(ScriptedGm()), "--llm-url", (llm := serve(ollama)).url)
    sizes = {body["options"]["num_ctx"] for body in bodies(llm)}
    assert (code, sizes) == ((0, {16384}) if loaded == "tiny:latest" else (3, set()))


def test_a_running_experiment_is_not_slowed_unasked(recorded, serve, tmp_path):
    copy = tmp_path / recorded.name
    copy.mkdir()
    (copy / "recording.jsonl").write_bytes((recorded / "recording.jsonl").read_bytes())
    (tmp_path / "gm_2x2_live_20260101_000000").mkdir()
    gm, llm = serve(ScriptedGm()), serve(answer)
    code, found = replayed(copy, gm, "--llm-url", llm.url)
    assert (code, llm.requests, gm.requests) == (3, [], [])
    assert "gm_2x2_live_20260101_000000 is running" in found["problems"][0]
    assert replayed(copy, gm, "--llm-url", llm.url, "--now")[0] == 0


def test_turns_that_the_recording_missed_are_not_passed_over(recorded, serve, tmp_path):
    copy = shutil.copytree(recorded, tmp_path / recorded.name)
    lines = (copy / "recording.jsonl").read_text().splitlines(keepends=True)
    kept = (line for line in lines if "try_D_garden_1" not in line)
    (copy / "recording.jsonl").write_text("".join(kept))
    code, found = replayed(copy, serve(ScriptedGm()))
    assert (code, found["changed"], found["not_sent"]) == (3, 0, 7)


def test_a_query_may_name_a_flag_of_the_audit(logged, serve):
    write_json(logged / "turns_log.json", [turn(0, **said("*皿を取る*")), turn(1, **said("うん"))])
    _, found = replayed(logged, serve(ScriptedGm()), "--query", "is:let_through")
    assert found["steps"] == 1


def test_a_scenarios_file_is_sent_as_the_runner_makes_a_world_of_it(logged, serve, tmp_path):
    shutil.rmtree(logged / "artifacts")
    scenario = {
        "locations": {"台所": {"props": ["やかん"]}},
        "characters": {"みお": {"location": "台所"}},
        "time_of_day": "night",
        "notes": "皿はない。",
    }
    write_json(tmp_path / "scenarios/tea_time.json", scenario)
    replayed(logged, gm := serve(ScriptedGm()), "--scenarios", tmp_path / "scenarios")
    assert bodies(gm)[0]["world_state"] == {
        "version": "0.1",
        "time": {"label": "夜", "turn": 0},
        "location": {"current": "台所"},
        "locations": {"台所": {"description": "台所", "exits": []}},
        "characters": {"みお": {"status": ["起床済み"], "holding": [], "location": "台所"}},
        "props": {"やかん": {"location": "台所", "state": ["default"]}},
        "events": [],
        "gm_opening_message": "",
    }
