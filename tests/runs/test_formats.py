import pytest

from hakotui.analysis.assessment import assess
from hakotui.analysis.flags import flags_for
from hakotui.config.settings import Settings
from hakotui.runs import discovery, reader
from hakotui.runs.formats import registry
from hakotui.runs.formats.registry import FORMATS
from hakotui.runs.formats.source import TurnSource
from hakotui.runs.reader import read_run
from tests.builders import append_turns, assessed, turn, write_csv


class Script(TurnSource[str]):
    """Lines of `speaker: speech`, each found again by its text."""

    file_name = "script.play"

    @classmethod
    def recognises(cls, path, head):
        return path.suffix == ".play"

    def batches(self):
        yield [(self.turn(line), line) for line in self._lines()]

    def record(self, reference):
        speaker, speech = reference.split(": ")
        number = self._lines().index(reference)
        return {"turn": number, "condition": "night", "speaker": speaker, "parsed_speech": speech}

    def _lines(self):
        return self.path.read_text().splitlines()


@pytest.mark.parametrize("name", ["script.play", "other.play"])
def test_a_new_format_is_one_class_in_the_registry(tmp_path, monkeypatch, name):
    for module in (reader, registry):
        monkeypatch.setattr(module, "FORMATS", (*FORMATS, Script))
    (tmp_path / name).write_text("Mio: Tea?\nSora: Please.\n")
    (location,) = discovery.discover([tmp_path / name]).runs
    run = read_run(location, Settings(), {}, flags_for(Settings()))
    assert [run.turn(row).speech for row in run.rows] == ["Tea?", "Please."]
    assert run.records(run.rows[1])[name]["speaker"] == "Sora"
    assert list(assess(run, Settings()).scopes.by_condition) == ["night"]


@pytest.mark.parametrize("write", [append_turns, write_csv])
@pytest.mark.parametrize("condition", ["E", "with_director", "v2.1 (b)"])
def test_a_condition_of_any_name_has_its_scenario_seed_and_figures(tmp_path, write, condition):
    record = turn(condition=condition, seed=3, give_up=True)
    del record["scenario"], record["seed"]
    run = assessed(write(tmp_path, [record]), condition=condition)
    (session,) = run.run.sessions
    assert (session.condition, session.scenario, session.seed) == (condition, "tea_time", 3)
    assert run.verdict == "p0_blocked"
