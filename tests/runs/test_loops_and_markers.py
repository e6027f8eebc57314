"""A loop inside one speech is a repeat, and a template's marker is a leak."""

import pytest

from hakotui.language.loops import loop_in
from tests.builders import assessed, write_run
from tests.runs.test_flags import KETTLE, OTHERS, flagged, script, shown

STORY = KETTLE + "".join(OTHERS)


def test_a_loop_is_a_repeat_with_its_later_rounds_as_evidence(tmp_path):
    run = assessed(write_run(tmp_path, script(KETTLE, "あのね、" + "猫を探そう。" * 9 + "猫を")))
    assert flagged(run, "repeat") == [1]
    assert shown(run, 1)[0] == ("loops: says the same thing 9 times", ["猫を探そう。" * 8 + "猫を"])


@pytest.mark.parametrize(
    "loop",
    [
        "今日は晴れだね。" * 5,
        KETTLE * 3,
        "猫が来た。犬も来た。" * 5,
        "そしてまた" * 8,
        "あ" * 100,
        " ".join(["I want to go home."] * 5),
        "".join(f"{n}. 庭の草むしりをしようね。\n" for n in range(1, 9)),
        "".join(f"{word}。庭の草むしりをしようね。" for word in ["うん", "ね", "さあ", "ほら"] * 2),
    ],
)
def test_a_loop_is_found_wherever_it_starts(loop):
    for length in range(25):
        assert loop_in(STORY[:length] + "\n" + loop), length


def test_a_loop_is_found_late_in_a_long_speech(tmp_path):
    varied = "".join(chr(0x4E00 + n) for n in range(2500))
    assert flagged(assessed(write_run(tmp_path, script(varied + KETTLE * 4))), "repeat") == [0]


@pytest.mark.parametrize(
    "speech",
    [
        "はいはいはいはいはいはい、わかったわかった。",
        "ねえねえねえ、ねえってば！",
        "あっはっはっは" * 7,
        "w" * 60,
        "Ha ha ha ha ha ha ha ha ha ha ha ha ha ha ha ha!",
        "ごめんなさい、" * 4,
        "……" * 25,
        KETTLE * 2,
        "".join(f"{each}の花が咲いたよ、丘の上。ああ、春が来た来た。" for each in "梅桃桜菫藤"),
    ],
)
def test_ordinary_repetition_is_no_loop(speech):
    assert (loop_in(speech), loop_in(STORY + speech + "おしまい。")) == (None, None)


@pytest.mark.parametrize(
    ("speech", "marked"),
    [
        ("[THINK]眠い。[/THINK]おはよう。", ["[THINK]", "[/THINK]"]),
        ("おはよう。</mm:think>", ["</mm:think>"]),
        ('<think signature="x">おはよう。', ['<think signature="x">']),
        ("眠い<channel|>おはよう。", ["<channel|>"]),
        ("◁think▷おはよう。", ["◁think▷"]),
        ("眠い。assistantfinalおはよう。", ["assistantfinal"]),
        ("おはよう。<｜end▁of▁sentence｜>", ["<｜end▁of▁sentence｜>"]),
        ("おはよう。</s>", ["</s>"]),
        ("<Speaking Style>おはよう。</口調>", ["<Speaking Style>", "</口調>"]),
        ("<tool_call>おはよう。", ["<tool_call>"]),
        ("<思考>おはよう。", ["<思考>"]),
        ("おはよう(>_<) <3 (>ω<)/ <(_ _)> <T_T>。", None),
        ("<b>ほら</b>、<ruby>蛍<rt>ほたる</rt></ruby>だよ。", None),
        ("<laughs> So a<b and c>d [sighs].", None),
    ],
)
def test_markers_are_leaks(tmp_path, speech, marked):
    run = assessed(write_run(tmp_path, script(speech)))
    assert (shown(run, 0)[0][1] if flagged(run, "leak") else None) == marked


@pytest.mark.parametrize(
    ("case", "flag", "numbers"), [("loop_in_turn", "repeat", [2]), ("leak_marks", "leak", [2, 3])]
)
def test_the_shared_cases(shared, case, flag, numbers):
    assert flagged(assessed(shared / "faults" / case), flag) == numbers
