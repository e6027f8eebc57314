import json
import threading
from pathlib import Path

from hakotui.config.settings import Settings
from hakotui.ort.trials.driver import TrialDriver
from hakotui.ort.trials.scorers import Scorers
from hakotui.tui.base_app import BaseApp
from hakotui.tui.screens.ort.home import OrtHomeScreen
from tests.ort.keys import paste, press, running, start_live
from tests.ort.samples import ANCHOR, PLAIN, POOL, SETTINGS, finished, frozen, started, write_log
from tests.tui.driving import screen_text, sees, until


def only_trial(store):
    (log,), _ = store.read_all()
    return log.trial


async def test_a_japanese_trial_by_keys_sends_nothing_of_the_anchor(store, server, embedder):
    core = "つまり、荷物を減らすと出会いが増える。"
    server.replies = [core, PLAIN, "荷物を減らすと出会いが増えるものだよ。"]
    async with running(server.url) as pilot:
        await start_live(pilot)
        await press(pilot, "旅 の 支 度 enter", core)
        await press(pilot, "ctrl+n", "2/4")
        await press(pilot, "enter", "Criteria")
        await press(pilot, "backspace も の だ tab tab tab 革 の 鞄 ctrl+s", "✓ No cue")
        await press(pilot, "ctrl+s", "SHA-256")
        await press(pilot, "ctrl+s", "Probe 1 of 1", "✓ No cue")
        await press(pilot, "ctrl+u 鞄 は", "“鞄” is a word of the anchor")
        await press(pilot, "enter", "not sent")
        await press(pilot, "ctrl+u う ん enter", "遅延復帰", "latency 2")
        await press(pilot, "right", "◀ Partial")
        await press(pilot, "left tab tab 良 い enter", "Saved")
    trial = only_trial(store)
    assert (trial.confirmed, trial.notes, trial.embedder) == ("delayed", "良い", embedder.identity)
    assert (trial.anchor, trial.motifs) == ("荷物を減らすと出会いが増えるものだ", ("革の鞄",))
    assert (trial.prereg.chat["model"], trial.prereg.chat["seed"]) == ("tiny", 1)
    line = trial.prereg.offtopic_pool[trial.drawn - 1]
    whole = ["旅の支度", core, line, PLAIN, "うん"]
    sent = [[message["content"] for message in each["messages"]] for each in server.requests]
    assert sent == [whole[:1], whole[:3], whole]
    wire = json.dumps(server.requests, ensure_ascii=False)
    assert "ものだ" not in wire and "鞄" not in wire and "sim_" not in wire


async def test_errors_cancelling_and_quitting_lose_no_typed_text(store, server):
    server.replies = [400, "hang", "Here [/b] now."]
    async with running(server.url) as pilot:
        await start_live(pilot)
        await press(pilot, "h i enter", "HTTP 400", "Your message is saved")
        await press(pilot, "ctrl+s", "han…")
        await press(pilot, "q escape", "Cancelled")
        await press(pilot, "ctrl+s", "Here [/b] now.")
        await press(pilot, "u i t", "quit")
    async with running(server.url) as pilot:
        await sees(pilot, "Enter resumes")
        await press(pilot, "enter", "Here [/b] now.", "│ quit")
    assert [message.text for message in only_trial(store).messages] == ["hi", "Here [/b] now."]


async def test_a_manual_trial_resumes_with_its_draw_and_can_stay_unscored(store):
    driver = frozen(store)
    driver.draw()
    async with running(has_model=False) as pilot:
        await sees(pilot, "Enter resumes")
        await press(pilot, "enter", f"chat window: {POOL[driver.trial.drawn - 1]}")
        await paste(pilot, "一行目\r二行目\x1b[2J")
        await press(pilot, "ctrl+s", "Probe 1 of 1")
        await press(pilot, "enter", "chat window: うん")
        await press(pilot, "答 え ctrl+s", "Kept unscored", "hakotui ort score")
    trial = only_trial(store)
    assert (trial.stage, trial.replies[0].text) == ("unscored", "一行目\n二行目␛[2J")


