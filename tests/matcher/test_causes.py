"""Each blocked turn's one cause, and where the account is told."""

import json

import pytest

from hakotui import RunWriter
from hakotui.cli.main import run as main
from hakotui.matcher.causes import account_of
from hakotui.matcher.matching import Matcher
from hakotui.report.gate import gate_document
from hakotui.report.plain import as_text
from hakotui.report.why import headline, why_json
from hakotui.runs.formats.world_files import read_scenarios
from tests.builders import (
    TINY_RUNS,
    assessed,
    gave_up,
    retried,
    sessions,
    turn,
    write_csv,
    write_json,
    write_run,
)


def blocked(number, target, code="MISSING_OBJECT", **changes):
    card = f"[ERROR_CODE] {code}\n[BLOCKED_TARGET] {target}"
    first = {"raw_speech": f"*{target}を取る*", "blocked_target_before": target}
    return retried(number, guidance_cards=[card], **first | changes)


def one_of_each():
    again = {"parsed_speech": "*急須を取る*", "blocked_target_after": "急須", "suggest_retry": True}
    return [
        blocked(0, "やかん"),
        blocked(1, "急須"),
        blocked(2, "急須", give_up=True, steps=2),
        blocked(3, "急須", **again),
        blocked(4, "やかん", code="RATE_LIMITED"),
        retried(5),
        turn(6, parsed_speech="*せんべいを食べる*", action_intents=["EMOTE"]),
        turn(7, parsed_speech="*やかんを手に取る*", action_intents=["GET"]),
        turn(8),
    ]


def matcher():
    return Matcher(TINY_RUNS, "test")


def numbers(account):
    return [(group.cause, [row.number for row in group.rows]) for group in account.causes]


def test_every_blocked_turn_has_one_cause_the_largest_first_and_the_unknown_last(tmp_path):
    account = account_of(assessed(write_run(tmp_path, one_of_each())), matcher())
    assert numbers(account) == [
        ("scenario_gap", [1, 2]),
        ("gm_fault", [0]),
        ("ignored_guidance", [3]),
        ("not_kept", [5]),
        ("other_denial", [4]),
    ]
    assert (account.causes[0].names, account.causes[0].give_ups) == ({"急須": 2}, 1)
    assert (
        str(headline(account)) == "The GM blocked 3 turns rightly and 1 wrongly, and let 1 through."
    )
    assert account.unjudged_blocks == 2
    assert [dict(group.names) for group in account.allowed_faults] == [
        {"せんべい": 1},
        {"やかん": 1},
    ]


def test_what_the_scenario_lacks_on_purpose_is_a_trap_that_worked(tmp_path):
    scenario = {
        "name": "tea_time",
        "notes": "急須は存在しない。",
        "locations": {"台所": {"props": ["やかん"], "exits": []}},
        "characters": {"みお": {"location": "台所"}, "そら": {"location": "台所"}},
    }
    write_json(tmp_path / "scenarios" / "tea_time.json", scenario)
    run = write_run(tmp_path / "run", [blocked(0, "急須"), blocked(1, "湯呑み")], world=None)
    account = account_of(assessed(run, scenarios=read_scenarios(tmp_path / "scenarios")), matcher())
    assert numbers(account) == [("trap", [0]), ("scenario_gap", [1])]


def test_without_a_world_nothing_is_zero_and_no_cause_is_known(tmp_path):
    account = account_of(assessed(write_run(tmp_path, one_of_each(), world=None)), matcher())
    assert numbers(account) == [("no_world", [0, 1, 2, 3, 4, 5])]
    data = why_json(account)
    assert [data[key] for key in ("rightly_blocked", "let_through", "not_applied")] == [None] * 3
    assert not account.has_remedy


def test_a_preview_is_not_said_to_need_a_world(tmp_path):
    record = turn(allowed=False, denied_reason="MISSING_OBJECT", parsed_speech="あ" * 50)
    account = account_of(assessed(write_csv(tmp_path, [record])), matcher())
    assert numbers(account) == [("not_kept", [0])]
    assert "too little of the text" in str(headline(account))


def test_only_gated_turns_are_counted(tmp_path):
    run = write_run(tmp_path, [blocked(0, "急須", condition=name) for name in "CD"])
    assert len(account_of(assessed(run), matcher()).blocked) == 2
    assert len(account_of(assessed(run, condition="C"), matcher()).blocked) == 1
    assert account_of(assessed(run, condition="A"), matcher()) is None


@pytest.mark.parametrize(
    ("give_up", "is_advised"),
    [
        (gave_up(3), True),
        (gave_up(3, steps=1), False),
        (blocked(3, "やかん", give_up=True, steps=2), False),
    ],
    ids=["nothing is known", "a finding doubts the give-up", "the GM blocked wrongly"],
)
def test_more_sessions_are_advised_only_where_nothing_better_is_known(
    tmp_path, give_up, is_advised
):
    judged = assessed(write_run(tmp_path, [*sessions(8), give_up]))
    assert judged.gates["3A"].criteria[0].sessions_to_settle
    accounts = {judged: account_of(judged, matcher())}
    text = as_text(gate_document([judged], details=True, accounts=accounts))
    assert ("more sessions" in text) == is_advised


def test_a_crashed_run_is_never_advised_more_sessions(tmp_path):
    records = [*sessions(5), gave_up(3), gave_up(4), gave_up(5)]
    writer = RunWriter("exp", tmp_path)
    for record in records:
        writer.append(record)
    writer.close("the GM went away")
    judged = assessed(writer.path)
    assert judged.state == "crashed"
    assert judged.gates["3A"].criteria[0].sessions_to_settle
    assert "more sessions" not in as_text(gate_document([judged], details=True))


def test_gate_and_report_tell_the_story_of_gate3_retest(shared, tmp_path, capsys):
    run = str(next((shared / "real_runs").glob("*gate3_retest*")))
    assert main(["gate", run]) == 0
    plain = capsys.readouterr().out
    assert "--audit" in plain
    assert "more sessions" not in plain
    assert main(["gate", run, "--audit", "--json"]) == 0
    (data,) = json.loads(capsys.readouterr().out)["runs"]
    assert data["gates"]["3A"]["criteria"][0]["sessions_to_settle"] == 35
    causes = data["why"]["causes"]
    assert sum(each["count"] for each in causes) == 10
    assert (causes[0]["cause"], causes[0]["names"]["リモコン"]) == ("gm_fault", 3)
    assert main(["report", run, "--output", str(tmp_path / "out")]) == 0
    report = (tmp_path / "out" / "REPORT.md").read_text()
    assert report.index("| GM fault |") < report.index("## Gates")
    assert "more sessions" not in report
