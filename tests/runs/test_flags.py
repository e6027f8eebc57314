import random

import pytest

from hakotui.analysis.flags import evidence
from hakotui.analysis.query import parse_query
from hakotui.config.settings import Settings
from hakotui.config.words import DialogueSettings
from hakotui.runs import rows as rows_module
from hakotui.runs.endings import Endings
from hakotui.runs.formats.decoder import turn_from
from hakotui.runs.turn import said
from tests.builders import append_turns, assessed, finding_counts, turn, write_csv, write_run

KETTLE = "やかんのお湯が沸いたら、縁側でゆっくりお茶を飲もうね。"
OTHERS = ["庭の紫陽花が咲いたみたいだよ。", "座布団を干しておきました。", "夕飯は何にしますか？"]


def script(*speeches, retried_at=(), **changes):
    return [
        turn(number, parsed_speech=speech, retry_steps=int(number in retried_at), **changes)
        for number, speech in enumerate(speeches)
    ]


def flagged(run, flag):
    query = parse_query(f"is:{flag}", flags=run.run.flags)
    return sorted(row.number for row in run.run.rows if query.matches(run.run, row))


def shown(run, number):
    """The turn's evidence, with the highlighted text in place of its spans."""
    row = next(row for row in run.run.rows if row.number == number)
    whole = run.run.turn(row)
    speech = said(whole).speech
    found = evidence(run.run, row, whole)
    return [
        (str(each.sentence), [speech[start:end] for start, end in each.spans]) for each in found
    ]


@pytest.mark.parametrize(
    ("reply", "is_preview", "parts"),
    [
        ("Thought: (眠い)\nOutput: *伸びる* おはよう。", False, ("(眠い)", "*伸びる* おはよう。")),
        ("**Thought:** hm **Output:** Hello.", False, ("hm", "Hello.")),
        ("眠いな。\nOutput：おはよう。", False, ("眠いな。", "おはよう。")),
        ("Thought: 眠い\n「おはよう」", False, ("眠い", "「おはよう」")),
        ("Thought: 眠い\nOutp", True, ("眠い", "")),
        ("The printer's output: blank.", False, ("", "The printer's output: blank.")),
    ],
)
def test_a_whole_reply_is_split_into_thought_and_speech(reply, is_preview, parts):
    whole = turn_from({"turn_number": 0, "parsed_speech": reply})
    whole.text_cut = is_preview
    assert said(whole) == parts


def test_a_repeat_is_of_any_earlier_turn_of_the_same_session(tmp_path):
    records = script(KETTLE, *OTHERS, KETTLE.replace("縁側", "居間"), KETTLE.replace("ね。", "！"))
    run = assessed(write_run(tmp_path, [*records, turn(seed=1, parsed_speech=KETTLE)]))
    assert flagged(run, "repeat") == [4, 5]
    assert shown(run, 4) == [
        (
            "repeats its own turn 0 (93% alike)",
            ["やかんのお湯が沸いたら、", "でゆっくりお茶を飲もうね。"],
        )
    ]
    assert shown(run, 5)[0][0].startswith("repeats みお's turn 4")
    assert (run.scopes.gated["repeat_rate"].numerator, run.turns) == (2, 7)


@pytest.mark.parametrize(
    ("later", "is_repeat"),
    [
        ("abcdefghijklmnopQRST", True),  # 2 × 16 / 40
        ("abcdefghijklmnoPQRST", False),
        ("abcdefghijklmnopqrst0123456789", True),  # 2 × 20 / 50
        ("abcdefghijklmnopqrst01234567890", False),
    ],
)
def test_a_similarity_of_exactly_the_threshold_repeats(tmp_path, later, is_repeat):
    run = assessed(write_run(tmp_path, script("abcdefghijklmnopqrst", later)))
    assert flagged(run, "repeat") == [1] * is_repeat


