"""What a study must not give away: the judge's own rates, and with `--no-text` its raters."""

import csv
import io
import re
from pathlib import Path

import pytest

from hakotui.ort.rates import verdict_rates
from hakotui.tui.screens.ort.trial_text import rates_beside
from tests.ort.samples import ort, ort_json
from tests.ort.study_samples import answer, write_plan
from tests.ort.test_publishing import secrets, stored_trial

ONE_CELL = {"models": ["big"], "arms": ["offtopic"], "talks": 2, "seeds": [1, 3]}


def test_a_studys_trials_are_counted_but_enter_no_rate(server, embedder, store):
    server.answer = answer
    ort("study", "run", write_plan(server.url, **ONE_CELL))
    listed = ort_json("list")
    assert (listed["rates"], listed["left_out"]) == ([], {"in a study": 4})
    report = ort("report")[0]
    assert not re.search(r"\d%", report + ort("list")[0]) and "研究のレポートを参照） 4" in report
    trials = [log.trial for log in store.read_all()[0]]
    assert not any(list(rates_beside(each, verdict_rates(trials))) for each in trials)
    stored_trial()
    (alone,) = ort_json("list")["rates"]
    assert alone["verdicts"]["r0"]["denominator"] == 1


@pytest.mark.parametrize("form", [(), ("--csv",), ("--json",)])
def test_no_text_leaves_out_a_rated_studys_raters_and_sheets(form, server, embedder):
    server.answer = lambda body: f"{answer(body)} zqreply"
    plan = write_plan(server.url, **ONE_CELL)
    ort("study", "run", plan)
    ort("study", "rate", plan, "--sheet", "zqsheet.csv")
    rows = list(csv.DictReader(io.StringIO(Path("zqsheet.csv").read_text("utf-8-sig"))))
    assert "zqreply" in rows[0]["text"]
    for rater, said, *flags in (("zqann", "y"), ("zqbob", "n"), ("zqbot", "y", "--by-model")):
        filled = "".join(f"{row['id']},zqedited,{said},zqcomment\n" for row in rows)
        Path("zqfilled.csv").write_text(f"id,text,answer,note\n{filled}")
        ort("study", "rate", plan, "--import", "zqfilled.csv", "--rater", rater, *flags)
    assert "zqann" in secrets(ort("study", "report", plan, "--json")[0])
    assert secrets("".join(ort("study", "report", plan, *form, "--no-text"))) == set()
    assert secrets("".join(ort("list", *form, "--no-text"))) == set()
    plain, bare = (ort_json("study", "report", plan, *more) for more in ((), ("--no-text",)))
    assert bare["cells"][0]["corrected"] == plain["cells"][0]["corrected"]
