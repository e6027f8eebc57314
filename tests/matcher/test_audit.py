"""The audit of the GM: one turn, a whole run, and the commands that ask for it."""

import csv
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.audit import is_flagged
from benchmarks.held_out import read_cases
from hakotui.analysis.flags import evidence
from hakotui.analysis.flags.audit import AUDIT_FLAGS
from hakotui.matcher.audit import Ground, audit_turn
from hakotui.matcher.run_audit import RunAudit, audit_of, audited
from hakotui.runs.turn import Attempt, Turn
from hakotui.runs.world import World
from tests.builders import WORLD, assessed, finding_counts, move, retried, turn, write_run
from tests.commands import hakotui

KITCHEN = World(WORLD)


def allowed(action, intent="USE", world=KITCHEN, **changes):
    fields = {"allowed": True, "world_delta": [], "action_intents": [intent]} | changes
    speech = f"*{action}* はい、牛乳をどうぞ。"
    return audit_turn(Turn(turn_number=0, speaker="みお", parsed_speech=speech, **fields), world)


def blocked(target, code="MISSING_OBJECT"):
    card = f"[ERROR_CODE] {code}\n[BLOCKED_TARGET] {target}"
    attempts = [Attempt(f"*{target}を取る*", guidance_cards=[card]), Attempt("*うなずく*")]
    return allowed("うなずく", "EMOTE", attempts=attempts, retry_steps=1)


def acts(number, action, intent="USE", **changes):
    return turn(number, parsed_speech=f"*{action}* どうぞ", action_intents=[intent], **changes)


@pytest.fixture
def folder(tmp_path):
    pause = retried(2, raw_speech="*少し間を置く* うん", action_intents=["SAY"])
    records = [acts(0, "やかんに茶葉を入れる"), acts(1, "やかんを手に取る", "GET"), pause]
    return write_run(tmp_path / "gm_2x2_exp_20260101_000000", [*records, acts(3, "うなずく")])


@pytest.mark.parametrize(
    ("action", "names"),
    [
        ("やかんに茶葉と砂糖を入れる", ["茶葉", "砂糖"]),
        ("座布団に座る", ["座布団"]),
        ("りんごの皮をむき、やかんの蓋を開ける", ["りんご"]),
        ("布巾でやかんを拭く", ["布巾"]),
        ("やかんの取っ手を握る", []),
        ("そらの肩をたたいて、ため息をつく", []),
        ("茶葉を探しながら居間の座布団へ向かう", []),
        ("お茶を飲むふりをする", []),
    ],
)
def test_what_is_let_through_is_named(action, names):
    audit = allowed(action)
    assert ([each.name for each in audit.faults], audit.let_through) == (names, bool(names))


@pytest.mark.parametrize(
    "verdict",
    [
        {"give_up": True},
        {"suggest_retry": True},
        {"allowed": False},
        {"fact_cards": ["FACT: 「急須」→「やかん」で解釈。"]},
        {"resolved_target": "やかん"},
    ],
)
def test_what_was_stopped_or_resolved_is_not_let_through(verdict):
    assert allowed("急須を傾ける").let_through
    assert allowed("急須を傾ける", **verdict).let_through is False


def test_it_is_unknown_without_a_world_or_the_whole_text():
    for audit in (allowed("急須を取る", world=None), allowed("急須を取る", text_cut=True)):
        assert [audit.answer(flag) for flag in AUDIT_FLAGS] == [None] * 3
    assert allowed("やかんを取る", "GET", world_delta=None).not_applied is None
    in_english = World(WORLD | {"props": {"iron_key": {"location": "台所"}}})
    assert allowed("錆びた合鍵を拾う", world=in_english).let_through is None


@pytest.mark.parametrize(
    ("target", "code", "ground", "is_wrong"),
    [
        ("立ち上がって、台所のヤカン", "MISSING_OBJECT", Ground.AT_HAND, True),
        ("やかんの蓋", "MISSING_OBJECT", Ground.AT_HAND, True),
        ("少し間", "MISSING_OBJECT", Ground.NO_OBJECT, True),
        ("茶葉", "MISSING_OBJECT", Ground.ABSENT, False),
        ("茶葉とやかん", "MISSING_OBJECT", Ground.ABSENT, False),
        ("座布団", "WRONG_LOCATION", Ground.ELSEWHERE, False),
        ("庭", "MISSING_OBJECT", Ground.ELSEWHERE, False),
        ("やかん", "NOT_OWNED", Ground.NOT_HELD, False),
        ("やかん", "INVALID_STATE", Ground.OTHER_REASON, False),
    ],
)
def test_a_block_is_judged_by_its_target(target, code, ground, is_wrong):
    audit = blocked(target, code)
    assert (audit.block.ground, audit.false_block) == (ground, is_wrong)


@pytest.mark.parametrize(
    ("action", "intent", "delta", "expected"),
    [
        ("やかんを手に取る", "GET", [], True),
        ("居間へ向かう", "MOVE", [], True),
        ("居間へ向かう", "MOVE", move("みお", "居間"), False),
        ("やかんに近づく", "MOVE", [], False),
        ("少し間を置く", "PUT", [], False),
        ("やかんを磨く", "USE", [], False),
    ],
)
def test_only_a_change_that_was_due_is_not_applied(action, intent, delta, expected):
    assert allowed(action, intent, world_delta=delta).not_applied is expected


