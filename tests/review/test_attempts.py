import pytest
from hypothesis import given
from hypothesis import strategies as st

from hakotui.analysis.dialogue_diff import character_diff
from hakotui.analysis.issues import RetryGrouper
from hakotui.runs.attempts import ending_of, marker_target, steps_of
from hakotui.runs.formats.decoder import turn_from
from hakotui.runs.world_history import world_at
from tests.builders import assessed, gave_up, move, retried, turn, write_csv, write_json, write_run

CARD = "Hint: [皿] does not exist."


def blocks(record):
    return [step.block and str(step.block.summary) for step in steps_of(turn_from(record))]


def test_newer_logs_keep_the_first_replys_card():
    record = retried(guidance_cards=[CARD], blocked_target_before="皿", raw_speech="*皿を取る*")
    assert blocks(record) == ["MISSING_OBJECT 「皿」", None]


def test_older_logs_keep_the_last_replys_card_and_no_middle_attempt():
    speeches = {"raw_speech": "*鍋を取る*", "final_speech": "*皿を取る*"}
    record = retried(steps=2, guidance_cards=[CARD], suggest_retry=True, **speeches)
    assert [step.attempt is None for step in steps_of(turn_from(record))] == [False, True, False]
    assert blocks(record)[::2] == ["reason not kept 「鍋」 (inferred)", "MISSING_OBJECT 「皿」"]


def test_a_give_up_card_alone_does_not_accuse_the_last_attempt():
    record = gave_up(steps=1, raw_speech="*鍋を取る*", final_speech="*窓を見る*")
    assert blocks(record) == ["reason not kept 「鍋」 (inferred)", None]


@pytest.mark.parametrize(
    ("speech", "intent", "target"),
    [
        ("はい *棚へ歩き、青い皿を手に取る* どうぞ", "GET", "棚へ歩き、青い皿"),
        ("*目を閉じる* *お茶を飲む*", "EAT_DRINK", "お茶"),
        ("*庭へ走る*", "MOVE", "庭へ走る"),
        ("皿を取って", "GET", None),
    ],
)
def test_targets_from_action_markers(speech, intent, target):
    assert marker_target(speech, [intent]) == target


@pytest.mark.parametrize(
    ("record", "apologises", "ending"),
    [
        (retried(silent_correction=True), False, "corrected silently"),
        (retried(), True, "corrected with an apology"),
        (retried(suggest_retry=True, silent_correction=True), False, "still blocked, yet allowed"),
        (gave_up(), True, "GIVE_UP"),
    ],
)
def test_endings(record, apologises, ending):
    assert str(ending_of(turn_from(record), apologises=apologises)) == ending


def test_retries_group_by_reason_target_and_scenario(tmp_path):
    records = [retried(0, guidance_cards=[CARD]), gave_up(1, guidance_cards=[CARD]), retried(2)]
    run = assessed(write_run(tmp_path, [*records, turn(3)])).run
    groups = RetryGrouper(run).groups(run.rows)
    assert {by: {str(k): len(rows) for k, rows in each.items()} for by, each in groups.items()} == {
        "reason": {"MISSING_OBJECT": 2, "(not kept)": 1},
        "target": {"皿": 2, "(not kept)": 1},
        "scenario": {"tea_time": 3},
    }


def test_the_world_at_a_turn(tmp_path):
    take = [{"op": "add", "path": "/characters/みお/holding/-", "value": "やかん"}]
    misfit = [{"op": "remove", "path": "/nothing"}]
    deltas = [take, move("みお", "居間"), misfit]
    run = assessed(write_run(tmp_path, [turn(n, world_delta=d) for n, d in enumerate(deltas)])).run
    moved = world_at(run, run.rows[1])
    assert (moved.before.place_of("やかん"), moved.after.place_of("やかん")) == ("台所", "居間")
    assert "turn 2 could not be applied" in str(world_at(run, run.rows[2]).doubt)
    assert run.worlds.get("tea_time").holding("みお") == []


def test_artifacts_restore_text_that_the_csv_cut(tmp_path):
    run = assessed(write_csv(tmp_path, [turn(0, parsed_speech="あ" * 50)])).run
    assert run.turn(run.rows[0]).text_cut
    write_json(tmp_path / "artifacts/exp_D_tea_time_0/turn_000_parsed.json", {"speech": "あ" * 60})
    restored = run.turn(run.rows[0])
    assert (restored.speech, restored.text_cut) == ("あ" * 60, False)


def test_a_diff_marks_only_what_changed():
    assert character_diff("お茶を飲もう", "お水を飲もう")[1] == [
        ("お", False),
        ("水", True),
        ("を飲もう", False),
    ]


@given(st.text("あいう", max_size=20), st.text("あいう", max_size=20))
def test_a_diff_keeps_both_texts_and_what_they_share(before, after):
    old, new = character_diff(before, after)
    assert ["".join(text for text, _ in side) for side in (old, new)] == [before, after]
    assert [t for t, differs in old if not differs] == [t for t, differs in new if not differs]
