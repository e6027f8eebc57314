from itertools import islice

from hakotui.demo.traffic import traffic_of
from hakotui.recording.events import FILE_NAME, Failure, Request, encode_event
from tests.builders import turns, write_run
from tests.demo.test_recording import PLAN, write_recording
from tests.tui.driving import screen_text, sees, watching


async def test_p_shows_each_attempts_prompt_and_what_the_guidance_added(tmp_path):
    events = list(traffic_of(PLAN))
    prompts = [each.body["prompt"] for each in events if "generate" in getattr(each, "path", "")]
    async with watching(write_recording(tmp_path, events)) as pilot:
        await pilot.press("t", "u", "p")
        await sees(pilot, "attempt 3 of 3", "seed 2000", "+ [GM Guidance]", "+ [ERROR_CODE]")
        await pilot.press("y")
        assert pilot.app.clipboard in prompts
        assert "[GM Guidance]" in pilot.app.clipboard
        await pilot.press("left", "left")
        await sees(pilot, "attempt 1 of 3", "として応答してください。")
        assert "Guidance" not in screen_text(pilot.app)
        await pilot.press("escape", "g", "p")
        await sees(pilot, "attempt 1 of 1 · A ", "(なし)")


async def test_without_a_recording_p_says_how_to_get_prompts(tmp_path):
    async with watching(write_run(tmp_path, turns(1))) as pilot:
        await pilot.press("t", "p")
        await sees(pilot, "No prompt was kept", "hakotui record")


async def test_the_first_failed_call_shows_and_raises_an_alert(tmp_path):
    *before, call = islice(traffic_of(PLAN), 3)
    assert isinstance(call, Request)
    async with watching(write_recording(tmp_path, [*before, call])) as pilot:
        with (tmp_path / FILE_NAME).open("ab") as recording:
            recording.write(encode_event(Failure(at=1, id=call.id, cause="unreachable")))
        await sees(pilot, "LLM error", "1 of 1 LLM call failed")
        await pilot.press("A")
        await sees(pilot, "✗ LLM failing", "the LLM could not be reached")
