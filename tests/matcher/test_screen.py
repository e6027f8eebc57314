from contextlib import asynccontextmanager

from hakotui.config.settings import EmbeddingSettings, Settings
from hakotui.matcher.labels import labels_path
from hakotui.report.styled_text import wrap
from hakotui.tui.widgets.suggestions import suggestion_lines
from tests.builders import append_turns, turns, write_results, write_run
from tests.matcher.helpers import TEA_WORLD, audited, denied, load, read_lines, tea_run
from tests.tui.driving import cursor_line, screen_text, sees, until, watching


@asynccontextmanager
async def matcher_on(folder, *texts, **options):
    async with watching(folder, **options) as pilot:
        await pilot.press("m")
        await sees(pilot, *texts)
        yield pilot


async def notified(pilot, text):
    await until(pilot, lambda: any(text in each.message for each in pilot.app._notifications))


def traced(folder, target):
    run = load(folder)
    paragraphs = suggestion_lines(Settings(), run, run.rows[0], target)
    return "\n".join("".join(t for t, _ in line) for p in paragraphs for line in wrap(p, 200))


def test_the_trace_tells_where_the_object_is(tmp_path):
    run = tea_run(tmp_path / "run")
    assert "電気ケトル 0.88 short · here (台所)\n  the main word" in traced(run, "ケトル")
    assert "in another room (居間)" in traced(run, "ざぶとん")
    assert "Not in the world" in traced(run, "急須から羊羹")
    assert "only mentions 急須" in traced(run, "急須から羊羹")
    assert "--scenarios" in traced(tea_run(tmp_path / "bare", world=None), "ケトル")
    assert [entry["input_query"] for entry in audited()] == ["ケトル", "ざぶとん", "急須から羊羹"]


async def test_targets_by_frequency_and_the_threshold_key(tmp_path):
    async with matcher_on(tea_run(tmp_path), "2 ケトル", "~棚に手を伸ばし", "▸0.70") as pilot:
        assert "電気ケトル" in cursor_line(pilot.app)
        before = audited()
        await pilot.press("j", "k", *"++++")
        await sees(pilot, "▸0.90", "≥ 0.90")
        assert "below threshold" in cursor_line(pilot.app)
        await pilot.resize_terminal(80, 24)
        assert audited() == before  # the grid had matched at 0.90 already


async def test_labels_are_stored_and_change_the_grid(tmp_path):
    async with matcher_on(tea_run(tmp_path), "2 scored") as pilot:
        await pilot.press("n")
        await sees(pilot, "✗ wrong", "FP rate 100.0% (2/2)")
        await pilot.press("@")
        await sees(pilot, "Which object")
        await pilot.press("enter")
        await sees(pilot, "is 急須 (by label)")
        await pilot.press("j", "y")
        await notified(pilot, "Nothing was suggested")
        await pilot.press("X", "j", "y")
        await sees(pilot, "∅ none", "✓ right", "4 scored")
    verdicts = [(each["verdict"], each["object"]) for each in read_lines(labels_path())]
    assert verdicts == [
        ("wrong", "電気ケトル"),
        ("right", "急須"),
        ("no_such_object", None),
        ("right", "座布団"),
    ]


async def test_a_free_phrase_is_matched_and_audited_even_without_samples(tmp_path):
    run = write_run(tmp_path, turns(2), TEA_WORLD)
    async with matcher_on(run, "No samples", size=(80, 24)) as pilot:
        await pilot.press("/", *"[/x]のざぶとん", "enter")
        await sees(pilot, "[/x]のざぶとん in tea_time", "→ 座布団")
    assert [(e["input_query"], e["origin"]) for e in audited()] == [("[/x]のざぶとん", "screen")]


async def test_enter_opens_the_turn(tmp_path):
    async with matcher_on(tea_run(tmp_path), "2 ケトル") as pilot:
        await pilot.press("G", "enter")
        await sees(pilot, "お茶にしよう 4")


async def test_a_growing_run_adds_its_targets(tmp_path):
    append_turns(write_results(tmp_path, {}, TEA_WORLD), [denied(0, "ケトル")])
    async with matcher_on(tmp_path, "1 ケトル") as pilot:
        append_turns(tmp_path, [denied(1, "羊羹"), denied(2, "羊羹")])
        await sees(pilot, "2 羊羹")
        assert "ケトル" in cursor_line(pilot.app)
        await sees(pilot, "If all taken 66.7% (2/3) · fail")


async def test_without_a_world_it_asks_for_scenarios(tmp_path):
    async with matcher_on(
        tea_run(tmp_path, world=None), "GM: missing", "no world kept", "--scenarios"
    ):
        assert audited() == []


async def test_a_missing_model_is_told_and_the_default_comes_back(tmp_path):
    settings = Settings(embedding=EmbeddingSettings(folder=str(tmp_path / "no_model")))
    async with matcher_on(tea_run(tmp_path / "run"), "2 ケトル", settings=settings) as pilot:
        await pilot.press("E")
        await notified(pilot, "no_model")
        await sees(pilot, "default · ≥ 0.70")
        await pilot.press("~")
        await until(pilot, lambda: "fuzzy" in screen_text(pilot.app))
