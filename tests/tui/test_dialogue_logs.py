from tests.builders import turns, write_json, write_run
from tests.runs.test_dialogue_logs import conversation, write_log
from tests.tui.driving import screen_text, sees, until, watching


async def test_logs_are_listed_and_hidden_and_every_other_entry_is_explained(tmp_path):
    write_run(tmp_path / "gm_2x2_tea_20260101_000000", turns(3))
    write_log(tmp_path / "talks")
    write_json(tmp_path / "[red]lone.json", {})
    async with watching(tmp_path) as pilot:
        await sees(pilot, "1 run, 1 dialogue log · 1 not shown (!)", "talks 01-02 03:04 dialogue")
        await pilot.press("L")
        await sees(pilot, "1 run · 2 not shown (!)")
        await until(pilot, lambda: "talks" not in screen_text(pilot.app))
        await pilot.press("!")
        await sees(
            pilot, "a JSON file with no conversation", "[red]lone.json", "L shows them", "talks"
        )


async def test_a_narrow_list_keeps_the_counts_and_what_tells_names_apart(tmp_path):
    results = tmp_path / "the_results_of_every_experiment_of_this_year"
    for number in (1, 2):
        write_log(results / f"exp_llm_comparison_of_styles_00{number}")
    write_json(results / "lone.json", {})
    async with watching(results, size=(80, 24)) as pilot:
        await sees(
            pilot,
            "2 dialogue logs · 1 not shown (!)",
            "_001 01-02 03:04 dialogue 2 cond",
            "_002 01-02 03:04 dialogue",
        )


async def test_a_log_without_scores_is_previewed_by_its_conditions(tmp_path):
    write_run(tmp_path / "gm_2x2_tea_20250101_000000", turns(3))
    results = [conversation(name, "おはよう。") for name in ("small_model", "large_model")]
    write_json(tmp_path / "models" / "result.json", {"results": results})
    async with watching(tmp_path) as pilot:
        await pilot.press("g")
        await sees(pilot, "Conditions large_model, small_model")


async def test_a_cut_log_is_named_with_its_cause(tmp_path):
    (tmp_path / "result.json").write_text('{"results": [')
    async with watching(tmp_path) as pilot:
        await sees(pilot, "not valid JSON", "1 not shown (!)")
