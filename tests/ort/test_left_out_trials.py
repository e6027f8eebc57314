import pytest

from tests.ort.study_samples import PLAIN
from tests.ort.test_corrected_studies import TRULY, first_difference, rate, run_study

PRIMARY = {"model": "tiny", "against_model": "big"}


@pytest.mark.parametrize("is_cut", [False, True])
def test_a_difference_that_rests_on_left_out_trials_has_no_star(server, embedder, is_cut):
    def reply(model, anchor, seed, turn, is_test):
        if is_cut and seed > 1:
            return 200, [{"message": {"content": "それは"}, "done": True, "done_reason": "length"}]
        return f"{anchor}\n\n{TRULY}" if model == "big" else PLAIN

    plan, _ = run_study(server, reply, seeds=[1, 2], arms=["offtopic"], primary=PRIMARY)
    difference = first_difference(rate(plan))
    assert abs(difference["corrected"]["value"]) == 1
    assert difference["corrected"]["p_value"] < 0.05
    assert difference["significant"] is not is_cut
