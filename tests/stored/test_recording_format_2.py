"""A recording as format 2 stores it. It must open in every release, so never edit `v2/`."""

from pathlib import Path

from tests.builders import assessed


def test_its_turns_calls_and_ending():
    recorded = assessed(Path(__file__).parent / "v2/gm_2x2_run_20260101_000000")
    run, status = recorded.run, recorded.run.status
    assert [(row.session.condition, row.numbers.reply_tokens) for row in run.rows] == [
        ("B", 5),
        ("B", None),
        ("D", 5),
    ]
    assert run.turn(run.rows[2]).attempts[0].llm.prompt.startswith("現在地: 台所")
    assert (str(status.llm_failure), status.lost_lines) == ("HTTP 500 out of memory", 2)
    assert (recorded.state, status.ending.kind) == ("crashed", "interrupted")
