"""From a biased model's answers, through blind labels, to the right rate everywhere."""

import asyncio
import csv
import json
import random
from pathlib import Path

import pytest

from hakotui.analysis.flags.questions import question_named
from hakotui.config.loading import load_settings
from hakotui.labelling.store import LabelStore
from hakotui.tui import routes
from tests.builders import turn, write_run
from tests.commands import hakotui
from tests.ort.mock_server import MockServer
from tests.tui.driving import screen_text, sees, until, watching

SLIP, STYLE = "姉様", "ですわ"


def biased(request):
    """It finds every slip, but takes a turn of phrase for one too."""
    text = json.loads(request["messages"][-1]["content"])["text"]
    quote = next((word for word in (SLIP, STYLE) if word in text), "")
    return json.dumps({"quote": quote, "answer": "yes" if quote else "no"})


def played(condition, slips, styled):
    """120 turns, with these numbers of each kind."""
    words = [SLIP] * slips + [STYLE] * styled + [""] * (120 - slips - styled)
    random.Random(condition).shuffle(words)
    return [
        turn(n % 4, condition, seed=n // 4, parsed_speech=f"お茶{slips}-{styled}-{n}{word}。")
        for n, word in enumerate(words)
    ]


def configure(question="Does she misaddress her?"):
    Path("hakotui.toml").write_text(f"[flags.slip]\nquestion = '{question}'\ncontext = 1\n")


def ask(*paths):
    with MockServer() as server:
        server.answer = biased
        done = hakotui("ask", "slip", *paths, "--url", server.url, "--model", "tiny")
    assert done.returncode == 0, done.stderr


def fill(path, *more, flag="slip", sheet=(), word=SLIP):
    file = Path("sheet.csv")
    file.unlink(missing_ok=True)
    assert hakotui("label", flag, path, "--sheet", file, *sheet).returncode == 0
    with file.open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    with file.open("w", encoding="cp932", newline="") as stream:
        writer = csv.DictWriter(stream, ["id", "context", "text", "answer"])
        writer.writeheader()
        writer.writerows(row | {"answer": "y" if word in row["text"] else "n"} for row in rows)
    return document("label", flag, path, "--import", file, "--rater", "aoi", *more), rows


def document(*arguments):
    done = hakotui(*arguments, "--json")
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def gated(run):
    return document("gate", run)["runs"][0]["metrics"]["slip_rate"]


@pytest.fixture
def results(tmp_path):
    configure()
    return tmp_path / "results"


def run_in(results, day, records):
    return write_run(results / f"gm_2x2_r{day}_2026010{day}_000000", records)


def test_the_judges_rate_is_wrong_and_the_corrected_one_right(results):
    run = run_in(results, 1, played("D", 12, 48))
    assert "hakotui ask slip" in hakotui("label", "slip", run, "--sheet", "s.csv").stderr
    ask(run)
    before = gated(run)
    assert (before["value"], before["interval"], before["labels"]) == (None, None, 0)
    assert before["judged"] == {"numerator": 60, "denominator": 120, "unknown": 0}
    assert "hakotui label slip" in before["reason"]

    labelled, rows = fill(run)
    assert len(rows) == 40
    after = gated(run)
    low, high = after["interval"]
    assert low < 0.1 < high < 0.5
    assert after["value"] == labelled["value"] == pytest.approx(0.1, abs=0.08)
    assert after["confusion"]["no"] == {"yes": 0, "no": 20, "unsure": 0}
    (cell,) = document("rate", "is:slip", run)["cells"]
    assert (cell["value"], cell["interval"], cell["labels"]) == (after["value"], [low, high], 40)

    whole, rows = fill(run, sheet=["--size", 120])
    assert (len(rows), whole["value"]) == (80, pytest.approx(0.1))

    configure("Is she rude?")
    ask(run)
    assert gated(run)["labels"] == 0


def test_a_difference_that_only_the_judge_sees_is_not_claimed(results):
    plain, styled, slipping = (
        run_in(results, day, played("D", *kinds))
        for day, kinds in enumerate([(12, 0), (12, 84), (96, 0)], 1)
    )
    ask(results)
    fill(plain)
    unjudged = document("compare", plain, styled)["metrics"]["slip_rate"]["paired"]
    assert unjudged["delta"] is None
    assert "hakotui label slip" in unjudged["reason"]

    fill(results)
    same = document("compare", plain, styled)["metrics"]["slip_rate"]["paired"]
    assert same["interval"][0] < 0 < same["interval"][1] < 0.7
    assert not same["significant"]
    changes = [each for each in document("history", results)["changes"] if "slip" in each["metric"]]
    assert [each["to"] for each in changes] == [slipping.name]
    assert changes[0]["interval"][0] < 0.7 < changes[0]["interval"][1]
    (group,) = document("history", results, "--by", "scenario")["groups"]
    pooled = group["metrics"]["slip_rate"]
    assert pooled["labels"] == 120
    assert pooled["interval"][0] < 1 / 3 < pooled["interval"][1] < 0.6


def test_each_condition_is_corrected_by_its_own_labels(results):
    run = run_in(results, 1, played("C", 12, 84) + played("D", 96, 0))
    ask(run)
    labelled, _ = fill(run)
    assert [cell["labels"] for cell in labelled["cells"]] == [40, 40]
    difference = document("compare", run)["pairs"]["D-C"]["slip_rate"]
    assert difference["significant"]
    assert difference["interval"][0] < 0.7 < difference["interval"][1]


def test_a_models_labels_correct_nothing(results):
    ask(run := run_in(results, 1, played("D", 12, 48)))
    labelled, _ = fill(run, "--by-model")
    assert (labelled["value"], labelled["models"], gated(run)["value"]) == (None, ["aoi"], None)


def test_a_rule_gets_its_confusion_table_and_keeps_its_count(results):
    Path("hakotui.toml").write_text(f"[flags.slip]\nquery = '{STYLE}'\n")
    run = run_in(results, 1, played("D", 0, 60))
    labelled, _ = fill(run)
    assert labelled["confusion"]["yes"] == {"yes": 0, "no": 20, "unsure": 0}
    assert gated(run)["value"] == 0.5


def test_a_filled_sheet_is_never_overwritten(results):
    fill(run := run_in(results, 1, played("D", 0, 0)), flag="meta")
    filled = Path("sheet.csv").read_bytes()
    done = hakotui("label", "meta", run, "--sheet", "sheet.csv")
    assert (done.returncode, Path("sheet.csv").read_bytes()) == (2, filled)


async def test_single_keys_label_blind_and_the_monitor_takes_the_rate(results, monkeypatch):
    monkeypatch.setattr("hakotui.labelling.store.USUAL_SIZE", 12)
    run = run_in(results, 1, played("D", 12, 48))
    await asyncio.to_thread(ask, run)
    async with watching(run, size=(80, 24), settings=load_settings()) as pilot:
        app = pilot.app
        (view,) = app.snapshot.runs.values()
        app.post_message(routes.Label([view.run]))
        await sees(pilot, "Flag to label")
        await pilot.press("enter")
        await sees(pilot, "Your name")
        await pilot.press(*"ao", "enter")
        await sees(pilot, "Does she misaddress her?", "0/12", "min left")
        assert not any(word in screen_text(app) for word in ("gm_2x2", "tiny", "tea_time"))
        await pilot.press("y", "z", "question_mark", *"n" * 11)
        await sees(pilot, "The sample is labelled", "Corrected rate 0.0%")

        def figure():
            return app.snapshot.runs[view.location].assessment.scopes.gated["slip_rate"]

        await until(pilot, lambda: figure().correction.labels == 12)
        assert figure().value == 0
        labels = LabelStore.of(question_named(load_settings(), "slip").key).read()
        assert list(labels.people["ao"].values()) == ["?", *"n" * 11]
