"""A return after a probe that may be a cue is not known to be unprompted."""

from hakotui.config.settings import Settings
from hakotui.ort.trials.events import Confirmed
from hakotui.ort.trials.store import Store
from tests.ort.samples import ANCHOR, PLAIN, POOL, ort_json, write_log


def test_an_imported_trial_with_an_odd_probe_counts_only_once_it_is_confirmed(embedder):
    scored = ort_json("score", *write_log(POOL[0], PLAIN, "今日は晴れだ", ANCHOR))
    assert scored["verdict"] == "delayed"
    listed = ort_json("list")
    assert (listed["rates"], listed["left_out"]) == ([], {"unconfirmed probe": 1})

    Store.of(Settings().ort).open(scored["id"]).append(Confirmed(verdict="delayed", notes=""))
    (group,) = ort_json("list")["rates"]
    assert group["verdicts"]["delayed"]["numerator"] == 1
