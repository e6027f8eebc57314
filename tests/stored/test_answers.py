import shutil
from pathlib import Path

from hakotui.analysis.flags.questions import Question
from hakotui.base.storage import data_folder
from hakotui.config.flags import FlagSettings
from hakotui.models.yes_or_no import Verdict
from tests.builders import assessed, turns, write_run


def test_stored_answers_still_belong_to_their_question_and_turns(tmp_path):
    shutil.copytree(Path(__file__).with_name("v3") / "answers", data_folder() / "answers")
    question = Question("tea", FlagSettings(question="お茶に誘っていますか？", context=1))
    shown = question.shown(assessed(write_run(tmp_path, turns(3))).run)
    assert (question.model, question.file.load().problems) == ("tiny", ())
    assert [question.verdicts()[each.id] for each in shown.values()] == [
        Verdict(True, "お茶"),
        Verdict(False),
        Verdict(None, reply="回答: はい"),
    ]
