from hakotui.analysis.assessment import Assessment
from hakotui.analysis.figure import Cause
from hakotui.analysis.flags import flags_for
from hakotui.analysis.metric_kinds import Group, OfColumn
from hakotui.analysis.metric_table import metrics_for
from hakotui.analysis.running_tallies import RunningTallies
from hakotui.config.settings import Settings
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.reader import RunReader
from tests.builders import append_turns, assessed, gave_up, move, turn, turns, write_run

METRICS = metrics_for(Settings())


def test_every_metric_has_a_title_of_its_own_and_is_in_one_group():
    assert len({metric.title for metric in METRICS.values()}) == len(METRICS)
    assert [metric.name for group in METRICS.groups.values() for metric in group] == list(METRICS)


def test_one_entry_makes_a_metric_of_a_column(tmp_path):
    metric = OfColumn("moves_avg", "Moves", Group.MOVES, "number", "Moves per turn.", "moves")
    records = [turn(0), turn(1, world_delta=move("みお", "居間")), turn(2, world_delta=...)]
    gated = assessed(write_run(tmp_path, records)).scopes.gated
    assert metric.figure(gated).text == "0.5"
    assert [row.number for row in metric.rows(gated)] == [1, 0]


def test_a_figure_gives_its_cause_as_data_and_as_the_same_words_in_json(tmp_path):
    scopes = assessed(write_run(tmp_path, turns(2) + turns(2, condition="B"))).scopes
    give_ups, denials = (
        scopes.by_condition["B"][n] for n in ("give_up_rate", "impossible_action_rate")
    )
    assert (give_ups.gm_off, give_ups.as_json()["reason"]) == (True, "GM off")
    assert (denials.gm_off, denials.as_json()["basis"]) == (True, "GM off")
    assert scopes.gated["retry_success_rate"].cause is Cause.NO_RETRY


def test_no_figure_of_an_old_assessment_changes_after_an_append(tmp_path):
    def caught_up():
        list(reader.refresh())
        running.follow(reader.run)
        running.catch_up()
        return Assessment(running, Settings())

    def all_figures(scopes):
        sessions = map(scopes.of_session, scopes.run.sessions)
        named = (*scopes.by_condition.values(), *scopes.by_scenario.values())
        return [
            (figures[name], figures.rows_behind(name))
            for figures in (scopes.gated, scopes.everything, *named, *sessions)
            for name in METRICS
        ]

    reader = RunReader(
        RunLocation(append_turns(tmp_path, turns(10))), Settings(), {}, flags_for(Settings())
    )
    running = RunningTallies(reader.run)
    read_now, read_later = caught_up(), caught_up()
    before = all_figures(read_now.scopes)
    walk = move("みお", "庭")
    append_turns(tmp_path, [gave_up(n, world_delta=walk, latency_ms=9e4) for n in range(10, 20)])
    assert caught_up().scopes.gated["give_up_rate"].counts == "10/20"
    assert all_figures(read_later.scopes) == before