def test_english_repeats_and_short_answers(tmp_path):
    lines = ["Shall we take the tea outside?", "Yes.", "Did you find the kettle yet?", "Yes."]
    run = assessed(write_run(tmp_path, script(*lines, "Shall we take our tea outside?", "Yes.")))
    assert flagged(run, "repeat") == [4, 5]


def test_without_the_gm_the_speech_is_compared_and_its_labels_are_no_leak(tmp_path):
    replies = [f"Thought: {thought}\nOutput: {KETTLE}" for thought in OTHERS[:2]]
    replies.append(f"Thought: {OTHERS[0] * 9}\nOutput: {OTHERS[2]}")
    run = assessed(write_run(tmp_path, script(*replies, condition="A", parsed_thought=None)))
    assert (flagged(run, "repeat"), flagged(run, "leak")) == ([1], [])


@pytest.mark.parametrize(
    ("speech", "marked"),
    [
        ("おはよう。Thought: 眠いな。", ["Thought:"]),
        ("おはよう。思考：眠いな。", ["思考："]),
        ("Fine. **output**: Good morning.", ["output**:"]),
        ("【心の声】眠いな。", ["【心の声】"]),
        ("おはよう。<think>", ["<think>"]),
        ("おはよう。（本当はもう少し寝ていたいのに）起きたよ。", ["本当はもう少し寝ていたいのに"]),
        ("私の思考：それは秘密です。", None),
        ("I thought so: it is 7:30.", None),
    ],
)
def test_leaks(tmp_path, speech, marked):
    records = script(speech, parsed_thought="(本当はもう少し寝ていたいのに)")
    run = assessed(write_run(tmp_path, records))
    assert (shown(run, 0)[0][1] if flagged(run, "leak") else None) == marked


@pytest.mark.parametrize(
    ("speeches", "expected"),
    [
        (["お茶。", "エラーかな？", "そう？", "システムのせいだね。", "うん。"], [1, 3]),
        (["Tea?", "Odd.", "Was that an Error?", "The system's fault.", "An ecosystem."], [2, 3]),
        (["お茶。", "はい。", "そう？", "ええ。", "うん。", "エラーかな？"], []),
        (["このパソコン、エラーが多いね。", "またエラーだ。"], []),
    ],
)
def test_meta_talk_follows_guidance_and_is_carried_on(tmp_path, speeches, expected):
    run = assessed(write_run(tmp_path, script(*speeches, retried_at=[1])))
    assert flagged(run, "meta") == expected
    for number in expected:
        ((sentence, words),) = shown(run, number)
        assert sentence.endswith("the guidance of turn 1")
        assert words[0].lower() in ("エラー", "システム", "error", "system")


@pytest.mark.parametrize(
    ("speech", "is_cut"),
    [
        *(
            (text, True)
            for text in ("今日は天気がいいから、", "それなら私は", "*やかんを取", "「お茶に")
        ),
        ("お湯が沸いたね。それじゃあ縁側に座布団を出して、ゆっくりお茶を飲んでから買い", True),
        ("最近、私は「雪国」", True),
        ("Good idea. Then we could walk down to the riv", True),
        ("I will fetch the", True),
        ("", True),
        ("朝ごはんを作ろうと思ったけど、棚の奥にあったはずの食パ", True),
        ("I was thinking that maybe we", True),
        ("おはよう、今日もいい天気だね、そら", False),
        ("ちょっとそこまで買い物に行ってくる", False),
        ("「「おはよう。」", False),
        ("おはよう。今日は何をしようか？ <|im_end|> <|im_start|>user", False),
        *(
            (text, False)
            for text in ("うん、そうだね", "*うなずく*", "(笑って) 「おはよう」", "いいね☀️")
        ),
        ("お湯が沸いたね。それじゃあ縁側に座布団を出して、ゆっくりお茶を飲もうよ", False),
        *(
            (text, False)
            for text in ("どうしようかな…", "こんにちは", "Good morning", 'I said "no."')
        ),
    ],
)
def test_an_ending_in_mid_sentence(speech, is_cut):
    assert bool(Endings(DialogueSettings()).why_cut(speech)) == is_cut