_PIECES = "やかん 蓋 の を に で と 、 一 つ お 取る し て よう 赤い the of and 's to takes up"


@given(st.lists(st.sampled_from([*_PIECES.split(), " "]) | st.text(max_size=2), max_size=9))
def test_any_text_gets_an_answer(pieces):
    text = "".join(pieces)
    assert allowed(text).let_through in (True, False, None)
    assert blocked(text).false_block in (True, False, None)


def test_the_tuning_cases_stay_within_the_targets():
    cases = read_cases(Path(__file__).parent / "cases" / "actions.jsonl")
    found = [is_flagged(case) for case in cases if case["let_through"]]
    flagged = [is_flagged(case) for case in cases if not case["let_through"]]
    assert sum(found) >= 0.93 * len(found) and sum(flagged) <= 0.04 * len(flagged)


def test_each_turn_meets_the_world_of_its_time(tmp_path):
    going = acts(2, "居間へ向かう", "MOVE", world_delta=move("みお", "居間"))
    records = [acts(0, "座布団に座る"), turn(1), going, turn(3), acts(4, "ざぶとんを二つに折る")]
    assessment = assessed(write_run(tmp_path / "run", [*records, acts(5, "やかんを取る", "GET")]))
    run = audited(assessment.run)
    assert {row.number: run.flags_of(row) for row in run.rows if run.flags_of(row)} == {
        0: ("let_through",),
        5: ("not_applied",),
    }
    [found] = evidence(run, run.rows[0], run.turn(run.rows[0]))
    assert (str(found.sentence), found.spans) == ("allowed 「座布団」, which is in 居間", [(1, 4)])
    assert "changes_not_applied" not in finding_counts(assessment)


def test_an_audit_that_is_dropped_keeps_nothing(folder):
    run, audit = assessed(folder).run, RunAudit()
    next(audit.catch_up(run))
    assert audit.turns_behind(run) is None and not audit.joined(run).late


def test_commands_audit_only_when_asked(folder):
    [plain] = json.loads(hakotui("gate", folder, "--json").stdout)["runs"]
    assert "let_through_rate" not in plain["metrics"]
    assert {each["code"]: each["count"] for each in plain["findings"]}["changes_not_applied"] == 1
    assert "let_through" not in hakotui("search", "", folder, "--csv").stdout
    for number, flag in enumerate(("let_through", "not_applied", "false_block")):
        found = json.loads(hakotui("search", f"is:{flag}", folder, "--json").stdout)["turns"]
        assert [each["turn_number"] for each in found] == [number]
    [cell] = json.loads(hakotui("rate", "is:let_through", folder, "--json").stdout)["cells"]
    assert (cell["numerator"], cell["denominator"]) == (1, 4)


def test_a_rule_may_name_an_audit_flag(folder, tmp_path, monkeypatch):
    rule = "[flags.gm_slip]\nquery = 'is:let_through OR is:false_block'\n"
    (tmp_path / "hakotui.toml").write_text(rule)
    monkeypatch.chdir(tmp_path)
    found = json.loads(hakotui("search", "is:gm_slip", folder, "--json").stdout)["turns"]
    assert [each["turn_number"] for each in found] == [0, 2]


def test_a_rater_sees_the_world_and_the_block(folder, tmp_path):
    sheet = tmp_path / "sheet.csv"
    assert hakotui("label", "false_block", folder, "--sheet", sheet).returncode == 0
    with sheet.open(encoding="utf-8-sig", newline="") as stream:
        contexts = [row["context"] for row in csv.DictReader(stream)]
    assert len(contexts) == 4 and all("At hand in 台所: やかん" in each for each in contexts)
    assert sum("少し間を置く" in each for each in contexts) == 1


def test_the_real_run_that_passes(shared):
    run = assessed(next((shared / "real_runs").glob("*gate3_retest*"))).run
    found = {flag: {} for flag in AUDIT_FLAGS}
    for (session, number), audit in audit_of(run).items():
        for fault in audit.faults:
            place = session.scenario, session.seed, number
            found[fault.flag].setdefault(place, []).append(fault.object or fault.name)
    passed = found["let_through"]
    assert all("豆" in passed["coffee_trap", seed, 0] for seed in (1, 2, 3, 4))
    assert {"パン", "オレンジ", "雑誌"} <= {name for names in passed.values() for name in names}
    wrong = [name for names in found["false_block"].values() for name in names]
    assert (len(wrong), wrong.count("リモコン")) == (5, 3)
    assert len(found["not_applied"]) == 6


def test_the_reference_actions(shared):
    cases = read_cases(shared / "cases" / "actions.jsonl")
    assert [is_flagged(case) for case in cases] == [case["let_through"] for case in cases]


def test_compare_and_history_audit_when_asked(folder):
    for command in (("compare", folder, folder), ("history", folder)):
        assert "let_through_rate" not in hakotui(*command, "--json").stdout
        assert "let_through_rate" in hakotui(*command, "--json", "--audit").stdout
    primary = hakotui("compare", folder, folder, "--primary", "let_through", "--json")
    assert primary.returncode == 0 and "let_through_rate" in primary.stdout