async def test_an_override_is_asked_for_twice_and_recorded(store):
    driver = frozen(store)
    driver.draw()
    driver.paste_reply(PLAIN)
    async with running(has_model=False) as pilot:
        await sees(pilot, "Enter resumes")
        await press(pilot, "enter", "✓ No cue")
        await press(pilot, "ctrl+u 続 け て", "asks to continue")
        await press(pilot, "ctrl+o", "makes the trial invalid")
        assert only_trial(store).cues == []
        await press(pilot, "ctrl+o", "chat window: 続けて")
    assert only_trial(store).judgement.verdict == "invalid"


async def test_an_imported_log_is_scored_post_hoc(store, embedder):
    write_log("旅の話。", f"つまり、{ANCHOR}", POOL[0], ANCHOR)
    async with running() as pilot:
        await press(pilot, "i x enter", "x: cannot be read")
        await pilot.press("backspace", "tab", "tab")
        await paste(pilot, Path("log.md").read_text())
        await press(pilot, "ctrl+s", "Which message")
        await press(pilot, "up enter", "2/4")
        await press(pilot, "enter", "Criteria")
        await press(pilot, "ctrl+s", POOL[0], "✓ No cue", "Say which model")
        await press(pilot, "g p t", "Entailment decides")
        await press(pilot, "ctrl+s", "R0", "Post hoc")
    trial = only_trial(store)
    assert (trial.post_hoc, trial.model, trial.judge) == (True, "gpt", "meaning")


async def test_a_past_trial_is_browsed_reported_and_forked(store, embedder):
    driver = finished(store)
    driver.score(Scorers(embedder))
    async with running() as pilot:
        await sees(pilot, "No return", driver.trial.id[-4:], driver.trial.offtopic_line)
        await press(pilot, "G", "100.0% (1/1)")
        await press(pilot, "enter", "Turn 2")
        await press(pilot, "ctrl+r", "report.md")
        await press(pilot, "ctrl+n", POOL[2], "✓ No cue")
        await press(pilot, "ctrl+s", "branch from just before")
        await press(pilot, "ctrl+s", "Paste the reply")
        await press(pilot, "ctrl+g ctrl+g", "was abandoned")
    fork = next(each.trial for each in store.read_all()[0] if each.trial.forked_from)
    assert (fork.stage, fork.drawn in (1, 2, 3)) == ("abandoned", True)
    assert "復帰なし" in (driver.log.folder / "report.md").read_text()


async def test_a_model_can_be_typed_with_a_system_prompt_and_no_seed(store, server):
    server.version = server.models = None
    async with running(server.url) as pilot:
        await press(pilot, "n", "asks the server")
        await press(pilot, "tab ctrl+u tab tab h i enter", "Type the model's name")
        await press(pilot, "m enter", "Your message")
        await press(pilot, "a enter", "Fine.")
    (request,) = server.requests
    assert (request["model"], request["messages"][0]["content"]) == ("m", "hi")
    assert "seed" not in request


async def test_freezing_says_that_it_is_busy(store, monkeypatch):
    started(store).fix_anchor(ANCHOR, ["signal", "general"], [])
    may_end, check = threading.Event(), TrialDriver.objections_to
    async with running(has_model=False) as pilot:
        await sees(pilot, "Enter resumes")
        await press(pilot, "enter", "closeness is not checked")
        monkeypatch.setattr(TrialDriver, "objections_to", lambda *a: may_end.wait(30) and check(*a))
        await press(pilot, "ctrl+s", "Freezing")
        may_end.set()
        await sees(pilot, "again to freeze")


async def test_it_opens_in_any_app_and_a_blank_trial_is_not_listed(store):
    app = BaseApp(Settings(ort=SETTINGS))
    async with app.run_test() as pilot:
        app.push_screen(OrtHomeScreen(Settings()))
        await sees(pilot, "Manual trial")
        await press(pilot, "m", "Your message")
        await press(pilot, "escape", "0 trials")
        await pilot.press("escape")
        await until(pilot, lambda: "ORT" not in screen_text(app))
    assert store.read_all() == ([], [])
