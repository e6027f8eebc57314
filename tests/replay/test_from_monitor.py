import threading

from tests.replay.conftest import ScriptedGm
from tests.tui.driving import sees, until, watching


async def enter(pilot, url):
    pilot.app.screen.query_one("Input").value = url
    await pilot.press("enter")


async def open_replay(pilot):
    await pilot.press("P")
    await sees(pilot, "Type the GM's URL")


async def test_a_wrong_address_can_be_corrected_and_the_result_leads_back(recorded, serve):
    gm = serve(ScriptedGm(has_plate=True))
    async with watching(recorded, size=(80, 24)) as pilot:
        overview = pilot.app.screen
        await open_replay(pilot)
        await enter(pilot, "")
        await sees(pilot, "not a server's address")
        await enter(pilot, serve(lambda handler, _: handler.reply({}, status=404)).url)
        await sees(pilot, "is this the GM's address?")
        await enter(pilot, gm.url)
        await sees(pilot, "newly allowed", "*皿を取る*")
        await pilot.press("escape")
        await until(pilot, lambda: pilot.app.screen is overview)


async def test_leaving_stops_the_replay_and_deletes_its_session(recorded, serve):
    gm, steps, may_answer = ScriptedGm(), [], threading.Event()

    def slowly(handler, data):
        if handler.command == "POST":
            steps.append(data)
            may_answer.wait(15)
        gm(handler, data)
        if handler.command == "DELETE" and steps:
            steps.append("deleted")

    async with watching(recorded) as pilot:
        await open_replay(pilot)
        replaying = pilot.app.screen
        await enter(pilot, serve(slowly).url)
        await until(pilot, lambda: steps)
        await pilot.press("escape")
        await until(pilot, lambda: not replaying.is_attached)
        may_answer.set()
        await until(pilot, lambda: "deleted" in steps)
    assert steps[1:] == ["deleted"] and not gm.sessions
