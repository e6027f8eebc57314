"""A flag that is added after the runs were read shows wherever a built-in one does."""

from dataclasses import replace

from hakotui.analysis.assessment import assess
from hakotui.analysis.flags import ask
from hakotui.runs.flags import Flag
from tests.history.diary import sessions, write_entry
from tests.tui.driving import cursor_line, move_to_line, sees, watching

ARCHAIC = Flag(
    "archaic",
    "Archaisms",
    "Speech in an old style.",
    lambda: lambda subject: "古" in subject.speech,
    lambda run, row, turn: ("It says 古.", []),
)


def two_runs(results):
    write_entry(results, 1, "old", sessions(0, "古", range(8)))
    write_entry(results, 2, "new", sessions(0, "新", range(8)))
    return results


def add_flag(app, monkeypatch):
    views = {}
    for location, view in app.snapshot.runs.items():
        run = view.run.with_answers(ARCHAIC, dict(ask(view.run, ARCHAIC)))
        views[location] = replace(view, run=run, assessment=assess(run, app.settings))
    snapshot = replace(app.snapshot, runs=views)
    # So that the monitor's next snapshot, which lacks the flag, does not replace it.
    kept = property(lambda _: snapshot, lambda *_: None)
    monkeypatch.setattr(type(app), "snapshot", kept, raising=False)
    app.screen.catch_up()


async def test_it_is_a_column_and_a_metric_row(tmp_path, monkeypatch):
    async with watching(two_runs(tmp_path)) as pilot:
        add_flag(pilot.app, monkeypatch)
        await pilot.press("C", *"archa", "enter", "escape", "j")
        await sees(pilot, "Archaisms", "100.0%")
        assert "100.0%" in cursor_line(pilot.app)
        await pilot.press("enter", "2")
        await sees(pilot, "D metric")
        await move_to_line(pilot, "archaic_rate")
        await sees(pilot, "100.0% Archaisms archaic_rate", "Speech in an old style.")


async def test_it_is_in_a_comparison_and_in_the_history(tmp_path, monkeypatch):
    async with watching(two_runs(tmp_path)) as pilot:
        add_flag(pilot.app, monkeypatch)
        await pilot.press("c")
        await sees(pilot, "archaic_rate 100.0% 32/32 0.0% 0/32")
        await pilot.press("escape", "h")
        await sees(pilot, "Archaisms ▼ fell at new")
        await pilot.press("]", "M", *"archa")
        await sees(pilot, "Speech in an old style.")
        await pilot.press("enter")
        await sees(pilot, "Archaisms ▼ fell at new")