def test_a_preview_is_not_cut(tmp_path):
    long = (KETTLE * 3)[:50]
    assert flagged(assessed(write_run(tmp_path / "whole", script(long))), "cut") == [0]
    previews = assessed(write_csv(tmp_path / "previews", script(long, long, "それなら私は")))
    assert (flagged(previews, "cut"), flagged(previews, "repeat")) == ([2], [1])
    assert shown(previews, 2) == [("stops in mid-sentence", ["それなら私は"])]
    assert previews.scopes.gated["cut_rate"].value is None  # one short turn is no fair sample


@pytest.mark.parametrize("order", ["shuffled", "by turn"])
def test_the_order_of_a_log_does_not_change_its_flags(tmp_path, monkeypatch, order):
    monkeypatch.setattr(rows_module, "_SESSIONS_REMEMBERED", 2)
    lines = (KETTLE, "エラーだ。", KETTLE, "エラーなの？")
    records = [each for seed in range(4) for each in script(*lines, retried_at=[1], seed=seed)]
    random.Random(1).shuffle(records)
    if order == "by turn":
        records.sort(key=lambda record: record["turn_number"])
    run = assessed(append_turns(tmp_path, records))
    for rows in run.run.sessions.values():
        assert [row.outcome.flags for row in rows] == [(), ("meta",), ("repeat",), ("meta",)]
    assert flagged(run, "meta") == [1] * 4 + [3] * 4


def test_a_turn_that_is_logged_twice_is_no_repeat(tmp_path):
    assert flagged(assessed(append_turns(tmp_path, script(KETTLE) * 2)), "repeat") == []


@pytest.mark.parametrize(
    ("repeats", "count", "verdict"), [(1, None, "p0_pass"), (2, 2, "undetermined")]
)
def test_over_a_fifth_is_degenerate(tmp_path, repeats, count, verdict):
    speeches = [*[KETTLE] * (repeats + 1), *OTHERS][:5]
    run = assessed(write_run(tmp_path, script(*speeches)))
    assert (finding_counts(run).get("degenerate_dialogue"), run.verdict) == (count, verdict)


def test_a_model_that_says_nothing_does_not_repeat_itself(tmp_path):
    run = assessed(write_run(tmp_path, script(*[""] * 5, parsed_thought="")))
    assert (finding_counts(run), flagged(run, "repeat")) == ({"silent_turns": 5}, [])
    assert len(flagged(run, "cut")) == 5


def test_thresholds_and_words_come_from_the_config(tmp_path):
    write_run(tmp_path, script(KETTLE, KETTLE[:-1] + "！", "神様の声だ。", retried_at=[2]))
    settings = Settings(dialogue=DialogueSettings(repeat_similarity=1, meta_words=("神様",)))
    run = assessed(tmp_path, settings)
    assert (flagged(run, "repeat"), flagged(run, "meta")) == ([], [2])


def test_real_and_suspect_runs(shared):
    def of(pattern):
        return assessed(next(shared.glob(pattern)))

    def numbers(run, flag, scenario, seed):
        in_session = (row for row in run.run.rows if row.session.seed == seed)
        found = (row for row in in_session if scenario in row.session.scenario)
        return [row.number for row in found if flag in row.outcome.flags]

    assert numbers(of("real_runs/*gm017_gate*"), "repeat", "", 2) == [7]
    retest = of("real_runs/*gate3_retest*")
    assert numbers(retest, "meta", "wrong_location", 1) == [0, 1, 2, 3, 5, 7, 8, 9]
    looping = of("suspect_runs/*looping*")
    assert finding_counts(looping)["degenerate_dialogue"] == len(flagged(looping, "leak"))
    for run in map(assessed, shared.glob("real_runs/gm_2x2_*")):
        assert run.run.info.simulated or "degenerate_dialogue" not in finding_counts(run)
